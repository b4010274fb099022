/* Whatever opens, as a wrapper or as a payload, has a manifest with a name. */
#include "fuzz/fuzz.h"

#include "format/ansiballz.h"
#include "payload/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_ansiballz struct mb_ansiballz wrapper = {0};
    mb_auto_reader struct mb_reader reader = {0};

    /* First without the NUL that a buffer adds, which could hide a read past the end. */
    if (mb_ansiballz_parse(&wrapper, (const char *)data, size, &err) == 0 && !wrapper.fqn.len)
        abort();
    mb_buf_add(&reader.file, data, size);
    if (mb_reader_parse(&reader, "AnsiballZ_fuzz", &err) == 0 &&
        !mb_json_get_string(reader.manifest, "name"))
        abort();
    return 0;
}
