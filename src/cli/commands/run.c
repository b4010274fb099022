/* modball run, debug, kept and clean: one task on each matching host. */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/dropin.h"
#include "cli/fleet.h"
#include "cli/remote.h"
#include "cli/report/kept.h"
#include "cli/report/result.h"
#include "cli/session.h"
#include "cli/terminal/console.h"
#include "module/args.h"
#include "strategy/playbook_executor.h"
#include "template/template.h"

#include <limits.h>

struct run {
    const struct cli_args *args;
    const char *command; /* its name, if the task is modball's own and not a module */
    struct cli_fleet fleet;
    struct cli_session *session;
    struct mb_hosts hosts;
    struct mb_adhoc task;
    struct cli_progress progress;
    bool debugged;
    bool lacks_command;
    size_t kept_count; /* listed so far */
};

static bool is_verbose(const struct run *run)
{
    return run->fleet.log.verbosity >= MB_LOG_TRACE;
}

static void add_text(struct mb_buf *out, const json_t *value, const char *key)
{
    const json_t *text = json_object_get(value, key);

    if (!mb_json_truthy(text))
        return;
    mb_json_add_str(out, text);
    if (!mb_ends_with(mb_buf_str(out), "\n"))
        mb_buf_add_char(out, '\n');
}

static void add_output(struct mb_buf *out, const json_t *value)
{
    mb_buf_add_str(out, " >>\n");
    add_text(out, value, "stdout");
    add_text(out, value, "stderr");
    add_text(out, value, "msg");
}

static void add_stream_on_line(struct mb_buf *out, const json_t *value, const char *name)
{
    const char *text = mb_json_get_string(value, name);

    mb_buf_printf(out, " (%s) ", name);
    for (; text && *text; text++)
        if (*text == '\n')
            mb_buf_add_str(out, "\\n");
        else
            mb_buf_add_char(out, *text);
}

static void add_output_on_line(struct mb_buf *out, const json_t *value)
{
    mb_buf_add_str(out, " |");
    add_stream_on_line(out, value, "stdout");
    if (mb_json_truthy(json_object_get(value, "stderr")))
        add_stream_on_line(out, value, "stderr");
    mb_buf_add_char(out, '\n');
}

/* The layout of Ansible's own ad hoc output: a command's text as it is, all else as JSON. */
static void add_report(struct mb_buf *out, const struct mb_report *report, const json_t *value,
                       bool one_line)
{
    static const char *const labels[] = {
        [MB_STATUS_OK] = "SUCCESS",
        [MB_STATUS_CHANGED] = "CHANGED",
        [MB_STATUS_FAILED] = "FAILED",
        [MB_STATUS_SKIPPED] = "SKIPPED",
        [MB_STATUS_UNREACHABLE] = "UNREACHABLE",
    };
    const json_t *rc = json_object_get(value, "rc");
    enum mb_status status = report->result->status;

    mb_buf_add_str(out, labels[status]);
    if (status == MB_STATUS_SKIPPED) {
        mb_buf_add_char(out, '\n');
    } else if (mb_args_free_form(report->module) && json_is_integer(rc) &&
               json_object_get(value, "stdout")) {
        mb_buf_printf(out, " | rc=%" JSON_INTEGER_FORMAT, json_integer_value(rc));
        (one_line ? add_output_on_line : add_output)(out, value);
    } else {
        mb_buf_add_str(out, status >= MB_STATUS_FAILED ? "! => " : " => ");
        if (one_line)
            mb_json_write(out, value, MB_JSON_SPACED | MB_JSON_SORTED | MB_JSON_UNICODE);
        else
            cli_add_value(out, value);
        mb_buf_add_char(out, '\n');
    }
}

static void report_to_people(const struct run *run, const struct mb_report *report)
{
    const struct mb_result *result = report->result;
    json_auto_t *value = cli_visible_value(result->value, report->no_log, is_verbose(run));
    mb_auto_buf struct mb_buf text = {0};

    cli_report_warnings(report->host, value);
    if (mb_config_bool(run->fleet.config, MB_CFG_DIFF) && result->status == MB_STATUS_CHANGED)
        cli_report_diff(value);
    mb_buf_printf(&text, "%s | ", report->host);
    add_report(&text, report, value, cli_has(run->args, CLI_OPT_ONE_LINE));
    cli_print_bytes(cli_status_colour(result->status), text.data, text.len);
    cli_report_kept(run->args, report);
}

