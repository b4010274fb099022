#include "cli/settings.h"

#include "action/connection_names.h"
#include "base/file.h"
#include "cli/terminal/output.h"
#include "config/settings.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    enum cli_option option;
    enum mb_setting setting;
} flag_settings[] = {
    {CLI_OPT_MODULE, MB_CFG_MODULE_NAME},
    {CLI_OPT_ARGS, MB_CFG_MODULE_ARGS},
    {CLI_OPT_DIFF, MB_CFG_DIFF},
    {CLI_OPT_NO_LOG, MB_CFG_NO_LOG},
    {CLI_OPT_FORKS, MB_CFG_FORKS},
    {CLI_OPT_POLL, MB_CFG_POLL_INTERVAL},
    {CLI_OPT_TASK_TIMEOUT, MB_CFG_TASK_TIMEOUT},
    {CLI_OPT_MAX_OUTPUT, MB_CFG_MAX_OUTPUT},
    {CLI_OPT_CONNECTION, MB_CFG_CONNECTION},
    {CLI_OPT_USER, MB_CFG_REMOTE_USER},
    {CLI_OPT_ASK_PASS, MB_CFG_ASK_PASS},
    {CLI_OPT_CONNECTION_PASSWORD_FILE, MB_CFG_PASSWORD_FILE},
    {CLI_OPT_BECOME_PASSWORD_FILE, MB_CFG_BECOME_PASSWORD_FILE},
    {CLI_OPT_FORCE_HANDLERS, MB_CFG_FORCE_HANDLERS},
    {CLI_OPT_PLAYBOOK_DIR, MB_CFG_PLAYBOOK_DIR},
    {CLI_OPT_PRIVATE_KEY, MB_CFG_PRIVATE_KEY_FILE},
    {CLI_OPT_TIMEOUT, MB_CFG_TIMEOUT},
    {CLI_OPT_KNOWN_HOSTS, MB_CFG_KNOWN_HOSTS},
    {CLI_OPT_SSH_CONFIG, MB_CFG_SSH_CONFIG},
    {CLI_OPT_SSH_COMMON_ARGS, MB_CFG_SSH_COMMON_ARGS},
    {CLI_OPT_SSH_EXTRA_ARGS, MB_CFG_SSH_EXTRA_ARGS},
    {CLI_OPT_BECOME, MB_CFG_BECOME},
    {CLI_OPT_BECOME_USER, MB_CFG_BECOME_USER},
    {CLI_OPT_BECOME_METHOD, MB_CFG_BECOME_METHOD},
    {CLI_OPT_ASK_BECOME_PASS, MB_CFG_BECOME_ASK_PASS},
    {CLI_OPT_ASK_VAULT_PASS, MB_CFG_ASK_VAULT_PASS},
    {CLI_OPT_INTERPRETER, MB_CFG_INTERPRETER},
    {CLI_OPT_PREFER_NATIVE, MB_CFG_PREFER_NATIVE},
    {CLI_OPT_CARRY_PYTHON, MB_CFG_CARRY_PYTHON},
    {CLI_OPT_REMOTE_TMP, MB_CFG_REMOTE_TMP},
    {CLI_OPT_TEMPLATE_RULES, MB_CFG_TEMPLATE_RULES},
    {CLI_OPT_REMOTE_CACHE, MB_CFG_REMOTE_CACHE},
    {CLI_OPT_KEEP_REMOTE_FILES, MB_CFG_KEEP_REMOTE_FILES},
    {CLI_OPT_KEEP_FAILED, MB_CFG_KEEP_FAILED},
    {CLI_OPT_ANSIBLE_ROOT, MB_CFG_ANSIBLE_ROOT},
};

/* What the flag in this row of the table gives its setting, or NULL if it was not used. */
static const char *setting_text(const struct cli_args *args, size_t row)
{
    const char *value = cli_value(args, flag_settings[row].option);

    return value && mb_settings[flag_settings[row].setting].type == MB_TYPE_BOOL ? "true" : value;
}

