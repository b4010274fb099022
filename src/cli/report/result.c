#include "cli/report/result.h"

#include "base/text.h"
#include "cli/cli.h"
#include "module/args.h"

#include <math.h>

int cli_exit_status(enum mb_play_outcome outcome)
{
    static const enum cli_exit statuses[] = {
        [MB_PLAY_SUCCEEDED] = CLI_EXIT_OK,
        [MB_PLAY_HOST_FAILED] = CLI_EXIT_FAILED,
        [MB_PLAY_HOST_UNREACHABLE] = CLI_EXIT_UNREACHABLE,
    };

    return (int)statuses[outcome];
}

enum cli_colour cli_status_colour(enum mb_status status)
{
    static const enum cli_colour colours[] = {
        [MB_STATUS_OK] = CLI_GREEN,
        [MB_STATUS_CHANGED] = CLI_YELLOW,
        [MB_STATUS_FAILED] = CLI_RED,
        [MB_STATUS_SKIPPED] = CLI_CYAN,
        [MB_STATUS_UNREACHABLE] = CLI_BRIGHT_RED,
    };

    return colours[status];
}

json_t *cli_visible_value(const json_t *value, bool no_log, bool verbose)
{
    if (no_log)
        return mb_result_censored(value);
    json_t *visible = json_copy((json_t *)value);
    if (!verbose)
        json_object_del(visible, "invocation");
    return visible;
}

json_t *cli_result_event(const char *host, const char *task, const struct mb_result *result,
                         bool no_log, bool verbose)
{
    json_auto_t *event = json_object();
    int failed = mb_json_set(event, "event", mb_json_string("result"));

    failed |= mb_json_set(event, "host", mb_json_string(host));
    failed |= mb_json_set(event, "task", mb_json_string(task));
    failed |= mb_json_set(event, "status", mb_json_string(mb_status_name(result->status)));
    failed |= mb_json_set(event, "runner", mb_json_string(result->runner));
    failed |= mb_json_set(event, "elapsed_ms", json_real(round(result->elapsed_ms * 10) / 10));
    failed |= mb_json_set(event, "result", cli_visible_value(result->value, no_log, verbose));
    if (result->kept)
        failed |= mb_json_set(event, "kept", mb_json_string(result->kept));
    return failed ? NULL : json_incref(event);
}

/* Moves a member that is a traceback from `rest` to `out`. */
static void move_traceback(struct mb_buf *out, json_t *rest, const char *key)
{
    const json_t *text = json_object_get(rest, key);

    if (!mb_json_is_string(text) || !strstr(json_string_value(text), "  File \""))
        return;
    mb_buf_printf(out, "\n%s:\n", key);
    mb_json_add_str(out, text);
    while (out->len && out->data[out->len - 1] == '\n')
        mb_buf_truncate(out, out->len - 1);
    json_object_del(rest, key);
}

void cli_add_value(struct mb_buf *out, const json_t *visible)
{
    json_auto_t *rest = json_copy((json_t *)visible);
    mb_auto_buf struct mb_buf tracebacks = {0};

    move_traceback(&tracebacks, rest, "exception");
    move_traceback(&tracebacks, rest, "module_stderr");
    json_object_del(rest, "warnings");
    json_object_del(rest, "deprecations");
    json_object_del(rest, "diff");
    json_object_del(rest, "failed");
    mb_json_write(out, rest, MB_JSON_INDENT | MB_JSON_SORTED | MB_JSON_UNICODE);
    mb_buf_add(out, tracebacks.data, tracebacks.len);
    out->failed |= !rest || tracebacks.failed;
}

bool cli_is_command_result(const struct mb_report *report, const json_t *visible)
{
    return mb_args_free_form(report->module) && json_is_integer(json_object_get(visible, "rc")) &&
           json_object_get(visible, "stdout");
}

/* Every line is indented, so that none of a host's can pass for one of ours. */
static void add_indented(struct mb_buf *out, const char *text, size_t len)
{
    while (len && (text[len - 1] == '\n' || text[len - 1] == '\r'))
        len--;
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '\n')
            mb_buf_add_str(out, "\n        ");
        else if (text[i] != '\r' || text[i + 1] != '\n')
            mb_buf_add_char(out, text[i]);
    }
}

static void add_member(struct mb_buf *out, const char *key, const json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    if (!value || (json_is_string(value) && json_string_length(value) == 0))
        return;
    mb_buf_printf(&text, "%s:", key);
    if (mb_json_is_string(value)) {
        mb_buf_add_char(&text, strchr(json_string_value(value), '\n') ? '\n' : ' ');
        mb_json_add_str(&text, value);
    } else {
        mb_buf_add_char(&text, ' ');
        mb_json_write(&text, value, MB_JSON_SPACED | MB_JSON_SORTED | MB_JSON_UNICODE);
    }
    mb_buf_add_str(out, "\n    ");
    add_indented(out, text.data, text.len);
    out->failed |= text.failed;
}

void cli_add_command_result(struct mb_buf *out, json_t *visible)
{
    static const char *const first[] = {"cmd", "stdout", "stderr", NULL};
    static const char *const unsaid[] = {"rc",           "msg",      "changed",      "failed",
                                         "start",        "end",      "delta",        "stdout_lines",
                                         "stderr_lines", "warnings", "deprecations", NULL};
    mb_auto_buf struct mb_buf message = {0};
    const char *key;
    json_t *value;

    mb_buf_printf(out, "rc=%" JSON_INTEGER_FORMAT,
                  json_integer_value(json_object_get(visible, "rc")));
    if (mb_json_truthy(json_object_get(visible, "msg"))) {
        mb_buf_add_str(&message, ": ");
        mb_json_add_str(&message, json_object_get(visible, "msg"));
    }
    add_indented(out, message.data, message.len);
    for (const char *const *name = first; *name; name++)
        add_member(out, *name, json_object_get(visible, *name));
    json_object_foreach(visible, key, value)
        if (!mb_one_of(key, first) && !mb_one_of(key, unsaid))
            add_member(out, key, value);
    out->failed |= message.failed;
}

static void report_notices(const char *host, const json_t *notices, const char *label)
{
    size_t i;
    json_t *notice;

    json_array_foreach(notices, i, notice) {
        mb_auto_buf struct mb_buf line = {0};
        const json_t *message = json_object_get(notice, "msg");
        mb_buf_add_str(&line, label);
        mb_json_add_str(&line, message ? message : notice);
        cli_log_line(NULL, MB_LOG_WARNING, host, mb_buf_str(&line));
    }
}

void cli_report_warnings(const char *host, const json_t *visible)
{
    if (cli_gave_stdout())
        return;
    report_notices(host, json_object_get(visible, "warnings"), "");
    report_notices(host, json_object_get(visible, "deprecations"), "deprecated: ");
}