/* For --tree: a file for each host. */
static void save_result(const char *dir, const struct mb_report *report)
{
    json_auto_t *value = cli_visible_value(report->result->value, report->no_log, false);
    mb_auto_free char *path = mb_format("%s/%s", dir, report->host);
    mb_auto_buf struct mb_buf text = {.failed = !value || !path};
    struct mb_error err;

    mb_json_write(&text, value, MB_JSON_SPACED | MB_JSON_SORTED);
    if (strchr(report->host, '/'))
        cli_log_line(NULL, MB_LOG_WARNING, report->host, "this name cannot be that of a file");
    else if (mb_buf_check(&text, &err) < 0 || mb_make_dirs(dir, 0777, &err) < 0 ||
             mb_write_file(path, text.data, text.len, 0666, &err) < 0)
        cli_log_line(NULL, MB_LOG_WARNING, report->host, err.message);
}

static void on_result(void *context, const struct mb_report *report)
{
    struct run *run = context;

    cli_session_flush(run->session, report->host);
    if (cli_has(run->args, CLI_OPT_JSON)) {
        const char *task = run->command ? run->command : report->task;
        json_auto_t *event =
            cli_result_event(report->host, task, report->result, report->no_log, is_verbose(run));
        cli_print_json(event);
    } else if (mb_streq(report->module, MB_KEPT_ACTION) && report->result->status == MB_STATUS_OK) {
        run->kept_count += cli_list_kept(report->host, report->result->value, !run->kept_count);
    } else {
        report_to_people(run, report);
    }
    if (cli_has(run->args, CLI_OPT_TREE))
        save_result(cli_value(run->args, CLI_OPT_TREE), report);
    cli_progress_finish(&run->progress, report->result->status);
}

static void on_started(void *context, const struct mb_node *task, const char *host)
{
    (void)task, (void)host;
    cli_progress_start(&((struct run *)context)->progress);
}

static int read_async(struct run *run, struct mb_error *err)
{
    const char *limit = cli_value(run->args, CLI_OPT_BACKGROUND);
    uint64_t seconds = 0;

    if (limit && !mb_parse_unsigned(limit, INT_MAX, &seconds))
        return mb_fail(err, MB_ERR_INPUT, "-B takes a number of seconds, not '%s'", limit);
    run->task.async = (unsigned)seconds;
    return 0;
}

static int read_task(struct run *run, struct mb_error *err)
{
    struct mb_adhoc *task = &run->task;

    task->module = mb_config_string(run->fleet.config, MB_CFG_MODULE_NAME);
    if (cli_has(run->args, CLI_OPT_LIST_HOSTS))
        return 0;
    if (!(task->args = mb_args_parse(mb_config_string(run->fleet.config, MB_CFG_MODULE_ARGS),
                                     task->module, err)))
        return -1;
    run->lacks_command = json_object_size(task->args) == 0 && mb_args_free_form(task->module);
    if (run->lacks_command)
        return mb_fail(err, MB_ERR_INPUT, "%s needs a command, as in -a uptime%s", task->module,
                       cli_has(run->args, CLI_OPT_MODULE) ? ""
                                                          : "; or name another module with -m");
    return read_async(run, err);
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
    int status = cli_error(err);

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
    run->progress.total = run->hosts.count;

    int status = mb_adhoc_run(&options, &run->task, &events, run, &outcome, err) < 0
                     ? refuse_task(run, err)
                     : cli_exit_status(outcome);
    return cli_session_close(run->session, status);
}

static int run_on_hosts(struct run *run)
{
    struct mb_error err;
    int work = prepare(run, &err);
    int status = work < 0 ? cli_error(&err) : work ? run_task(run, &err) : CLI_EXIT_OK;

    if (run->lacks_command)
        status = cli_input_status(run->args, CLI_ANSIBLE_BAD_OPTIONS);
    json_decref(run->task.args);
    mb_hosts_free(&run->hosts);
    cli_fleet_free(&run->fleet);
    return status;
}

static int run_main(const struct cli_args *args)
{
    if (cli_looks_like_playbook(args->operands.items[0]))
        return cli_fail("%s takes a pattern of hosts; for a playbook, use '%s %s'",
                        args->invocation, args->as_ansible ? "ansible-playbook" : "modball play",
                        args->operands.items[0]);
    return run_on_hosts(&(struct run){.args = args});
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

    if (status == CLI_EXIT_OK && run.progress.done && !cli_has(args, CLI_OPT_JSON))
        cli_print(CLI_PLAIN,
                  "%zu kept. Each user sees only their own: for a become task's, give its -b and "
                  "--become-user.\n",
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
