#include "cli/report/diff.h"

#include "cli/report/hunks.h"
#include "cli/terminal/output.h"

static void add_diff_side(struct mb_buf *out, const json_t *side)
{
    if (mb_json_is_string(side)) {
        mb_json_add_str(out, side);
    } else if (!json_is_null(side)) {
        mb_json_write(out, side, MB_JSON_INDENT | MB_JSON_SORTED | MB_JSON_UNICODE);
        mb_buf_add_char(out, '\n');
    }
}

static void report_before_and_after(const json_t *diff, size_t *effort)
{
    mb_auto_buf struct mb_buf before = {0}, after = {0};
    const char *from = mb_json_get_string(diff, "before_header");
    const char *to = mb_json_get_string(diff, "after_header");

    add_diff_side(&before, json_object_get(diff, "before"));
    add_diff_side(&after, json_object_get(diff, "after"));
    if (before.len == after.len && memcmp(mb_buf_str(&before), mb_buf_str(&after), after.len) == 0)
        return;
    cli_print(CLI_RED, "--- before%s%s\n", from ? ": " : "", from ? from : "");
    cli_print(CLI_GREEN, "+++ after%s%s\n", to ? ": " : "", to ? to : "");
    cli_print_hunks(&before, &after, effort);
    cli_print(CLI_PLAIN, "\n");
}

static void report_one_diff(const json_t *diff, size_t *effort)
{
    static const char *const excuses[][2] = {
        {"dst_binary", "the destination file appears to be binary"},
        {"src_binary", "the source file appears to be binary"},
        {"dst_larger", "the destination file is too large"},
        {"src_larger", "the source file is too large"},
    };
    const char *prepared = mb_json_get_string(diff, "prepared");

    for (size_t i = 0; i < MB_COUNT(excuses); i++)
        if (json_object_get(diff, excuses[i][0]))
            cli_print(CLI_PLAIN, "diff skipped: %s\n", excuses[i][1]);
    if (json_object_get(diff, "before") && json_object_get(diff, "after"))
        report_before_and_after(diff, effort);
    if (prepared && *prepared)
        cli_print(CLI_PLAIN, "%s\n", prepared);
}

void cli_report_diff(const json_t *visible)
{
    const json_t *diff = json_object_get(visible, "diff");
    size_t effort = CLI_DIFF_EFFORT;

    if (json_is_object(diff))
        report_one_diff(diff, &effort);
    for (size_t i = 0; i < json_array_size(diff); i++)
        report_one_diff(json_array_get(diff, i), &effort);
}
