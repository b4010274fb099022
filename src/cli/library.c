#include "cli/library.h"

static struct mb_config *load_config(const struct cli_args *args, struct mb_error *err)
{
    struct mb_config *config = mb_config_load(&args->log, err);
    const char *root = cli_value(args, CLI_OPT_ANSIBLE_ROOT);
    const char *dirs = cli_value(args, CLI_OPT_MODULE_PATH);

    if (config && ((root && mb_config_set(config, MB_CFG_ANSIBLE_ROOT, root, err) < 0) ||
                   (dirs && mb_config_set(config, MB_CFG_MODULE_PATH, dirs, err) < 0)))
        mb_config_free(mb_take(&config));
    return config;
}

int cli_library_open(struct cli_library *library, const struct cli_args *args, struct mb_error *err)
{
    const struct mb_config *config = library->config = load_config(args, err);

    if (!config)
        return -1;
    const char *playbook_dir = mb_config_string(config, MB_CFG_PLAYBOOK_DIR);
    struct mb_finder_settings settings = {
        .ansible_root = mb_config_string(config, MB_CFG_ANSIBLE_ROOT),
        .option_dirs = mb_config_list(config, MB_CFG_MODULE_PATH),
        .module_dirs = mb_config_list(config, MB_CFG_LIBRARY),
        .module_utils_dirs = mb_config_list(config, MB_CFG_MODULE_UTILS),
        .action_dirs = mb_config_list(config, MB_CFG_ACTION_PLUGINS),
        .collection_dirs = mb_config_list(config, MB_CFG_COLLECTIONS_PATH),
        .log = &args->log,
    };
    mb_auto_strv struct mb_strv stub_dirs = {0};
    cli_stub_dirs(&stub_dirs);
    mb_strv_add(&library->dirs, playbook_dir ? playbook_dir : ".");
    if (!(library->finder = mb_finder_new(&settings, err)) ||
        !(library->stubs = mb_stubs_new(&stub_dirs, err)))
        return -1;
    return mb_strv_check(&library->dirs, err);
}

void cli_library_close(struct cli_library *library)
{
    mb_stubs_free(library->stubs);
    mb_finder_free(library->finder);
    mb_strv_free(&library->dirs);
    mb_config_free(library->config);
}
