/* Whatever parses must write out as text that parses again. */
#include "fuzz/fuzz.h"

#include "data/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *value = mb_json_parse((const char *)data, size, &err);

    if (!value)
        return 0;
    mb_json_write(&text, value, size % 32);
    json_auto_t *again = mb_json_parse(text.data, text.len, &err);
    if (!again)
        abort();
    mb_json_add_str(&text, value);
    return 0;
}
