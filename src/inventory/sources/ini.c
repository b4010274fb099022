/* Inventories in INI form. */
#include "inventory/sources/readers.h"

#include "base/log.h"
#include "base/shell.h"
#include "base/text.h"
#include "config/settings.h"
#include "data/python_literal.h"

#define BLANKS " \t\f\v"

enum section {
    SECTION_HOSTS,
    SECTION_CHILDREN,
    SECTION_VARS,
};

struct reader {
    struct mb_inventory *inventory;
    struct mb_group *group;
    enum section section;
    const char *path;
    size_t line;
    /* Each group that was used and still lacks a section of its own: a list of the line of that
     * use, and then the names of the parents that wait for it. */
    json_t *awaited;
};

/* The name of the first character that looks like a space or like nothing, and is neither; or NULL.
 * They come with text that was pasted from a web page. */
static const char *find_invisible(const char *text)
{
    static const struct {
        const char *bytes, *name;
    } characters[] = {
        {"\xc2\xa0", "a no-break space (U+00A0)"},
        {"\xe2\x80\xaf", "a narrow no-break space (U+202F)"},
        {"\xe2\x80\x8b", "a zero-width space (U+200B)"},
        {"\xe3\x80\x80", "an ideographic space (U+3000)"},
        {MB_BYTE_ORDER_MARK, "a byte order mark (U+FEFF)"},
    };

    for (; *text; text++) {
        for (size_t i = 0; (unsigned char)*text > 0x7f && i < MB_COUNT(characters); i++) {
            if (mb_after(text, characters[i].bytes))
                return characters[i].name;
        }
    }
    return NULL;
}

static int check_visible(const char *what, const char *name, struct mb_error *err)
{
    const char *invisible = find_invisible(name);

    return invisible
               ? mb_fail(err, MB_ERR_INPUT, "%s holds %s; type the line afresh", what, invisible)
               : 0;
}

#define warn(reader, format, ...)                                                                  \
    mb_log((reader)->inventory->log, MB_LOG_WARNING, NULL, "%s:%zu: " format, (reader)->path,      \
           (reader)->line, __VA_ARGS__)

/* A password or a user name is the text that was written, though it may look like a number. */
static json_t *parse_value(const char *key, char *text, bool may_have_comment)
{
    const char *end;
    json_auto_t *value = mb_python_literal(text, &end);

    if (!value)
        return mb_json_string(text);
    if (mb_json_is_string(value))
        return json_incref(value);

    const struct mb_setting_spec *spec = mb_setting_of_variable(key);
    bool is_secret = spec && spec->type == MB_TYPE_SECRET;
    if (!is_secret && (!spec || spec->type > MB_TYPE_PATH || json_is_null(value)))
        return json_incref(value);
    if (may_have_comment && *end && strchr(BLANKS, end[-1]))
        text[end - text] = '\0';
    return mb_json_string(may_have_comment ? mb_python_strip(text) : text);
}

static int read_host_line(struct reader *reader, const char *line, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};

    if (mb_shell_split(line, true, &words, err) < 0)
        return -1;
    if (!words.count)
        return 0;
    const char *entry = words.items[0];
    if (check_visible("the host's name", entry, err) < 0)
        return -1;
    if (mb_streq(entry, "---") || (mb_ends_with(entry, ":") && !mb_is_address(entry)))
        return mb_fail(err, MB_ERR_INPUT, "'%s' is no host; a file is either INI or YAML", entry);
    if (strchr(entry, '='))
        return mb_fail(err, MB_ERR_INPUT,
                       "expected a host before key=value; a group's variables go under [%s:vars]",
                       reader->group->name);
    if (strchr(entry, ','))
        warn(reader,
             "'%.200s' is one host, since a comma separates nothing here; "
             "put each host on a line of its own",
             entry);

    json_auto_t *variables = words.count > 1 ? json_object() : NULL;
    for (size_t i = 1; i < words.count; i++) {
        char *value = words.items[i], *key = strsep(&value, "=");
        if (check_visible("a variable's name", key, err) < 0)
            return -1;
        /* The word is not shown, since it may be part of a password. */
        if (!value || !*key)
            return mb_fail(err, MB_ERR_INPUT, "word %zu is not key=value; %s", i + 1,
                           *key == ';' ? "a comment after a host starts with #"
                                       : "quote a value that has spaces, and put none around =");
        if (strchr(value, '=') && find_invisible(value))
            warn(reader,
                 "%s does not end the value of %s; if another variable follows, put an "
                 "ordinary space before it",
                 find_invisible(value), key);
        if (mb_json_set(variables, key, parse_value(key, value, false)) < 0)
            return mb_fail_memory(err);
    }
    return mb_inventory_add_entry(reader->inventory, reader->group, entry, variables, err);
}

static int read_variable_line(struct reader *reader, char *line, struct mb_error *err)
{
    json_auto_t *variables = json_object();
    char *key = mb_python_strip(strsep(&line, "="));

    if (check_visible("a variable's name", key, err) < 0)
        return -1;
    if (!line || !*key)
        return mb_fail(err, MB_ERR_INPUT, "expected key=value under [%s:vars]",
                       reader->group->name);
    if (mb_json_set(variables, key, parse_value(key, mb_python_strip(line), true)) < 0)
        return mb_fail_memory(err);
    return mb_group_set_variables(reader->group, variables, err);
}

