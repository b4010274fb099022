#include "fuzz/fuzz.h"

#include "transport/ssh2/keyfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_keyfile *key = calloc(1, sizeof *key);

    if (key) {
        mb_buf_add(&key->text, data, size);
        mb_keyfile_parse(key);
    }
    mb_keyfile_free(key);
    return 0;
}
