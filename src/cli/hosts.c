#include "cli/hosts.h"

#include "action/ambient.h"
#include "action/target.h"
#include "base/file.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "inventory/settings.h"
#include "module/args.h"

#include <stdio.h>

static const struct {
    enum cli_option option;
    enum mb_setting setting;
} flag_settings[] = {
    {CLI_OPT_MODULE, MB_CFG_MODULE_NAME},
    {CLI_OPT_DIFF, MB_CFG_DIFF},
    {CLI_OPT_NO_LOG, MB_CFG_NO_LOG},
    {CLI_OPT_FORKS, MB_CFG_FORKS},
    {CLI_OPT_POLL, MB_CFG_POLL_INTERVAL},
    {CLI_OPT_TASK_TIMEOUT, MB_CFG_TASK_TIMEOUT},
    {CLI_OPT_MAX_OUTPUT, MB_CFG_MAX_OUTPUT},
    {CLI_OPT_CONNECTION, MB_CFG_CONNECTION},
    {CLI_OPT_USER, MB_CFG_REMOTE_USER},
    {CLI_OPT_ASK_PASS, MB_CFG_ASK_PASS},
    {CLI_OPT_PRIVATE_KEY, MB_CFG_PRIVATE_KEY_FILE},
    {CLI_OPT_TIMEOUT, MB_CFG_TIMEOUT},
    {CLI_OPT_KNOWN_HOSTS, MB_CFG_KNOWN_HOSTS},
    {CLI_OPT_SSH_CONFIG, MB_CFG_SSH_CONFIG},
    {CLI_OPT_BECOME, MB_CFG_BECOME},
    {CLI_OPT_BECOME_USER, MB_CFG_BECOME_USER},
    {CLI_OPT_BECOME_METHOD, MB_CFG_BECOME_METHOD},
    {CLI_OPT_ASK_BECOME_PASS, MB_CFG_BECOME_ASK_PASS},
    {CLI_OPT_INTERPRETER, MB_CFG_INTERPRETER},
    {CLI_OPT_PREFER_NATIVE, MB_CFG_PREFER_NATIVE},
    {CLI_OPT_REMOTE_TMP, MB_CFG_REMOTE_TMP},
    {CLI_OPT_REMOTE_CACHE, MB_CFG_REMOTE_CACHE},
    {CLI_OPT_KEEP_REMOTE_FILES, MB_CFG_KEEP_REMOTE_FILES},
    {CLI_OPT_ANSIBLE_ROOT, MB_CFG_ANSIBLE_ROOT},
};

static int apply_flag(struct mb_config *config, enum mb_setting id, const char *value,
                      struct mb_error *err)
{
    if (mb_check_plugin(id, value, err) < 0)
        return -1;
    return mb_config_set(config, id, mb_settings[id].type == MB_TYPE_BOOL ? "true" : value, err);
}

static int apply_flags(struct mb_config *config, const struct cli_args *args, struct mb_error *err)
{
    const struct mb_strv *module_paths = &args->values[CLI_OPT_MODULE_PATH];
    char verbosity[16];

    for (size_t i = 0; i < MB_COUNT(flag_settings); i++) {
        const char *value = cli_value(args, flag_settings[i].option);
        if (value && apply_flag(config, flag_settings[i].setting, value, err) < 0)
            return mb_fail_within(err, "--%s", cli_option_name(flag_settings[i].option));
    }
    for (size_t i = 0; i < module_paths->count; i++)
        if (mb_config_prepend(config, MB_CFG_MODULE_PATH, module_paths->items[i], err) < 0)
            return -1;
    snprintf(verbosity, sizeof verbosity, "%u",
             mb_config_number(config, MB_CFG_VERBOSITY) + (unsigned)args->log.verbosity);
    return mb_config_set(config, MB_CFG_VERBOSITY, verbosity, err);
}

static int default_stub_dirs(struct mb_config *config, struct mb_error *err)
{
    mb_auto_strv struct mb_strv dirs = {0};

    if (mb_config_list(config, MB_CFG_STUB_DIRS)->count)
        return 0;
    cli_stub_dirs(&dirs);
    return mb_config_set_list(config, MB_CFG_STUB_DIRS, &dirs, err);
}

