/* Any text as ansible.cfg. */
#include "fuzz/fuzz.h"

#include "config/config.h"
#include "data/textfile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_error err;
    mb_auto_buf struct mb_buf text = {0};
    struct mb_config *config = mb_config_new(&err);

    mb_buf_add(&text, data, size);
    if (config && text.len && mb_clean_text(&text, "ansible.cfg", &err) == 0 &&
        mb_config_parse(config, text.data, "ansible.cfg", &err) == 0 &&
        mb_config_number(config, MB_CFG_FORKS) == 0)
        abort();
    mb_config_free(config);
    return 0;
}
