#include "fuzz/fuzz.h"

#include "transport/ssh_config/settings.h"

/* The input is tried as a file, and its first line as ssh_args. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct mb_ssh_account account = {.name = "me", .home = "/nonexistent"};
    const struct mb_endpoint endpoint = {.address = "web1"};
    mb_auto_free char *text = strndup((const char *)data, size);
    mb_auto_free char *first = text ? strndup(text, strcspn(text, "\n")) : NULL;
    mb_auto_strv struct mb_strv words = {0};
    struct mb_ssh_config config = {0}, options = {0};
    struct mb_ssh_settings settings = {0};
    struct mb_error err;
    const char *file;

    if (!first)
        return 0;
    mb_strv_split(&words, first, " ");
    if (mb_ssh_config_add_options(&options, &words, true, &file, &err) < 0)
        mb_ssh_config_free(&options);
    if (mb_ssh_config_parse(&config, "config", text, NULL, &err) == 0)
        (void)mb_ssh_settings_init(&settings, &endpoint, &options, &config, &account, &err);
    mb_ssh_settings_free(&settings);
    mb_ssh_config_free(&options);
    mb_ssh_config_free(&config);
    return 0;
}
