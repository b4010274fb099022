#include "native/full/edit.h"
#include "native/full/pattern.h"

#define FIRST_MINOR_WITH_TEXT 20 /* before, a regular expression matches bytes */

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "dest destfile name", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent present", .fallback = "present"},
    {.name = "line", .type = OPTION_STR, .aliases = "value"},
    {.name = "regexp", .type = OPTION_STR, .aliases = "regex"},
    {.name = "search_string", .type = OPTION_STR},
    {.name = "backrefs", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "insertafter", .type = OPTION_STR},
    {.name = "insertbefore", .type = OPTION_STR},
    {.name = "firstmatch", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "encoding", .type = OPTION_STR, .fallback = "utf-8", .members = edit_encodings},
    {.name = "create", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "validate", .type = OPTION_STR},
    {0},
};

static struct pattern *regexp;
static unsigned regex_flags;

static bool is_the_line(struct text line)
{
    return text_equal(text_chomp(line), text_of(arg_str("line")));
}

static bool is_sought(struct text line)
{
    const char *part = arg_str("search_string");

    if (regexp)
        return pattern_search(regexp, line);
    return part && memmem(line.data, line.len, part, strlen(part));
}

static size_t find_sought(const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        size_t index = arg_bool("firstmatch") ? i : lines->count - 1 - i;
        if (is_sought(lines->at[index]))
            return index;
    }
    return NOWHERE;
}

/* Returns where the line already is. Otherwise `gap` is where it belongs. */
static size_t find_place(const struct lines *lines, size_t *gap)
{
    const char *after = arg_str("insertafter"), *anchor = after ? after : arg_str("insertbefore");
    bool at_start = mb_streq(anchor, "BOF"), at_end = mb_streq(after, "EOF");
    struct pattern *pattern = at_start || at_end ? NULL : pattern_new(anchor, regex_flags);
    size_t found = NOWHERE;

    *gap = at_start ? 0 : lines->count;
    for (size_t i = 0; i < lines->count; i++) {
        if (is_the_line(lines->at[i])) {
            found = i;
        } else if (pattern && pattern_search(pattern, lines->at[i])) {
            *gap = after ? i + 1 : i;
            if (arg_bool("firstmatch"))
                break;
        }
    }
    return found;
}

/* These return what they did, which is empty if it is nothing. */

static const char *replace_line(struct lines *lines, size_t index)
{
    struct text old = lines->at[index];
    struct mb_buf line = {0};

    if (arg_bool("backrefs") && regexp->subject)
        pattern_expand(regexp, arg_str("line"), &line);
    else
        mb_buf_add_str(&line, arg_str("line"));
    lines_set(lines, index, text_take(&line));
    return text_equal(lines->at[index], old) ? "" : "line replaced";
}

static const char *put_line(struct lines *lines)
{
    size_t gap = 0, index = find_sought(lines);

    if (index != NOWHERE || (index = find_place(lines, &gap)) != NOWHERE)
        return replace_line(lines, index);
    if (arg_bool("backrefs") || (gap < lines->count && is_the_line(lines->at[gap])))
        return "";
    lines_insert(lines, gap, pool_format("%s\n", arg_str("line")));
    return "line added";
}

static const char *remove_lines(struct lines *lines)
{
    bool searches = regexp || arg_str("search_string");
    size_t kept = 0;

    for (size_t i = 0; i < lines->count; i++)
        if (!(searches ? is_sought : is_the_line)(lines->at[i]))
            lines->at[kept++] = lines->at[i];
    size_t removed = lines->count - kept;
    lines->count = kept;
    put_int(task.result, "found", (json_int_t)removed);
    return removed ? pool_format("%zu line(s) removed", removed) : "";
}

static void check_options(bool present)
{
    if (arg_is("regexp", "") || arg_is("search_string", ""))
        module_warn("The %s is an empty string, which will match every line in the file. This may "
                    "have unintended consequences, such as replacing the last line in the file "
                    "rather than appending.%s",
                    arg_str("regexp") ? "regular expression" : "search string",
                    arg_str("regexp") ? " If this is desired, use '^' to match every line in the "
                                        "file and avoid this warning."
                                      : "");
    if (present && arg_bool("backrefs") && !arg_str("regexp"))
        module_fail("regexp is required with backrefs=true");
    if (present && !arg_str("line"))
        module_fail("line is required with state=present");
    if (!arg_str("line") && !arg_str("regexp") && !arg_str("search_string"))
        module_fail("one of line, search_string, or regexp is required with state=absent");
}

static void run(void)
{
    bool present = arg_is("state", "present");
    struct edit edit = edit_open();

    check_options(present);
    if (!present && !edit.existed) {
        module_changed(false);
        put_str(task.result, "msg", "file not present");
        return;
    }
    edit_require(&edit, "Destination");
    regex_flags =
        task.ansible_minor < FIRST_MINOR_WITH_TEXT ? MB_REGEX_BYTES : pattern_flag_for(edit.before);
    regexp = pattern_new(arg_str("regexp"), regex_flags);
    struct lines lines = lines_split(edit.before, "\n");
    const char *done = present ? put_line(&lines) : remove_lines(&lines);
    edit.after = lines_join(&lines);
    edit_save(&edit, *done, done);
    const char *backup = mb_json_get_string(task.result, "backup_file");
    put_str(task.result, "backup", backup ? backup : "");
    json_object_del(task.result, "backup_file");
    edit_report_diffs(&edit);
}

const struct native_module lineinfile_module = {
    .name = "lineinfile",
    .summary = "Add, replace or remove a line of a file",
    .source_crc = 0x60d3f68a,
    .options = options,
    .shared_options = attrs_options,
    .exclusive = "insertbefore insertafter, regexp search_string, backrefs search_string",
    .run = run,
};
