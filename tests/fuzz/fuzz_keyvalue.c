/* Pairs give a mapping of strings, whether or not free form is allowed. */
#include "fuzz/fuzz.h"

#include "module/args.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_add(&text, data, size);
    for (int free_form = 0; free_form <= 1; free_form++) {
        json_auto_t *args = mb_args_parse_pairs(text.data, free_form, &err);
        const char *key;
        json_t *value;
        json_object_foreach(args, key, value)
            if (!json_is_string(value))
                abort();
    }
    return 0;
}
