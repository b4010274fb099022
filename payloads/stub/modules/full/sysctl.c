#include "native/full/tool.h"
#include "native/path.h"
#include "native/probe.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .aliases = "key", .required = true},
    {.name = "value", .type = OPTION_STR, .aliases = "val"},
    {.name = "state", .type = OPTION_STR, .choices = "present absent", .fallback = "present"},
    {.name = "reload", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "sysctl_set", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "ignoreerrors", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "sysctl_file", .type = OPTION_PATH, .fallback = "/etc/sysctl.conf"},
    {0},
};

static const char *wanted_value(void)
{
    const char *value = text_strip(arg_str("value") ? arg_str("value") : "");
    bool truth;

    return mb_parse_bool(value, &truth) ? (truth ? "1" : "0") : value;
}

/* Splits a setting in place. NULL for a comment, or for what is no setting. */
static const char *value_in(char **line)
{
    return strchr("#;", **line) ? NULL : probe_pair(line, "=");
}

/* Returns whether the file changes. The first line for the name is kept, and gets the value. Other
 * settings only lose their spaces, as under the real module. */
static bool ensure_lines(struct lines *lines, const char *name, const char *value)
{
    const char *effective = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < lines->count; i++) {
        char *key = mb_trim(pool_format("%s", lines->at[i].data));
        const char *old = value_in(&key);
        bool is_ours = old && mb_streq(key, name), is_first = !effective;
        effective = is_ours ? old : effective;
        if (!is_ours || (value && is_first))
            lines_set(lines, kept++,
                      text_of(old ? pool_format("%s=%s", key, is_ours ? value : old) : key));
    }
    lines->count = kept;
    if (value && !effective)
        lines_append(lines, pool_format("%s=%s", name, value));
    return value ? !mb_streq(effective, value) : effective != NULL;
}

static struct child sysctl(const char *flag, const char *operand)
{
    struct command command = command_of(WORDS("sysctl"));

    command_flag(&command, "-e", arg_bool("ignoreerrors"));
    command_add(&command, WORDS(flag, operand));
    return command_run(&command);
}

/* sysctl succeeds although the kernel has refused a value. */
static bool has_failed(const struct child *child)
{
    return child->rc != 0 || strstr(child->err.data, "Invalid argument") ||
           strstr(child->err.data, "Read-only file system");
}

static bool kernel_has(const char *name, const char *value)
{
    const char *current = tool_run(WORDS("sysctl", "-e", "-n", name)).out.data;

    return mb_streq(words_join(pool_split(current, " \t\n"), " "),
                    words_join(pool_split(value, " \t"), " "));
}

static void set_in_kernel(const char *name, const char *value)
{
    struct child child = sysctl("-w", pool_format("%s=%s", name, value));

    if (has_failed(&child))
        module_fail("setting %s failed: %s%s", name, child.out.data, child.err.data);
}

static void reload(const char *path)
{
    struct child child = sysctl("-p", path_as_operand(path));

    if (has_failed(&child))
        module_fail("Failed to reload sysctl: %s%s", child.out.data, child.err.data);
}

static void run(void)
{
    const char *name = tool_operand(text_strip(arg_str("name"))), *path = arg_str("sysctl_file");
    const char *value = arg_is("state", "present") ? wanted_value() : NULL;

    task.before_report = tool_trim_failure;
    if (!*name || (value && !*value))
        module_fail("%s cannot be blank", *name ? "value" : "name");
    if (strpbrk(name, "=\n") || (value && strchr(value, '\n')))
        module_fail("name and value cannot hold a line break, nor name a \"=\"");
    struct text before = text_read(path);
    struct lines lines = lines_split(before, "\n");
    bool writes = ensure_lines(&lines, name, value);
    bool is_stale =
        value && (arg_bool("reload") || arg_bool("sysctl_set")) && !kernel_has(name, value);
    module_changed(false);
    if (writes)
        text_report_diff(path, before, lines_join(&lines));
    if (!(writes || is_stale) || !module_may_change())
        return;
    if (is_stale && arg_bool("sysctl_set"))
        set_in_kernel(name, value);
    if (writes)
        text_write(path, lines_join(&lines), false);
    if (arg_bool("reload"))
        reload(path);
}

const struct native_module sysctl_module = {
    .name = "sysctl",
    .collection = "ansible.posix",
    .summary = "Set a kernel parameter in a sysctl file, and in the running kernel",
    .options = options,
    .required_if = "state=present value",
    .run = run,
};
