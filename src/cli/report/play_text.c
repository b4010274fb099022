/* A playbook's events for people, in the form that ansible-playbook has made familiar. */
#include "cli/report/play_output.h"

#include "cli/report/diff.h"
#include "cli/report/hints.h"
#include "config/config.h"
#include "inventory/inventory.h"
#include "module/args.h"
#include "playbook/model.h"

enum {
    LINE_WIDTH = 79,
    LEAST_STARS = 3
};

/* Prints the heading that is waiting, if there is one, with stars to the end of the line. */
static void show_heading(struct cli_play_output *output)
{
    struct mb_buf *heading = &output->heading;
    size_t width = 1;

    if (heading->len == 0)
        return;
    for (size_t i = 0; i < heading->len; i++)
        width += (heading->data[i] & 0xc0) != 0x80; /* characters, not bytes */
    mb_buf_add_char(heading, ' ');
    for (size_t stars = 0; stars < LEAST_STARS || width + stars < LINE_WIDTH; stars++)
        mb_buf_add_char(heading, '*');
    cli_print(CLI_PLAIN, "\n%s\n", mb_buf_str(heading));
    mb_buf_truncate(heading, 0);
}

/* Starts a new heading, in place of one that never had anything to show. */
static struct mb_buf *new_heading(struct cli_play_output *output)
{
    mb_buf_truncate(&output->heading, 0);
    return &output->heading;
}

static void on_play(void *context, const char *name, const struct mb_hosts *batch)
{
    mb_buf_printf(new_heading(context), "PLAY [%s]", name);
    show_heading(context);
    if (batch->count == 0)
        cli_print(CLI_CYAN, "skipping: no hosts matched\n");
}

static bool is_shown(const struct cli_play_output *output, enum mb_status status)
{
    if (status == MB_STATUS_OK)
        return mb_config_bool(output->config, MB_CFG_DISPLAY_OK_HOSTS);
    return status != MB_STATUS_SKIPPED ||
           mb_config_bool(output->config, MB_CFG_DISPLAY_SKIPPED_HOSTS);
}

static void on_task(void *context, const struct mb_heading *task)
{
    struct cli_play_output *output = context;

    mb_buf_printf(new_heading(output), "%s [%s%s%s]", task->is_handler ? "RUNNING HANDLER" : "TASK",
                  task->role ? task->role : "", task->role ? " : " : "", task->name);
    cli_progress_expect(cli_session_progress(output->session), task->hosts);
    if (is_shown(output, MB_STATUS_OK) && is_shown(output, MB_STATUS_SKIPPED))
        show_heading(output);
}

static void on_started(void *context, const struct mb_node *task, const char *host)
{
    struct cli_play_output *output = context;

    if (task->kind != MB_NODE_META)
        cli_progress_start(cli_session_progress(output->session), host);
}

static void on_retry(void *context, const struct mb_report *report, unsigned retries_left)
{
    show_heading(context);
    cli_print(CLI_PLAIN, "FAILED - RETRYING: [%s]: %s (%u retries left).\n", report->host,
              report->task, retries_left);
}

/* Whether the result is the whole point of the task. */
static bool speaks(const struct mb_report *report, const json_t *visible)
{
    const char *module = mb_args_short_name(report->module);

    if (report->no_log || report->result->status == MB_STATUS_SKIPPED)
        return false;
    return mb_streq(module, "debug") ||
           (mb_streq(module, "assert") && json_object_get(visible, "msg"));
}

static void add_value(struct mb_buf *line, const struct mb_report *report, json_t *visible,
                      int verbosity)
{
    const char *loop_var = mb_json_get_string(visible, "ansible_loop_var");

    /* The label stands for the item, which may be long or private. */
    if (report->label && loop_var) {
        json_object_del(visible, loop_var);
        json_object_del(visible, "ansible_loop_var");
        json_object_del(visible, "ansible_loop");
    }
    if (mb_streq(mb_args_short_name(report->module), "debug"))
        json_object_del(visible, "changed");
    mb_buf_add_str(line, " => ");
    if (verbosity == 0 && cli_is_command_result(report, visible))
        cli_add_command_result(line, visible);
    else
        cli_add_value(line, visible);
}

static void add_status(struct mb_buf *line, const struct mb_report *report, bool is_item)
{
    static const char *const words[] = {
        [MB_STATUS_OK] = "ok",
        [MB_STATUS_CHANGED] = "changed",
        [MB_STATUS_FAILED] = "fatal",
        [MB_STATUS_SKIPPED] = "skipping",
        [MB_STATUS_UNREACHABLE] = "fatal",
    };
    enum mb_status status = report->result->status;
    bool is_failure = mb_is_failure(status);

    mb_buf_printf(line, "%s: [%s", is_item && is_failure ? "failed" : words[status], report->host);
    if (report->delegate && !report->no_log)
        mb_buf_printf(line, " -> %s", report->delegate);
    mb_buf_add_char(line, ']');
    if (is_item) {
        mb_buf_add_str(line, is_failure ? " (item=" : " => (item=");
        mb_json_add_str(line, report->label ? report->label : json_null());
        mb_buf_add_char(line, ')');
    } else if (is_failure) {
        mb_buf_add_str(line, status == MB_STATUS_FAILED ? ": FAILED!" : ": UNREACHABLE!");
    }
}

/* Some modules, such as `file`, return a diff whether or not it was asked for. A keyword that is a
 * template counts as true. */
