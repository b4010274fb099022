/* A playbook's events as JSON lines. */
#include "cli/report/play_output.h"

#include "inventory/inventory.h"

static void on_play(void *context, const char *name, const struct mb_hosts *batch)
{
    mb_auto_strv struct mb_strv names = {0};

    (void)context;
    for (size_t i = 0; i < batch->count; i++)
        mb_strv_add(&names, mb_host_name(batch->items[i]));
    cli_print_event(json_pack("{ss so so}", "event", "play", "play", mb_json_string(name), "hosts",
                              mb_json_from_strv(&names)));
}

static void on_task(void *context, const struct mb_heading *task)
{
    (void)context;
    cli_print_event(json_pack("{ss so so sb}", "event", "task", "task", mb_json_string(task->name),
                              "role", mb_json_string(task->role), "handler", task->is_handler));
}

static void on_retry(void *context, const struct mb_report *report, unsigned retries_left)
{
    (void)context;
    cli_print_event(json_pack("{ss so so sI}", "event", "retry", "host",
                              mb_json_string(report->host), "task", mb_json_string(report->task),
                              "retries_left", (json_int_t)retries_left));
}

static void on_result(void *context, const struct mb_report *report)
{
    struct cli_play_output *output = context;
    json_auto_t *event = cli_result_event(report->host, report->task, report->result,
                                          report->no_log, output->verbosity >= 3);
    int failed = 0;

    cli_slowest_add(&output->slowest, report);
    cli_session_flush(output->session, report->host);
    if (report->delegate && !report->no_log)
        failed |= mb_json_set(event, "delegate", mb_json_string(report->delegate));
    if (report->ignored)
        failed |= mb_json_set(event, "ignored", json_true());
    cli_print_json(failed ? NULL : event);
}

static void on_included(void *context, const struct mb_node *tree, const struct mb_strv *hosts)
{
    (void)context;
    cli_print_event(json_pack("{ss so so}", "event", "included", "name",
                              mb_json_string(tree->included), "hosts", mb_json_from_strv(hosts)));
}

static void on_halted(void *context, const char *reason)
{
    (void)context;
    cli_print_event(json_pack("{ss ss}", "event", "halted", "reason", reason));
}

static void on_recap(void *context, const char *host, const struct mb_recap *tally)
{
    (void)context;
    cli_print_event(json_pack("{ss so sI sI sI sI sI sI sI}", "event", "recap", "host",
                              mb_json_string(host), "ok", (json_int_t)tally->ok, "changed",
                              (json_int_t)tally->changed, "unreachable",
                              (json_int_t)tally->unreachable, "failed", (json_int_t)tally->failed,
                              "skipped", (json_int_t)tally->skipped, "rescued",
                              (json_int_t)tally->rescued, "ignored", (json_int_t)tally->ignored));
}

static void on_finished(void *context, json_t *custom_stats)
{
    (void)context;
    if (custom_stats)
        cli_print_event(json_pack("{ss sO}", "event", "stats", "stats", custom_stats));
}

const struct mb_play_events cli_play_json_events = {
    .play = on_play,
    .task = on_task,
    .retry = on_retry,
    .result = on_result,
    .included = on_included,
    .halted = on_halted,
    .recap = on_recap,
    .finished = on_finished,
};
