#include "native/full/edit.h"
#include "native/full/pattern.h"

#define MARK "{mark}"

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "dest destfile name", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent present", .fallback = "present"},
    {.name = "block", .type = OPTION_STR, .aliases = "content", .fallback = ""},
    {.name = "marker", .type = OPTION_STR, .fallback = "# " MARK " ANSIBLE MANAGED BLOCK"},
    {.name = "marker_begin", .type = OPTION_STR, .fallback = "BEGIN"},
    {.name = "marker_end", .type = OPTION_STR, .fallback = "END"},
    {.name = "insertafter", .type = OPTION_STR},
    {.name = "insertbefore", .type = OPTION_STR},
    {.name = "append_newline", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "prepend_newline", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "encoding", .type = OPTION_STR, .fallback = "utf-8", .members = edit_encodings},
    {.name = "create", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "validate", .type = OPTION_STR},
    {0},
};

static const char *marker_line(const char *option)
{
    const char *rest = arg_str("marker");
    struct mb_buf line = {0};

    for (const char *mark; (mark = strstr(rest, MARK)); rest = mark + strlen(MARK))
        mb_buf_printf(&line, "%.*s%s", (int)(mark - rest), rest, arg_str(option));
    mb_buf_printf(&line, "%s\n", rest);
    return pool_string(&line);
}

static size_t find_last(const struct lines *lines, const char *line)
{
    for (size_t i = lines->count; i-- > 0;)
        if (text_equal(lines->at[i], text_of(line)))
            return i;
    return NOWHERE;
}

/* With (?m) the anchor is sought in the whole file, and its first match counts. */
static size_t find_anchor(const struct lines *lines, const char *anchor, bool by_its_end)
{
    struct pattern *pattern = pattern_new(anchor, MB_REGEX_BYTES);
    const char *flags = mb_after(anchor, "(?");
    size_t index = 0;

    if (!flags || !memchr(flags, 'm', strspn(flags, "aiLmsux"))) {
        for (index = lines->count; index-- > 0;)
            if (pattern_search(pattern, lines->at[index]))
                return index;
        return NOWHERE;
    }
    struct text contents = lines_join(lines);
    if (!pattern_search(pattern, contents))
        return NOWHERE;
    for (size_t i = 0; i < (by_its_end ? pattern->end : pattern->start); i++)
        index += contents.data[i] == '\n';
    return index;
}

static size_t find_gap(const struct lines *lines)
{
    const char *after = arg_str("insertafter"), *anchor = after ? after : arg_str("insertbefore");

    if (!anchor || mb_streq(after, "EOF"))
        return lines->count;
    if (arg_is("insertbefore", "BOF"))
        return 0;
    size_t index = find_anchor(lines, anchor, after);
    return index >= lines->count ? lines->count : after ? index + 1 : index;
}

/* Takes out the block that is there, and returns where the new one belongs. */
static size_t clear_place(struct lines *lines)
{
    size_t begin = find_last(lines, marker_line("marker_begin"));
    size_t end = find_last(lines, marker_line("marker_end"));
    size_t first = begin < end ? begin : end, last = begin < end ? end : begin;

    if (last == NOWHERE)
        return find_gap(lines);
    lines_remove(lines, first, last - first + 1);
    return first;
}

static bool needs_blank(const struct lines *lines, size_t neighbour, const char *option)
{
    return arg_bool(option) && neighbour < lines->count &&
           !text_equal(lines->at[neighbour], text_of("\n"));
}

static void insert_block(struct lines *lines, size_t index)
{
    const char *block = arg_str("block");

    if (index && needs_blank(lines, index - 1, "prepend_newline"))
        lines_insert(lines, index++, "");
    if (needs_blank(lines, index, "append_newline"))
        lines_insert(lines, index, "");
    lines_insert(lines, index,
                 pool_format("%s%s%s%s", marker_line("marker_begin"), block,
                             mb_ends_with(block, "\n") ? "" : "\n", marker_line("marker_end")));
}

static void run(void)
{
    bool present = arg_is("state", "present"), has_block = present && arg_filled("block");
    struct edit edit = edit_open();

    edit_require(&edit, "Path");
    if (!present && !edit.existed) {
        module_changed(false);
        put_str(task.result, "msg", pool_format("File %s not present", edit.path));
        return;
    }
    struct lines lines = lines_split(edit.before, "\r\n");
    size_t index = clear_place(&lines);
    if (index)
        lines_set(&lines, index - 1, lines.at[index - 1]);
    if (has_block)
        insert_block(&lines, index);
    edit.after = lines_join(&lines);
    const char *done = !edit.existed                         ? "File created"
                       : text_equal(edit.before, edit.after) ? ""
                       : has_block                           ? "Block inserted"
                                                             : "Block removed";
    edit_save(&edit, *done, done);
    edit_report_diffs(&edit);
}

const struct native_module blockinfile_module = {
    .name = "blockinfile",
    .summary = "Add, replace or remove a marked block of lines in a file",
    .source_crc = 0x572e50d9,
    .options = options,
    .shared_options = attrs_options,
    .exclusive = "insertbefore insertafter",
    .run = run,
};