static bool wants_diff(const struct cli_play_output *output, const struct mb_node *node)
{
    bool wanted;

    if (mb_config_bool(output->config, MB_CFG_DIFF))
        return true;
    while (node && !mb_node_own(node, MB_KW_DIFF))
        node = mb_node_above(node);
    return node && (!mb_json_to_bool(mb_node_own(node, MB_KW_DIFF), &wanted) || wanted);
}

static void show(struct cli_play_output *output, const struct mb_report *report, bool is_item)
{
    int verbosity = output->verbosity;
    enum mb_status status = report->result->status;
    json_auto_t *visible = cli_visible_value(report->result->value, report->no_log, verbosity >= 3);
    mb_auto_buf struct mb_buf line = {0};

    cli_session_flush(output->session, report->host);
    cli_report_warnings(report->host, visible);
    if (is_shown(output, status)) {
        show_heading(output);
        if (status == MB_STATUS_CHANGED && wants_diff(output, report->node))
            cli_report_diff(visible);
        add_status(&line, report, is_item);
        if (mb_is_failure(status) || verbosity > 0 || speaks(report, visible))
            add_value(&line, report, visible, verbosity);
        cli_print(cli_status_colour(status), "%s\n", mb_buf_str(&line));
    }
    cli_report_kept(output->args, report);
}

/* An include that goes well is shown by what it brings. */
static bool is_silent(const struct mb_report *report)
{
    return report->is_include && report->result->status == MB_STATUS_OK;
}

static void on_item(void *context, const struct mb_report *report)
{
    if (!is_silent(report))
        show(context, report, true);
}

static void on_result(void *context, const struct mb_report *report)
{
    struct cli_play_output *output = context;

    cli_progress_finish(cli_session_progress(output->session), report->host,
                        report->result->status);
    cli_slowest_add(&output->slowest, report);
    if (!report->looped && !is_silent(report))
        show(output, report, false);
    if (report->ignored)
        cli_print(CLI_CYAN, "...ignoring\n");
}

static void on_included(void *context, const struct mb_node *tree, const struct mb_strv *hosts)
{
    mb_auto_buf struct mb_buf names = {0};

    if (!is_shown(context, MB_STATUS_OK))
        return;
    show_heading(context);
    mb_strv_join(hosts, ", ", &names);
    cli_print(CLI_CYAN, "included: %s for %s\n", tree->included, mb_buf_str(&names));
}

static void on_note(void *context, const char *text)
{
    if (((struct cli_play_output *)context)->verbosity >= 2)
        cli_print(CLI_BLUE, "%s\n", text);
}

static void on_halted(void *context, const char *reason)
{
    mb_buf_add_str(new_heading(context), "NO MORE HOSTS LEFT");
    show_heading(context);
    cli_print(CLI_RED, "stopping: %s\n", reason);
}

static void show_count(const char *name, size_t count, enum cli_colour colour)
{
    cli_print(count ? colour : CLI_PLAIN, " %s=%-4zu", name, count);
}

static void on_recap(void *context, const char *host, const struct mb_recap *tally)
{
    struct cli_play_output *output = context;
    enum cli_colour colour = tally->changed ? CLI_YELLOW : CLI_GREEN;

    if (!output->recapping) {
        mb_buf_add_str(new_heading(output), "PLAY RECAP");
        show_heading(output);
        output->recapping = true;
    }
    cli_print(tally->failed || tally->unreachable ? CLI_RED : colour, "%-26s", host);
    cli_print(CLI_PLAIN, " :");
    show_count("ok", tally->ok, CLI_GREEN);
    show_count("changed", tally->changed, CLI_YELLOW);
    show_count("unreachable", tally->unreachable, CLI_BRIGHT_RED);
    show_count("failed", tally->failed, CLI_RED);
    show_count("skipped", tally->skipped, CLI_CYAN);
    show_count("rescued", tally->rescued, CLI_GREEN);
    cli_print(tally->ignored ? CLI_PURPLE : CLI_PLAIN, " ignored=%zu\n", tally->ignored);
}

static void show_stats(const char *owner, const json_t *stats)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, stats, MB_JSON_SPACED | MB_JSON_SORTED | MB_JSON_UNICODE);
    cli_print(CLI_PLAIN, "\t%s: %s\n", owner, mb_buf_str(&text));
}

static void on_finished(void *context, json_t *custom_stats)
{
    struct cli_play_output *output = context;
    const char *owner;
    json_t *stats;

    if (!custom_stats || !mb_config_bool(output->config, MB_CFG_SHOW_CUSTOM_STATS))
        return;
    mb_buf_add_str(new_heading(output), "CUSTOM STATS:");
    show_heading(output);
    json_object_foreach(custom_stats, owner, stats)
        show_stats(mb_streq(owner, "_run") ? "RUN" : owner, stats);
}

void cli_report_slowest(struct cli_play_output *output)
{
    bool as_json = cli_has(output->args, CLI_OPT_JSON);

    if (output->slowest.count == 0)
        return;
    cli_give_stdout(false);
    if (!as_json) {
        mb_buf_add_str(new_heading(output), "SLOWEST TASKS");
        show_heading(output);
    }
    cli_slowest_print(&output->slowest, as_json);
}

const struct mb_play_events cli_play_text_events = {
    .play = on_play,
    .task = on_task,
    .started = on_started,
    .retry = on_retry,
    .item = on_item,
    .result = on_result,
    .included = on_included,
    .note = on_note,
    .halted = on_halted,
    .recap = on_recap,
    .finished = on_finished,
};