int cli_check_flags(const struct cli_args *args, struct mb_error *err)
{
    for (size_t i = 0; i < MB_COUNT(flag_settings); i++) {
        const char *text = setting_text(args, i);
        uint64_t number;

        if (text &&
            mb_setting_parse(&mb_settings[flag_settings[i].setting], text, &number, err) < 0)
            return mb_fail_within(err, "--%s", cli_option_name(flag_settings[i].option));
    }
    return 0;
}

/* A host's own variables beat these flags, so Ansible finds no fault until a host uses one. */
static int check_plugins(const struct mb_config *config, const struct cli_args *args,
                         struct mb_error *err)
{
    for (size_t i = 0; i < MB_COUNT(flag_settings); i++) {
        const char *value = cli_value(args, flag_settings[i].option);

        if (!value || mb_check_plugin(flag_settings[i].setting, value, err) == 0)
            continue;
        mb_fail_within(err, "--%s", cli_option_name(flag_settings[i].option));
        if (!mb_streq(mb_config_string(config, MB_CFG_TEMPLATE_RULES), "installed"))
            return -1;
        mb_log(&args->log, MB_LOG_WARNING, NULL, "%s (this fails if it is reached)", err->message);
    }
    return 0;
}

static int apply_flags(struct mb_config *config, const struct cli_args *args, struct mb_error *err)
{
    const struct mb_strv *module_paths = &args->values[CLI_OPT_MODULE_PATH];
    char verbosity[16];

    for (size_t i = 0; i < MB_COUNT(flag_settings); i++) {
        const char *text = setting_text(args, i);
        if (text && mb_config_set(config, flag_settings[i].setting, text, err) < 0)
            return mb_fail_within(err, "--%s", cli_option_name(flag_settings[i].option));
    }
    if (args->as_ansible && !mb_config_is_set(config, MB_CFG_TEMPLATE_RULES) &&
        mb_config_set(config, MB_CFG_TEMPLATE_RULES, "installed", err) < 0)
        return -1;
    for (size_t i = 0; i < module_paths->count; i++)
        if (mb_config_prepend(config, MB_CFG_MODULE_PATH, module_paths->items[i], err) < 0)
            return -1;
    snprintf(verbosity, sizeof verbosity, "%u",
             mb_config_number(config, MB_CFG_VERBOSITY) + (unsigned)args->log.verbosity);
    return mb_config_set(config, MB_CFG_VERBOSITY, verbosity, err);
}

/* stubs/ beside this program, for a build tree; then those of an installation, moved or not. */
static int default_stub_dirs(struct mb_config *config, struct mb_error *err)
{
    mb_auto_strv struct mb_strv dirs = {0};
    char self[PATH_MAX] = {0};

    if (mb_config_list(config, MB_CFG_STUB_DIRS)->count)
        return 0;
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
        int len = (int)(mb_basename(self) - self);
        mb_strv_adopt(&dirs, mb_format("%.*sstubs", len, self));
        mb_strv_adopt(&dirs, mb_format("%.*s../libexec/modball", len, self));
    }
    mb_strv_add(&dirs, PKGLIBEXECDIR);
    return mb_config_set_list(config, MB_CFG_STUB_DIRS, &dirs, err);
}

struct mb_config *cli_load_config(const struct cli_args *args, struct mb_error *err)
{
    struct mb_config *config = mb_config_load(&args->log, err);

    if (!config || apply_flags(config, args, err) < 0 || check_plugins(config, args, err) < 0 ||
        default_stub_dirs(config, err) < 0) {
        mb_config_free(config);
        return NULL;
    }
    if (mb_config_bool(config, MB_CFG_FORCE_COLOR) || mb_config_bool(config, MB_CFG_NOCOLOR))
        cli_force_colour(mb_config_bool(config, MB_CFG_FORCE_COLOR));
    return config;
}
