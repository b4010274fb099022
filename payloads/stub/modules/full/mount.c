#include "native/full/tool.h"
#include "native/path.h"
#include "native/probe.h"

#include <errno.h>
#include <unistd.h>

#define SYSTEM_FSTAB "/etc/fstab"

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "name", .required = true},
    {.name = "state",
     .type = OPTION_STR,
     .choices = "absent absent_from_fstab mounted present unmounted remounted ephemeral",
     .required = true},
    {.name = "src", .type = OPTION_PATH},
    {.name = "fstype", .type = OPTION_STR},
    {.name = "opts", .type = OPTION_STR},
    {.name = "dump", .type = OPTION_STR, .fallback = "0"},
    {.name = "passno", .type = OPTION_STR, .fallback = "0"},
    {.name = "boot", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "fstab", .type = OPTION_STR, .fallback = SYSTEM_FSTAB},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {0},
};

/* As fstab and the kernel write a field. */
static const char *escaped(const char *text, const char *special)
{
    struct mb_buf field = {0};

    for (; *text; text++)
        mb_buf_printf(&field, strchr(special, *text) ? "\\%03o" : "%c", *text);
    return pool_string(&field);
}

static const char *fstab_field(const char *text)
{
    return escaped(text, " \t\n\\&");
}

static const char *mount_options(void)
{
    const char *given = arg_filled("opts") ? arg_str("opts") : "defaults";

    if (arg_bool("boot") || arg_is("state", "ephemeral") ||
        words_have(pool_split(given, ","), "noauto"))
        return given;
    return pool_format("%s,noauto", given);
}

/* The entry as the module would write it, if it is for the task's mount; otherwise NULL. Swap
 * areas share the path "none", so those are told apart by their source. */
static const char *own_entry(const char *line)
{
    char **fields = pool_split(pool_copy(line, strcspn(line, "#")), " \t\r\n");
    size_t count = words_count(fields);

    if (count < 4 || count > 6 || !mb_streq(fields[1], fstab_field(arg_str("path"))))
        return NULL;
    if (arg_is("path", "none") && mb_streq(fields[2], "swap") && arg_str("src") &&
        !mb_streq(fields[0], fstab_field(arg_str("src"))))
        return NULL;
    return pool_format("%s%s", words_join(fields, " "),
                       count == 4   ? " 0 0"
                       : count == 5 ? " 0"
                                    : "");
}

static const char *wanted_entry(void)
{
    return pool_format("%s %s %s %s %s %s", fstab_field(arg_str("src")),
                       fstab_field(arg_str("path")), fstab_field(arg_str("fstype")),
                       fstab_field(mount_options()), fstab_field(arg_str("dump")),
                       fstab_field(arg_str("passno")));
}

/* Makes `wanted` the task's entry, or with NULL removes that. Returns whether this is a change. */
static bool ensure_fstab(struct text before, const char *wanted)
{
    struct lines lines = lines_split(before, "\n");
    bool found = false, changed = false;

    for (size_t i = lines.count; i-- > 0;) {
        const char *entry = own_entry(lines.at[i].data);
        found |= entry != NULL;
        if (!entry || mb_streq(entry, wanted))
            continue;
        changed = true;
        lines_remove(&lines, i, 1);
        if (wanted)
            lines_insert(&lines, i, wanted);
    }
    if (wanted && !found)
        lines_append(&lines, wanted);
    else if (!changed)
        return false;
    text_report_diff(arg_str("fstab"), before, lines_join(&lines));
    if (module_may_change()) {
        path_make_dirs(path_parent(arg_str("fstab")), NULL);
        text_write(arg_str("fstab"), lines_join(&lines), arg_bool("backup"));
    }
    return true;
}

/* The source of what is mounted at the path, or NULL. */
static const char *mounted_source(void)
{
    const char *point = escaped(path_real(arg_str("path")), " \t\n\\"), *source = NULL;

    if (!path_exists("/proc/mounts"))
        module_fail("cannot tell what is mounted without /proc");
    for (char **line = probe_lines("/proc/mounts"); *line; line++) {
        char **fields = pool_split(*line, " ");
        if (fields[0] && mb_streq(fields[1], point))
            source = fields[0];
    }
    return source;
}

/* The command spells out the entry, since busybox's mount cannot be told of another fstab. */
static struct child mount(void)
{
    struct command command = command_of(WORDS("mount"));

