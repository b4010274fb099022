#include "native/full/edit.h"
#include "native/full/pattern.h"

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "dest destfile name", .required = true},
    {.name = "regexp", .type = OPTION_STR, .required = true},
    {.name = "replace", .type = OPTION_STR, .fallback = ""},
    {.name = "after", .type = OPTION_STR},
    {.name = "before", .type = OPTION_STR},
    {.name = "encoding", .type = OPTION_STR, .fallback = "utf-8", .members = edit_encodings},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "validate", .type = OPTION_STR},
    {0},
};

/* The part of `contents` that lies between `after` and `before`. Ends the module if none does. */
static struct text find_section(struct text contents, unsigned flags)
{
    const char *after = arg_filled("after"), *before = arg_filled("before");

    if (!after && !before)
        return contents;
    const char *python = pool_format("%s(?P<subsection>.*%s)%s", after ? after : "",
                                     after && before ? "?" : "", before ? before : "");
    struct pattern *pattern = pattern_new(python, flags | MB_REGEX_DOTALL);
    pattern_search(pattern, contents);
    struct text section = pattern_group(pattern, pattern_group_named(pattern, "subsection"));
    if (section.data)
        return section;
    module_changed(false);
    put_int(task.result, "rc", 0);
    put_str(
        task.result, "msg",
        pool_format("Pattern for before/after params did not match the given file: %s", python));
    module_exit();
}

/* Sets edit->after, and returns the number of matches. */
static size_t substitute(struct edit *edit, struct text section, unsigned flags)
{
    struct pattern *pattern = pattern_new(arg_str("regexp"), flags | MB_REGEX_MULTILINE);
    const char *rest = edit->before.data, *end = rest + edit->before.len;
    struct mb_buf out = {0};
    size_t count = 0;

    /* A faulty replacement is a fault even where nothing matches. */
    pattern_expand(pattern, arg_str("replace"), &out);
    mb_buf_truncate(&out, 0);
    for (bool found = pattern_search(pattern, section); found; count++) {
        mb_buf_add(&out, rest, (size_t)(section.data + pattern->start - rest));
        pattern_expand(pattern, arg_str("replace"), &out);
        rest = section.data + pattern->end;
        found = pattern_search_on(pattern, section);
    }
    mb_buf_add(&out, rest, (size_t)(end - rest));
    edit->after = text_take(&out);
    return count;
}

static void run(void)
{
    struct edit edit = edit_open();

    edit_require(&edit, "Path");
    unsigned flags = pattern_flag_for(edit.before);
    size_t count = substitute(&edit, find_section(edit.before, flags), flags);
    bool changed = !text_equal(edit.before, edit.after);
    edit_save(&edit, changed, changed ? pool_format("%zu replacements made", count) : "");
    put_int(task.result, "rc", 0);
    if (changed)
        text_report_diff(edit.path, edit.before, edit.after);
}

const struct native_module replace_module = {
    .name = "replace",
    .summary = "Replace every match of a regular expression in a file",
    .source_crc = 0x0a520d1f,
    .options = options,
    .shared_options = attrs_options,
    .run = run,
};
