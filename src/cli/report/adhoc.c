#include "cli/report/adhoc.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/report/diff.h"
#include "cli/report/hints.h"
#include "cli/report/result.h"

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
    } else if (cli_is_command_result(report, value)) {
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

void cli_report_adhoc(const struct cli_fleet *fleet, const struct mb_report *report)
{
    const struct mb_result *result = report->result;
    json_auto_t *value =
        cli_visible_value(result->value, report->no_log, fleet->log.verbosity >= MB_LOG_TRACE);
    mb_auto_buf struct mb_buf text = {0};

    cli_report_warnings(report->host, value);
    if (mb_config_bool(fleet->config, MB_CFG_DIFF) && result->status == MB_STATUS_CHANGED)
        cli_report_diff(value);
    mb_buf_printf(&text, "%s | ", report->host);
    add_report(&text, report, value, cli_has(fleet->args, CLI_OPT_ONE_LINE));
    cli_print_bytes(cli_status_colour(result->status), text.data, text.len);
    cli_report_kept(fleet->args, report);
}

void cli_save_adhoc(const char *dir, const struct mb_report *report)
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