struct mb_config *cli_load_config(const struct cli_args *args, struct mb_error *err)
{
    struct mb_config *config = mb_config_load(&args->log, err);

    if (!config || apply_flags(config, args, err) < 0 || default_stub_dirs(config, err) < 0) {
        mb_config_free(config);
        return NULL;
    }
    if (mb_config_bool(config, MB_CFG_FORCE_COLOR) || mb_config_bool(config, MB_CFG_NOCOLOR))
        cli_force_colour(mb_config_bool(config, MB_CFG_FORCE_COLOR));
    return config;
}

static json_t *parse_extra_vars(const char *text, struct mb_error *err)
{
    if (*text == '{' || *text == '[')
        return mb_yaml_parse(text, strlen(text), "the value", NULL, err);
    if (*text != '@')
        return mb_args_parse_pairs(text, false, err);

    mb_auto_free char *path = mb_expand_home(text + 1);
    if (!path)
        mb_fail_memory(err);
    return path ? mb_yaml_load(path, NULL, err) : NULL;
}

static int add_extra_vars(json_t *extra_vars, const char *text, struct mb_error *err)
{
    json_auto_t *given = parse_extra_vars(text, err);

    if (!given)
        return -1;
    if (json_is_null(given))
        return 0;
    if (!json_is_object(given))
        return mb_fail(err, MB_ERR_INPUT, "%s must hold a mapping, not %s",
                       *text == '@' ? text + 1 : "the value", mb_json_kind(given));
    /* The stray words are not shown, since they may be part of a password. */
    if (json_object_get(given, "_raw_params"))
        return mb_fail(err, MB_ERR_INPUT,
                       "expected key=value ..., a mapping or @FILE; quote a value that has spaces, "
                       "as in -e 'name=\"a b\"'");
    return json_object_update(extra_vars, given) < 0 ? mb_fail_memory(err) : 0;
}

static int load_extra_vars(struct cli_fleet *fleet, struct mb_error *err)
{
    const struct mb_strv *given = &fleet->args->values[CLI_OPT_EXTRA_VARS];

    if (!(fleet->extra_vars = json_object()))
        return mb_fail_memory(err);
    for (size_t i = 0; i < given->count; i++)
        if (add_extra_vars(fleet->extra_vars, given->items[i], err) < 0)
            return mb_fail_within(err, "--extra-vars");
    return 0;
}

int cli_fleet_load(struct cli_fleet *fleet, const struct cli_args *args, struct mb_error *err)
{
    const char *limit = cli_value(args, CLI_OPT_LIMIT);

    *fleet = (struct cli_fleet){.args = args, .log = args->log};
    if (!(fleet->config = cli_load_config(args, err)))
        return -1;
    fleet->log.verbosity = (int)mb_config_number(fleet->config, MB_CFG_VERBOSITY);
    if (mb_config_file(fleet->config))
        mb_log(&fleet->log, MB_LOG_INFO, NULL, "using %s", mb_config_file(fleet->config));
    if (load_extra_vars(fleet, err) < 0 ||
        !(fleet->run_vars = mb_run_vars(fleet->config, &args->values[CLI_OPT_INVENTORY], limit,
                                        cli_has(args, CLI_OPT_CHECK), err)))
        return -1;
    fleet->inventory =
        mb_inventory_load(fleet->config, &args->values[CLI_OPT_INVENTORY], &fleet->log, err);
    if (!fleet->inventory)
        return -1;
    mb_inventory_on_local_python(fleet->inventory, mb_python_beside_ansible);
    if (limit && *limit && mb_inventory_limit(fleet->inventory, limit, err) < 0)
        return mb_fail_within(err, "--limit");
    return 0;
}

void cli_fleet_free(struct cli_fleet *fleet)
{
    mb_inventory_free(fleet->inventory);
    json_decref(fleet->extra_vars);
    json_decref(fleet->run_vars);
    mb_config_free(fleet->config);
    *fleet = (struct cli_fleet){0};
}