static json_t *await(struct reader *reader, const char *name)
{
    if (!json_object_get(reader->awaited, name))
        mb_json_set(reader->awaited, name, json_pack("[I]", (json_int_t)reader->line));
    return json_object_get(reader->awaited, name);
}

static bool only_comment(const char *rest)
{
    rest += strspn(rest, BLANKS);
    return !*rest || *rest == '#' || *rest == ';';
}

static int read_child_line(struct reader *reader, char *line, struct mb_error *err)
{
    size_t len = strcspn(line, BLANKS ":]");

    if (!only_comment(line + len) && check_visible("the line", line, err) < 0)
        return -1;
    if (!len || !only_comment(line + len))
        return mb_fail(err, MB_ERR_INPUT, "expected one group's name under [%s:children]",
                       reader->group->name);
    line[len] = '\0';
    if (check_visible("the group's name", line, err) < 0)
        return -1;

    mb_auto_free char *name = mb_group_name(reader->inventory, line);
    struct mb_group *child = name ? mb_group_find(reader->inventory, name) : NULL;
    if (child)
        return mb_group_add_child(reader->inventory, reader->group, child, err);
    if (!name ||
        json_array_append_new(await(reader, name), mb_json_string(reader->group->name)) < 0)
        return mb_fail_memory(err);
    return 0;
}

static int join_waiting_parents(struct reader *reader, struct mb_error *err)
{
    const json_t *waiting = json_object_get(reader->awaited, reader->group->name);

    for (size_t i = 1; i < json_array_size(waiting); i++) {
        struct mb_group *parent =
            mb_group_find(reader->inventory, json_string_value(json_array_get(waiting, i)));
        if (mb_group_add_child(reader->inventory, parent, reader->group, err) < 0)
            return -1;
    }
    json_object_del(reader->awaited, reader->group->name);
    return 0;
}

/* `heading` is what stood between the brackets. */
static int read_heading(struct reader *reader, char *heading, struct mb_error *err)
{
    size_t known = reader->inventory->groups.count;

    if (check_visible("the heading", heading, err) < 0)
        return -1;
    const char *name = strsep(&heading, ":");
    if (heading && !mb_streq(heading, "hosts") && !mb_streq(heading, "children") &&
        !mb_streq(heading, "vars"))
        return mb_fail(err, MB_ERR_INPUT, "expected [%s], [%s:children] or [%s:vars]", name, name,
                       name);
    if (strpbrk(name, BLANKS))
        return mb_fail(err, MB_ERR_INPUT, "the group's name '%s' must have no spaces", name);
    if (!(reader->group = mb_group_declare(reader->inventory, name, err)))
        return -1;
    reader->section = mb_streq(heading, "vars")       ? SECTION_VARS
                      : mb_streq(heading, "children") ? SECTION_CHILDREN
                                                      : SECTION_HOSTS;
    if (reader->section != SECTION_VARS)
        return join_waiting_parents(reader, err);
    if (reader->inventory->groups.count > known && !await(reader, reader->group->name))
        return mb_fail_memory(err);
    return 0;
}

static int read_line(struct reader *reader, char *line, struct mb_error *err)
{
    char *close = *line == '[' ? strchr(line, ']') : NULL;

    if (only_comment(line))
        return 0;
    if (close && only_comment(close + 1)) {
        *close = '\0';
        return read_heading(reader, line + 1, err);
    }
    if (*line == '[' && !close)
        return mb_fail(err, MB_ERR_INPUT, "a section's heading must end with ]");
    if (reader->section == SECTION_VARS)
        return read_variable_line(reader, line, err);
    if (reader->section == SECTION_CHILDREN)
        return read_child_line(reader, line, err);
    return read_host_line(reader, line, err);
}

/* Joining files with cat leaves the mark of each at the start of a line. */
static char *next_line(const struct reader *reader, char **text)
{
    char *line = strsep(text, "\n");

    if (mb_after(line, MB_BYTE_ORDER_MARK)) {
        warn(reader, "ignoring %s, which Ansible would take for part of a name",
             find_invisible(line));
        line += strlen(MB_BYTE_ORDER_MARK);
    }
    return mb_python_strip(line);
}

static int check_awaited(const struct reader *reader, const char *path, struct mb_error *err)
{
    void *first = json_object_iter(reader->awaited);

    if (!first)
        return 0;
    const char *name = json_object_iter_key(first);
    return mb_fail(err, MB_ERR_INPUT,
                   "%s:%" JSON_INTEGER_FORMAT ": the group '%s' is not defined; "
                   "correct the name, or add a section [%s]",
                   path, json_integer_value(json_array_get(json_object_iter_value(first), 0)), name,
                   name);
}

int mb_inventory_read_ini(struct mb_inventory *inventory, char *text, const char *path,
                          struct mb_error *err)
{
    json_auto_t *awaited = json_object();
    struct reader reader = {inventory, inventory->ungrouped, .path = path, .awaited = awaited};

    for (reader.line = 1; text; reader.line++)
        if (read_line(&reader, next_line(&reader, &text), err) < 0)
            return mb_fail_within(err, "%s:%zu", path, reader.line);
    return check_awaited(&reader, path, err);
}
