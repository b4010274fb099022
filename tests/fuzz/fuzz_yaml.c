/* Whatever parses must write out as JSON that parses again. */
#include "fuzz/fuzz.h"

#include "data/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    struct mb_origins origins = {0};
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *value =
        mb_yaml_parse((const char *)data, size, "fuzz", size % 2 ? &origins : NULL, &err);

    mb_origins_free(&origins);
    if (!value)
        return 0;
    mb_json_write(&text, value, MB_JSON_TYPED_KEYS);
    json_auto_t *again = mb_json_parse(text.data, text.len, &err);
    if (!again)
        abort();
    return 0;
}
