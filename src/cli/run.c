/* modball run and modball clean: one task on each matching host. */
#include "base/text.h"
#include "cli/commands.h"
#include "cli/hosts.h"
#include "cli/report.h"
#include "cli/session.h"
#include "module/args.h"
#include "strategy/playbook_executor.h"
#include "template/template.h"

#include <limits.h>

struct run {
    const struct cli_args *args;
    struct cli_fleet fleet;
    struct cli_session *session;
    struct mb_hosts hosts;
    struct mb_adhoc task;
    struct cli_progress progress;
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

/* The layout of Ansible's own ad hoc output: a command's text as it is, all else as JSON. */
static void add_report(struct mb_buf *out, const struct run *run, enum mb_status status,
                       const json_t *value)
{
    static const char *const labels[] = {
        [MB_STATUS_OK] = "SUCCESS",
        [MB_STATUS_CHANGED] = "CHANGED",
        [MB_STATUS_FAILED] = "FAILED",
        [MB_STATUS_SKIPPED] = "SKIPPED",
        [MB_STATUS_UNREACHABLE] = "UNREACHABLE",
    };
    const json_t *rc = json_object_get(value, "rc");

    mb_buf_add_str(out, labels[status]);
    if (status == MB_STATUS_SKIPPED) {
        mb_buf_add_char(out, '\n');
    } else if (mb_args_free_form(run->task.module) && json_is_integer(rc) &&
               json_object_get(value, "stdout")) {
        mb_buf_printf(out, " | rc=%" JSON_INTEGER_FORMAT " >>\n", json_integer_value(rc));
        add_text(out, value, "stdout");
        add_text(out, value, "stderr");
        add_text(out, value, "msg");
    } else {
        mb_buf_add_str(out, status >= MB_STATUS_FAILED ? "! => " : " => ");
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
    add_report(&text, run, result->status, value);
    cli_print_bytes(cli_status_colour(result->status), text.data, text.len);
    cli_report_kept(report->host, result);
}

static void on_result(void *context, const struct mb_report *report)
{
    struct run *run = context;

    cli_session_flush(run->session, report->host);
    if (cli_has(run->args, CLI_OPT_JSON)) {
        const char *task = mb_streq(report->module, MB_CLEAN_ACTION) ? "clean" : report->module;
        json_auto_t *event =
            cli_result_event(report->host, task, report->result, report->no_log, is_verbose(run));
        cli_print_json(event);
    } else {
        report_to_people(run, report);
    }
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
    if (json_object_size(task->args) == 0 && mb_args_free_form(task->module))
        return mb_fail(err, MB_ERR_INPUT, "%s needs a command, as in -a uptime%s", task->module,
                       cli_has(run->args, CLI_OPT_MODULE) ? ""
                                                          : "; or name another module with -m");
    return read_async(run, err);
}

static int run_task(struct run *run, struct mb_error *err)
{
    static const struct mb_play_events events = {.started = on_started, .result = on_result};
    const struct cli_progress *progress = &run->progress;

    if (!(run->session = cli_session_open(&run->fleet, err)))
        return cli_error(err);

    struct mb_run_options options =
        cli_fleet_options(&run->fleet, cli_session_runtime(run->session));
    run->task.hosts = &run->hosts;
    run->task.dir = mb_json_get_string(options.run_vars, "playbook_dir");
    run->progress.total = run->hosts.count;

    int status = mb_adhoc_run(&options, &run->task, &events, run, err) < 0 ? cli_error(err)
                 : progress->unreachable                                   ? CLI_EXIT_UNREACHABLE
                 : progress->failed                                        ? CLI_EXIT_FAILED
                                                                           : CLI_EXIT_OK;
    return cli_session_close(run->session, status);
}

static int run_on_hosts(const struct cli_args *args, bool has_task)
{
    struct run run = {.args = args, .task.module = MB_CLEAN_ACTION};
    struct mb_error err;
    int work = cli_fleet_load(&run.fleet, args, &err) < 0 || (has_task && read_task(&run, &err) < 0)
                   ? -1
                   : cli_fleet_prepare(&run.fleet, args->operands.items[0], &run.hosts, &err);
    int status = work < 0 ? cli_error(&err) : work ? run_task(&run, &err) : CLI_EXIT_OK;

    json_decref(run.task.args);
    mb_hosts_free(&run.hosts);
    cli_fleet_free(&run.fleet);
    return status;
}

static int run_main(const struct cli_args *args)
{
    if (cli_looks_like_playbook(args->operands.items[0]))
        return cli_fail("run takes a pattern of hosts; for a playbook, use 'modball play %s'",
                        args->operands.items[0]);
    return run_on_hosts(args, true);
}

static int clean_main(const struct cli_args *args)
{
    return run_on_hosts(args, false);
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
