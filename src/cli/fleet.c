#include "cli/fleet.h"

#include "action/run_vars.h"
#include "cli/extra_vars.h"
#include "cli/report/listing.h"
#include "cli/terminal/answer.h"
#include "cli/terminal/logfile.h"
#include "cli/terminal/output.h"

static int prepare_loader(struct cli_fleet *fleet, struct mb_error *err)
{
    const struct mb_strv *values = fleet->args->values;
    const struct mb_vault_flags flags = {&values[CLI_OPT_VAULT_ID],
                                         &values[CLI_OPT_VAULT_PASSWORD_FILE], cli_prompt_secret};

    return mb_config_prepare_loader(fleet->config, &flags, &fleet->log, err);
}

static struct mb_inventory *load_inventory(struct cli_fleet *fleet, struct mb_error *err)
{
    const struct cli_args *args = fleet->args;
    const struct mb_inventory_options options = {
        .sources = &args->values[CLI_OPT_INVENTORY],
        .may_be_missing = args->as_ansible,
        .log = &fleet->log,
        .playbooks = args->command == CLI_PLAY ? &args->operands : NULL,
        .extra_vars = fleet->extra_vars,
        .locate_python = mb_locate_python,
        .flush_cache = cli_has(args, CLI_OPT_FLUSH_CACHE),
    };

    return mb_inventory_load(fleet->config, &options, err);
}

/* Tools read Ansible's output, so whatever stands in for it prints with its callbacks. */
static const char *stdout_plugin(const struct cli_args *args)
{
    if (!args->as_ansible || cli_has(args, CLI_OPT_JSON))
        return NULL;
    if (args->command == CLI_PLAY)
        return "default";
    return cli_has(args, CLI_OPT_ONE_LINE) ? "oneline" : "minimal";
}

static void prepare_output(struct cli_fleet *fleet)
{
    const char *log_path = mb_config_string(fleet->config, MB_CFG_LOG_PATH);
    struct mb_error err;

    if (log_path && cli_logfile_open(log_path, &err) < 0)
        mb_log(&fleet->log, MB_LOG_WARNING, NULL, "%s", err.message);
    fleet->callback_output = (struct mb_callback_output){
        .keeps_stdout = cli_has(fleet->args, CLI_OPT_JSON),
        .stdout_plugin = stdout_plugin(fleet->args),
        .warnings = stdout_plugin(fleet->args) ? cli_hold_warnings() : NULL,
        .has_colour = cli_stdout_has_colour(),
        .take_stdout = cli_give_stdout,
        .print = cli_relay,
    };
}

int cli_fleet_load(struct cli_fleet *fleet, const struct cli_args *args, struct mb_error *err)
{
    const char *limit = cli_value(args, CLI_OPT_LIMIT);

    *fleet = (struct cli_fleet){.args = args, .log = args->log, .fault = CLI_ANSIBLE_ERROR};
    if (!(fleet->config = cli_load_config(args, err)))
        return cli_fleet_blame(fleet, CLI_ANSIBLE_BAD_OPTIONS);
    fleet->log.verbosity = (int)mb_config_number(fleet->config, MB_CFG_VERBOSITY);
    prepare_output(fleet);
    if (mb_config_file(fleet->config))
        mb_log(&fleet->log, MB_LOG_INFO, NULL, "using %s", mb_config_file(fleet->config));
    mb_config_warn(fleet->config, &fleet->log);
    /* Ansible asks for these before the vault's, and whatever answers may count on that. */
    if (args->as_ansible && !cli_wants_listing(args) && !cli_has(args, CLI_OPT_SYNTAX_CHECK) &&
        cli_fleet_get_passwords(fleet, err) < 0)
        return -1;
    if (prepare_loader(fleet, err) < 0 || cli_read_extra_vars(fleet, err) < 0 ||
        !(fleet->run_vars = mb_run_vars(fleet->config, &args->values[CLI_OPT_INVENTORY], limit,
                                        cli_has(args, CLI_OPT_CHECK), err)))
        return -1;
    if (!(fleet->inventory = load_inventory(fleet, err)))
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

int cli_fleet_fail(const struct cli_fleet *fleet, const struct mb_error *err)
{
    return cli_refuse(fleet->args, err, fleet->fault);
}

/* An empty answer takes the `fallback`, which may be NULL. */
static int ask_password(struct mb_config *config, enum mb_setting id, const char *question,
                        const char *fallback, struct mb_error *err)
{
    struct mb_buf answer = {0};
    int status = cli_prompt_secret(question, &answer, err);

    if (status == 0 && (answer.len || fallback))
        status = mb_config_set(config, id, answer.len ? answer.data : fallback, err);
    mb_buf_wipe(&answer);
    return status;
}

int cli_fleet_get_passwords(struct cli_fleet *fleet, struct mb_error *err)
{
    struct mb_config *config = fleet->config;

    if (fleet->has_passwords)
        return 0;
    fleet->has_passwords = true;
    if (mb_config_bool(config, MB_CFG_ASK_PASS) &&
        ask_password(config, MB_CFG_PASSWORD, "SSH password: ", NULL, err) < 0)
        return -1;

    const char *login = mb_config_string(config, MB_CFG_PASSWORD);
    if (mb_config_bool(config, MB_CFG_BECOME_ASK_PASS) &&
        ask_password(config, MB_CFG_BECOME_PASSWORD,
                     login ? "BECOME password[defaults to SSH password]: " : "BECOME password: ",
                     login, err) < 0)
        return -1;
    return mb_config_read_passwords(config, err);
}

int cli_fleet_select(struct cli_fleet *fleet, const char *pattern, struct mb_hosts *hosts,
                     struct mb_error *err)
{
    const char *limit = cli_value(fleet->args, CLI_OPT_LIMIT);

    if (mb_inventory_select(fleet->inventory, pattern, hosts, err) < 0)
        return -1;
    if (!hosts->count && mb_inventory_listed(fleet->inventory) && limit && *limit)
        return mb_fail(err, MB_ERR_NOT_FOUND, "no host matches both '%s' and --limit '%s'", pattern,
                       limit);
    return 0;
}

int cli_fleet_prepare(struct cli_fleet *fleet, const char *pattern, struct mb_hosts *hosts,
                      struct mb_error *err)
{
    bool empty = !mb_inventory_listed(fleet->inventory);

    if (cli_fleet_select(fleet, pattern, hosts, err) < 0)
        return -1;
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
        return cli_fleet_blame(fleet, CLI_ANSIBLE_BAD_SYNTAX);
    return cli_fleet_get_passwords(fleet, err) < 0 ? -1 : 1;
}

struct mb_run_options cli_fleet_options(const struct cli_fleet *fleet, struct mb_runtime *runtime)
{
    return (struct mb_run_options){
        .config = fleet->config,
        .inventory = fleet->inventory,
        .templar = mb_runtime_templar(runtime),
        .runtime = runtime,
        .log = &fleet->log,
        .extra_vars = fleet->extra_vars,
        .run_vars = fleet->run_vars,
        .callback_output = &fleet->callback_output,
        .flush_cache = cli_has(fleet->args, CLI_OPT_FLUSH_CACHE),
        .check_mode = cli_has(fleet->args, CLI_OPT_CHECK),
        .debug = cli_has(fleet->args, CLI_OPT_DEBUG_FAILED) ? MB_DEBUG_FAILED : MB_DEBUG_IF_ASKED,
    };
}
