/* modball run, debug, kept and clean: one task on each matching host. */
#include "cli/commands/commands.h"
#include "cli/dropin.h"
#include "cli/fleet.h"
#include "cli/library.h"
#include "cli/remote.h"
#include "cli/report/adhoc.h"
#include "cli/report/kept.h"
#include "cli/report/result.h"
#include "cli/session.h"
#include "cli/terminal/console.h"
#include "module/args.h"
#include "strategy/playbook_executor.h"

struct run {
    const struct cli_args *args;
    const char *command; /* its name, if the task is modball's own and not a module */
    struct cli_fleet fleet;
    struct cli_session *session;
    struct mb_hosts hosts;
    struct mb_adhoc task;
    bool debugged;
    bool has_results;
    size_t kept_count; /* listed so far */
};

static void on_result(void *context, const struct mb_report *report)
{
    struct run *run = context;

    run->has_results = true;
    cli_progress_finish(cli_session_progress(run->session), report->host, report->result->status);
    cli_session_flush(run->session, report->host);
    if (cli_has(run->args, CLI_OPT_JSON)) {
        const char *task = run->command ? run->command : report->task;
        cli_print_event(cli_result_event(report->host, task, report->result, report->no_log,
                                         run->fleet.log.verbosity >= MB_LOG_TRACE));
    } else if (mb_streq(report->module, MB_KEPT_ACTION) && report->result->status == MB_STATUS_OK) {
        run->kept_count += cli_list_kept(report->host, report->result->value, !run->kept_count);
    } else {
        cli_report_adhoc(&run->fleet, report);
    }
    if (cli_has(run->args, CLI_OPT_TREE))
        cli_save_adhoc(cli_value(run->args, CLI_OPT_TREE), report);
}

static void on_started(void *context, const struct mb_node *task, const char *host)
{
    if (task->kind != MB_NODE_META)
        cli_progress_start(cli_session_progress(((struct run *)context)->session), host);
}

static int read_task(struct run *run, struct mb_error *err)
{
    struct mb_adhoc *task = &run->task;

    task->module = mb_config_string(run->fleet.config, MB_CFG_MODULE_NAME);
    if (cli_has(run->args, CLI_OPT_LIST_HOSTS))
        return 0;
    if (!(task->args = mb_args_parse(mb_config_string(run->fleet.config, MB_CFG_MODULE_ARGS),
                                     task->module, err)))
        return cli_fleet_blame(&run->fleet, CLI_ANSIBLE_BAD_SYNTAX);
    if (json_object_size(task->args) == 0 && mb_args_free_form(task->module)) {
        mb_fail(err, MB_ERR_INPUT, "%s needs a command, as in -a uptime%s", task->module,
                cli_has(run->args, CLI_OPT_MODULE) ? "" : "; or name another module with -m");
        return cli_fleet_blame(&run->fleet, CLI_ANSIBLE_BAD_OPTIONS);
    }
    if (cli_number(run->args, CLI_OPT_BACKGROUND, "seconds", &task->async, err) < 0)
        return cli_fleet_blame(&run->fleet, CLI_ANSIBLE_BAD_FLAGS);
    return 0;
}

/* The arguments of -a go on top of the kept ones. */
static int read_kept_task(struct run *run, const char *path, struct mb_error *err)
{
    struct mb_adhoc *task = &run->task;

    if (cli_has(run->args, CLI_OPT_MODULE))
        return mb_fail(err, MB_ERR_INPUT, "give either HOST:PATH, or a pattern and -m");
    if (!(task->args = mb_args_parse(cli_value(run->args, CLI_OPT_ARGS), task->module, err)))
        return -1;
    task->literal_args = true;
    return mb_json_set(task->args, MB_KEPT_PATH, mb_json_string(path)) < 0 ? mb_fail_memory(err)
                                                                           : 0;
}

/* Returns as cli_fleet_prepare() does. */
static int prepare(struct run *run, struct mb_error *err)
{
    const char *operand = run->args->operands.items[0];

    if (cli_fleet_load(&run->fleet, run->args, err) < 0 ||
        (run->debugged && mb_config_set(run->fleet.config, MB_CFG_FORKS, "1", err) < 0))
        return -1;
    if (mb_streq(run->task.module, MB_REPLAY_KEPT_ACTION))
        return read_kept_task(run, cli_remote_path(operand), err) < 0
                   ? -1
                   : cli_fleet_prepare_one(&run->fleet, operand, &run->hosts, err);
    if (!run->task.module && read_task(run, err) < 0)
        return -1;
    return cli_fleet_prepare(&run->fleet, operand, &run->hosts, err);
}

/* Ansible misses a module only on each host, and so counts them as failed. */
static int refuse_task(const struct run *run, const struct mb_error *err)
{
    int status = cli_fail_for_module(run->task.module, err);

    return err->code == MB_ERR_NOT_FOUND && run->args->as_ansible ? CLI_EXIT_FAILED : status;
}