    if (arg_str("src") && arg_str("fstype"))
        command_add(&command, WORDS("-t", arg_str("fstype"), "-o", mount_options(),
                                    tool_operand(arg_str("src"))));
    else if (!arg_is("fstab", SYSTEM_FSTAB))
        command_option(&command, "-T", arg_str("fstab"));
    command_add(&command, WORDS(path_as_operand(arg_str("path"))));
    return command_run(&command);
}

static struct child unmount(void)
{
    return tool_run(WORDS("umount", path_as_operand(arg_str("path"))));
}

/* Where the file system cannot remount, it is mounted afresh, unless that would lose the options.
 */
static struct child remount(void)
{
    const char *given = arg_filled("opts") ? pool_format("remount,%s", arg_str("opts")) : "remount";
    struct child child = tool_run(WORDS("mount", "-o", given, path_as_operand(arg_str("path"))));

    if (child.rc == 0 || (arg_filled("opts") && !arg_is("state", "mounted")))
        return child;
    child = unmount();
    return child.rc == 0 ? mount() : child;
}

static void check(struct child child, const char *doing)
{
    if (child.rc != 0)
        module_fail("Error %s %s: %s%s", doing, arg_str("path"), child.out.data, child.err.data);
}

static json_t *new_dirs;

static void note_new_dir(const char *dir)
{
    append(new_dirs, mb_json_string(dir));
}

/* An entry that does not mount could stop the next boot, so a failure takes it back. */
static void make_mounted(struct text before, bool persistent)
{
    const char *source = mounted_source();
    bool changed = !persistent || ensure_fstab(before, wanted_entry());

    if (source && !persistent && !mb_streq(source, escaped(arg_str("src"), " \t\n\\")))
        module_fail(
            "Ephemeral mount point is already mounted with a different source than the "
            "specified one. Failing in order to prevent an unwanted unmount or override "
            "operation. Try replacing this command with a \"state: unmounted\" followed by a "
            "\"state: ephemeral\", or use a different destination path.");
    if ((source && !changed) || !module_may_change())
        return;
    new_dirs = pool_json(json_array());
    path_make_dirs(arg_str("path"), note_new_dir);
    struct child child = source ? remount() : mount();
    if (child.rc != 0 && persistent && changed)
        text_write(arg_str("fstab"), before, false);
    for (size_t i = json_array_size(new_dirs); child.rc != 0 && i-- > 0;)
        rmdir(json_string_value(json_array_get(new_dirs, i)));
    check(child, "mounting");
}

static void make_absent(struct text before)
{
    if (!ensure_fstab(before, NULL) || task.check_mode)
        return;
    if (mounted_source())
        check(unmount(), "unmounting");
    if (rmdir(arg_str("path")) < 0 && errno != ENOENT)
        module_fail_errno("Error rmdir %s", arg_str("path"));
}

static void report_mount(void)
{
    for (char **name = pool_split("src fstype dump passno fstab", " "); *name; name++)
        if (arg_str(*name))
            put_str(task.result, *name, arg_str(*name));
    put_str(task.result, "name", arg_str("path"));
    put_str(task.result, "opts", mount_options());
    put_str(task.result, "boot", arg_bool("boot") ? "yes" : "no");
    if (!json_object_get(task.result, "backup_file"))
        put_str(task.result, "backup_file", "");
}

static void run(void)
{
    struct text before = text_read(arg_str("fstab"));

    task.before_report = tool_trim_failure;
    module_changed(false);
    if (arg_is("state", "mounted") || arg_is("state", "ephemeral"))
        make_mounted(before, arg_is("state", "mounted"));
    else if (arg_is("state", "present"))
        ensure_fstab(before, wanted_entry());
    else if (arg_is("state", "absent_from_fstab"))
        ensure_fstab(before, NULL);
    else if (arg_is("state", "absent"))
        make_absent(before);
    else if (arg_is("state", "remounted") && module_may_change())
        check(remount(), "remounting");
    else if (arg_is("state", "unmounted") && mounted_source() && module_may_change())
        check(unmount(), "unmounting");
    report_mount();
}

const struct native_module mount_module = {
    .name = "mount",
    .collection = "ansible.posix",
    .summary = "Mount or unmount a file system, and keep its entry in fstab",
    .options = options,
    .required_if = "state=mounted src fstype, state=present src fstype, state=ephemeral src fstype",
    .run = run,
};