/* An empty answer takes the `fallback`, which may be NULL. */
static int ask_password(struct mb_config *config, enum mb_setting id, const char *question,
                        const char *fallback, struct mb_error *err)
{
    struct mb_buf answer = {0};
    int status = mb_prompt_secret(question, &answer, err);

    if (status == 0 && (answer.len || fallback))
        status = mb_config_set(config, id, answer.len ? answer.data : fallback, err);
    mb_buf_wipe(&answer);
    return status;
}

int cli_fleet_get_passwords(struct cli_fleet *fleet, struct mb_error *err)
{
    struct mb_config *config = fleet->config;

    if (mb_config_bool(config, MB_CFG_ASK_PASS) &&
        ask_password(config, MB_CFG_PASSWORD, "SSH password: ", NULL, err) < 0)
        return -1;

    const char *login = mb_config_string(config, MB_CFG_PASSWORD);
    if (mb_config_bool(config, MB_CFG_BECOME_ASK_PASS) &&
        ask_password(config, MB_CFG_BECOME_PASSWORD,
                     login ? "BECOME password [defaults to SSH password]: " : "BECOME password: ",
                     login, err) < 0)
        return -1;
    return mb_config_read_passwords(config, err);
}

void cli_list_hosts(const struct cli_args *args, const struct mb_hosts *hosts, const char *indent)
{
    if (cli_has(args, CLI_OPT_JSON)) {
        for (size_t i = 0; i < hosts->count; i++) {
            json_auto_t *event = json_pack("{ssso}", "event", "host", "host",
                                           mb_json_string(mb_host_name(hosts->items[i])));
            cli_print_json(event);
        }
        return;
    }
    mb_auto_buf struct mb_buf text = {0};
    mb_buf_printf(&text, "%shosts (%zu):\n", indent, hosts->count);
    for (size_t i = 0; i < hosts->count; i++)
        mb_buf_printf(&text, "%s  %s\n", indent, mb_host_name(hosts->items[i]));
    if (text.failed)
        cli_print_json(NULL); /* counts as a failure to write */
    else
        cli_print_bytes(CLI_PLAIN, text.data, text.len);
}

int cli_fleet_prepare(struct cli_fleet *fleet, const char *pattern, struct mb_hosts *hosts,
                      struct mb_error *err)
{
    const char *limit = cli_value(fleet->args, CLI_OPT_LIMIT);
    bool empty = !mb_inventory_listed(fleet->inventory);

    if (mb_inventory_select(fleet->inventory, pattern, hosts, err) < 0)
        return -1;
    if (!hosts->count && !empty && limit && *limit)
        return mb_fail(err, MB_ERR_NOT_FOUND, "no host matches both '%s' and --limit '%s'", pattern,
                       limit);
    if (!hosts->count)
        mb_log(&fleet->log, MB_LOG_WARNING, NULL, "no hosts matched, so there is nothing to do%s",
               empty ? "; the inventory is empty, so name one with -i, or use localhost" : "");
    if (cli_has(fleet->args, CLI_OPT_LIST_HOSTS)) {
        cli_list_hosts(fleet->args, hosts, "  ");
        return 0;
    }
    if (!hosts->count)
        return 0;
    if (mb_inventory_read_vars(fleet->inventory, hosts, err) < 0)
        return -1;
    return cli_fleet_get_passwords(fleet, err) < 0 ? -1 : 1;
}

static void add_run_layers(void *context, struct mb_host *host, struct mb_scope *scope)
{
    const struct cli_fleet *fleet = context;

    (void)host;
    mb_scope_add(scope, fleet->extra_vars, MB_LAYER_SOURCE);
    mb_scope_add(scope, fleet->run_vars, MB_LAYER_DATA);
    mb_add_installation_vars(scope, fleet->runtime);
}

struct mb_scope *cli_fleet_scope(struct cli_fleet *fleet, struct mb_runtime *runtime,
                                 struct mb_host *host, struct mb_error *err)
{
    fleet->runtime = runtime;
    fleet->hostvars =
        (struct mb_hostvars){fleet->inventory, mb_runtime_templar(runtime), add_run_layers, fleet};
    return mb_hostvars_open(&fleet->hostvars, host, err);
}