static int run_task(struct run *run, struct mb_error *err)
{
    static const struct mb_play_events events = {.started = on_started, .result = on_result};
    enum mb_play_outcome outcome;

    if (!(run->session = cli_session_open(&run->fleet, err)))
        return cli_error(err);

    struct mb_run_options options =
        cli_fleet_options(&run->fleet, cli_session_runtime(run->session));
    if (run->debugged)
        options.debug = MB_DEBUG_ALL;
    if (run->command || run->debugged)
        options.callback_output = NULL; /* these are no run for a callback plugin to record */
    run->task.hosts = &run->hosts;
    run->task.dir = mb_json_get_string(options.run_vars, "playbook_dir");
    cli_progress_expect(cli_session_progress(run->session), run->hosts.count);

    int status = mb_adhoc_run(&options, &run->task, &events, run, &outcome, err) < 0
                     ? refuse_task(run, err)
                     : cli_exit_status(outcome);
    return cli_session_close(run->session, status);
}

static int run_on_hosts(struct run *run)
{
    struct mb_error err;
    int work = prepare(run, &err);
    int status = work < 0 ? cli_fleet_fail(&run->fleet, &err)
                 : work   ? run_task(run, &err)
                          : CLI_EXIT_OK;

    json_decref(run->task.args);
    mb_hosts_free(&run->hosts);
    cli_fleet_free(&run->fleet);
    return status;
}

static int run_main(const struct cli_args *args)
{
    if (!cli_looks_like_playbook(args->operands.items[0]))
        return run_on_hosts(&(struct run){.args = args});
    cli_fail("%s takes a pattern of hosts; for a playbook, use '%s %s'", args->invocation,
             args->as_ansible ? "ansible-playbook" : "modball play", args->operands.items[0]);
    return cli_input_status(args, CLI_ANSIBLE_BAD_OPTIONS);
}

static int debug_main(const struct cli_args *args)
{
    struct run run = {args, .debugged = true};
    const char *dir = cli_value(args, CLI_OPT_OUTPUT);

    if (!cli_console_available())
        return cli_fail("debug needs a terminal; without one, use 'modball run --keep-failed' and "
                        "'modball explode HOST:PATH'");
    if (dir && !*dir)
        return cli_fail("-o needs the name of a folder");
    if (cli_remote_path(args->operands.items[0])) {
        run.command = "debug";
        run.task.module = MB_REPLAY_KEPT_ACTION;
    }
    return run_on_hosts(&run);
}

static int kept_main(const struct cli_args *args)
{
    struct run run = {args, .command = "kept", .task.module = MB_KEPT_ACTION};
    int status = run_on_hosts(&run);

    if (status == CLI_EXIT_OK && run.has_results && !cli_has(args, CLI_OPT_JSON))
        cli_print(CLI_PLAIN,
                  "%zu kept. Each user sees only their own: add -b and --become-user for "
                  "tasks that used become.\n",
                  run.kept_count);
    return status;
}

static int clean_main(const struct cli_args *args)
{
    return run_on_hosts(&(struct run){args, .command = "clean", .task.module = MB_CLEAN_ACTION});
}

const struct cli_command cli_run_command = {
    .name = "run",
    .bit = CLI_RUN,
    .synopsis = "PATTERN [-m MODULE] [-a ARGS] [FLAGS]",
    .summary = "run one module on the hosts that match a pattern",
    .example = "modball run web -i hosts.ini -b -m file -a 'path=/srv/app state=directory'",
    .min_operands = 1,
    .max_operands = 1,
    .main = run_main,
};

const struct cli_command cli_debug_command = {
    .name = "debug",
    .bit = CLI_DEBUG,
    .synopsis = "PATTERN [-m MODULE] [-a ARGS] | HOST:PATH [-o DIR] [FLAGS]",
    .summary = "run a module or a kept payload on its host, and stop at the failure",
    .example = "modball debug web1 -i hosts.ini -b -m ping -a data=crash -o debug_dir",
    .min_operands = 1,
    .max_operands = 1,
    .main = debug_main,
};

const struct cli_command cli_kept_command = {
    .name = "kept",
    .bit = CLI_KEPT,
    .synopsis = "PATTERN [FLAGS]",
    .summary = "list the payloads that are kept on hosts",
    .example = "modball kept web -i hosts.ini -b",
    .min_operands = 1,
    .max_operands = 1,
    .main = kept_main,
};

const struct cli_command cli_clean_command = {
    .name = "clean",
    .bit = CLI_CLEAN,
    .synopsis = "PATTERN [FLAGS]",
    .summary = "remove kept payloads, finished jobs and the remote cache from hosts",
    .example = "modball clean web -i hosts.ini",
    .min_operands = 1,
    .max_operands = 1,
    .main = clean_main,
};
