#include "base/text.h"
#include "native/attrs.h"
#include "native/path.h"
#include "native/replace.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define TIME_FORMAT "%Y%m%d%H%M.%S"
#define PEEK_SIZE 8192

static const struct native_option options[] = {
    {.name = "path", .type = OPTION_PATH, .aliases = "dest name", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent directory file hard link touch"},
    {.name = "src", .type = OPTION_PATH},
    {.name = "recurse", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "follow", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "modification_time", .type = OPTION_STR},
    {.name = "modification_time_format", .type = OPTION_STR, .fallback = TIME_FORMAT},
    {.name = "access_time", .type = OPTION_STR},
    {.name = "access_time_format", .type = OPTION_STR, .fallback = TIME_FORMAT},
    {.name = "_original_basename", .type = OPTION_STR},
    {.name = "_diff_peek", .type = OPTION_BOOL},
    {0},
};

static struct timespec wanted_times[2]; /* access, then modification, as utimensat() takes them */
static json_t *diff;                    /* NULL if none is reported */

static bool is_state(const char *path, const char *state)
{
    return mb_streq(attrs_state(path), state);
}

static _Noreturn void refuse(const char *path, const char *message)
{
    put_str(task.result, "path", path);
    module_fail("%s", message);
}

/* musl's strptime() reads a week or a day of the year, and then drops it. */
static void check_time_format(const char *option, const char *format)
{
    for (const char *at = format; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr("jGUVW", at[1]))
            module_fail("the native file module does not implement '%.2s' in %s_format", at,
                        option);
}

static struct timespec parse_time(const char *option, const char *fallback)
{
    const char *text = arg_str(option) ? arg_str(option) : fallback;
    const char *format = arg_str(pool_format("%s_format", option));
    struct tm parts = {.tm_mday = 1, .tm_isdst = -1};

    if (mb_streq(text, "preserve") || mb_streq(text, "now"))
        return (struct timespec){.tv_nsec = mb_streq(text, "now") ? UTIME_NOW : UTIME_OMIT};
    check_time_format(option, format);
    const char *end = strptime(text, format, &parts);
    int month = parts.tm_mon;
    time_t seconds = mktime(&parts);
    /* mktime() turns 30 February into a day in March. */
    if (!end || *end || parts.tm_mon != month)
        module_fail("%s '%s' is not a time in the format '%s'", option, text, format);
    return (struct timespec){.tv_sec = seconds};
}

static bool time_changes(const char *key, struct timespec current, struct timespec wanted,
                         json_t *changes)
{
    if (wanted.tv_nsec == UTIME_OMIT ||
        (wanted.tv_nsec == current.tv_nsec && wanted.tv_sec == current.tv_sec))
        return false;
    if (wanted.tv_nsec == UTIME_NOW)
        clock_gettime(CLOCK_REALTIME, &wanted);
    attrs_note(changes, key, json_real(path_seconds(current)), json_real(path_seconds(wanted)));
    module_changed(true);
    return true;
}

/* Gives `path` its times, owner, mode and flags. The flags come last: one can forbid the rest. */
static void set_attributes(const char *path, json_t *changes)
{
    struct stat status = path_status(path);
    bool accessed = time_changes("atime", status.st_atim, wanted_times[0], changes);
    bool modified = time_changes("mtime", status.st_mtim, wanted_times[1], changes);

    if ((accessed || modified) && !task.check_mode &&
        utimensat(AT_FDCWD, path, wanted_times, AT_SYMLINK_NOFOLLOW) < 0)
        module_fail_errno("Error while updating modification or access time of %s", path);
    attrs_apply(path, arg_value("mode"), changes);
}

static const char *followed(const char *path)
{
    return arg_bool("follow") && path_is_link(path) ? path_real(path) : path;
}

/* Starts the result for taking `path` to `state`, and names it under `key`. */
static void begin(const char *key, const char *path, const char *state)
{
    const char *current = attrs_state(path);

    json_object_del(task.result, "path");
    put_str(task.result, key, path);
    module_changed(false);
    if (task.diff || task.ansible_minor < 19)
        diff = object_at(task.result, "diff");
    attrs_note(diff, "path", mb_json_string(path), mb_json_string(path));
    if (!mb_streq(current, state))
        attrs_note(diff, "state", mb_json_string(current), mb_json_string(state));
}

static void list_entry(const struct path_walk *walk, const char *path, bool enters)
{
    (void)enters;
    append(array_at(walk->context, mb_is_dir(path) ? "directories" : "files"),
           mb_json_string(path));
}

/* Removing "link/" or "dir/.." would empty a directory, and then fail to remove the name. */
static void check_removable(const char *path)
{
    char *name = pool_format("%s", path);

    for (size_t len = strlen(name); len && name[len - 1] == '/';)
        name[--len] = '\0';
    if (mb_one_of(mb_basename(name), (const char *[]){"", ".", "..", NULL}) || path_is_link(name))
        module_fail("refusing to remove %s: name the directory or the link itself", path);
}

static void make_absent(const char *path)
{
    struct mb_error err;

    if (is_state(path, "directory"))
        check_removable(path);
    put_str(task.result, "state", "absent");
    module_changed(false);
    if (is_state(path, "absent"))
        return;
    begin("path", path, "absent");
    if (diff && is_state(path, "directory")) {
        json_t *content = object_at(object_at(diff, "before"), "path_content");
        array_at(content, "directories");
        array_at(content, "files");
        path_walk(&(struct path_walk){.visit = list_entry, .context = content}, path);
    }
    if (module_may_change() && mb_remove_tree(path, &err) < 0)
        module_fail("%s", err.message);
}

static void keep_file(const char *path)
{
    const char *state = attrs_state(path = followed(path));

    if (!mb_streq(state, "file") && !mb_streq(state, "hard")) {
        put_str(task.result, "state", state);
        refuse(path, pool_format("file (%s) is %s, cannot continue", path, state));
    }
    begin("path", path, "file");
    set_attributes(path, diff);
}

static void set_up_new_directory(const char *path)
{
    set_attributes(path, diff);
}

static void set_entry_attributes(const struct path_walk *walk, const char *path, bool enters)
{
    (void)enters;
    if (walk->follow && path_is_link(path)) {
        attrs_apply_owner(path, NULL);
        if (path_exists(path))
            set_attributes(path_real(path), NULL);
    } else {
        set_attributes(path, NULL);
    }
}

static void make_directory(const char *path)
{
    const char *state = attrs_state(path = followed(path));
    bool absent = mb_streq(state, "absent");

    if (!absent && !mb_streq(state, "directory"))
        refuse(path, pool_format("%s already exists as a %s", path, state));
    if (!*path)
        module_fail("the path is empty");
    begin("path", path, "directory");
    if (absent) {
        if (module_may_change())
            path_make_dirs(path, set_up_new_directory);
        return;
    }
    set_attributes(path, diff);
    if (arg_bool("recurse"))
        path_walk(&(struct path_walk){.visit = set_entry_attributes, .follow = arg_bool("follow")},
                  path);
}

/* A new file that could not be given its owner or mode must not pass for one that was. */
static void take_back_new_file(void)
{
    if (json_object_get(task.result, "failed"))
        unlink(mb_json_get_string(task.result, "dest"));
    attrs_report();
}

static void touch(const char *path)
{
    begin("dest", path, "touch");
    if (is_state(path, "absent")) {
        if (!module_may_change()) {
            json_object_del(task.result, "diff");
            return;
        }
        mb_auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0)
            module_fail_errno("Error, could not touch target %s", path);
        task.before_report = take_back_new_file;
    }
    set_attributes(followed(path), diff);
}

/* Sets the attributes of a link that is in place, or in check mode of what stands there. */
static void set_link_attributes(const char *path)
{
    if (task.check_mode && !path_exists(path))
        return;
    if (arg_bool("follow") && !path_exists(path))
        module_warn("%s points at nothing, so its attributes were not set; follow=false sets "
                    "those of the link itself",
                    path);
    else
        set_attributes(followed(path), diff);
}

static void check_convertible(const char *path, const char *source)
{
    const char *state = attrs_state(path), *target = path_join(path_parent(path), source);

    if (!arg_bool("force") && !path_exists(target)) {
        put_str(task.result, "src", source);
        refuse(
            path,
            pool_format("src file does not exist, use %s if you really want to create the link: %s",
                        task.ansible_minor < 19 ? "\"force=yes\"" : "'force=yes'",
                        strchr(path, '/') ? target : source));
    }
    if (!arg_bool("force") && !mb_streq(state, "absent") && !mb_streq(state, "link"))
        refuse(path, pool_format("refusing to convert from %s to symlink for %s", state, path));
    if (mb_streq(state, "directory") && *path_list(path))
        refuse(path, pool_format("the directory %s is not empty, refusing to convert it", path));
}

static void make_symbolic_link(const char *path)
{
    const char *source = arg_str("src"), *current = path_read_link(path);

    if (source)
        check_convertible(path, source);
    else if (!current)
        module_fail("src is required for creating new symlinks");
    else if (arg_bool("follow") && path_exists(path))
        source = current;
    begin("dest", path, "link");
    put_str(task.result, "src", source);
    if (source && !mb_streq(source, current)) {
        if (current)
            attrs_note(diff, "src", mb_json_string(current), mb_json_string(source));
        if (module_may_change())
            replace_with_link(path, source, false);
    }
    set_link_attributes(path);
}

static _Noreturn void refuse_hard_link(const char *path, const char *message)
{
    json_object_del(task.result, "path");
    put_str(task.result, "dest", path);
    put_str(task.result, "src", arg_str("src"));
    module_fail("%s", message);
}

static void make_hard_link(const char *path)
{
    const char *source = arg_str("src") ? followed(arg_str("src")) : NULL;
    const char *state = attrs_state(path);
    struct stat wanted, current;

    if (!source && !mb_streq(state, "hard"))
        module_fail("src is required for creating new hardlinks");
    if (source && (!path_exists(source) || lstat(source, &wanted) < 0))
        refuse_hard_link(path, "src does not exist");
    bool linked = !source || (lstat(path, &current) == 0 && path_same_file(&current, &wanted));
    if (!linked && !arg_bool("force") && !mb_streq(state, "absent") && !mb_streq(state, "link"))
        refuse_hard_link(path,
                         pool_format("Cannot link, %s exists at destination",
                                     mb_streq(state, "hard") ? "different hard link" : state));
    begin("dest", path, "hard");
    put_str(task.result, "src", arg_str("src"));
    if (!linked && mb_streq(state, "link"))
        attrs_note(diff, "src", mb_json_string(path_read_link(path)), mb_json_string(source));
    if (!linked && module_may_change())
        replace_with_link(path, source, true);
    set_link_attributes(path);
}

/* What Ansible's copy action asks before it shows a diff. */
static void peek(const char *path)
{
    mb_auto_fd int fd = mb_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char head[PEEK_SIZE];
    ssize_t got = fd < 0 ? 0 : read(fd, head, sizeof head);

    module_changed(false);
    put_bool(task.result, "appears_binary", got > 0 && memchr(head, '\0', (size_t)got));
}

/* Unless it is to be replaced or removed, a directory stands for the file of that name in it. */
static const char *wanted_path(const char *state)
{
    const char *path = arg_str("path"), *name = arg_str("_original_basename");

    if (!name && arg_str("src"))
        name = mb_basename(arg_str("src"));
    if (name && *name && mb_is_dir(path) && !mb_streq(state, "link") && !mb_streq(state, "absent"))
        return path_join(path, name);
    return path;
}

static void run(void)
{
    static const struct {
        const char *state;
        void (*reach)(const char *path);
    } goals[] = {
        {"absent", make_absent},  {"directory", make_directory}, {"file", keep_file},
        {"hard", make_hard_link}, {"link", make_symbolic_link},  {"touch", touch},
    };
    const char *state = arg_str("state"), *path = wanted_path(state);

    task.before_report = attrs_report;
    put_str(task.result, "path", path);
    if (!state && mb_streq(state = attrs_state(path), "absent"))
        state = arg_bool("recurse") ? "directory" : "file";
    if (arg_bool("recurse") && !mb_streq(state, "directory"))
        module_fail("recurse option requires state to be 'directory'");
    if (arg_filled("src") && !mb_streq(state, "link") && !mb_streq(state, "hard"))
        module_fail("src option requires state to be 'link' or 'hard'");
    if (arg_value("_diff_peek")) {
        peek(path);
        return;
    }
    if (!mb_streq(state, "absent")) {
        const char *fallback = mb_streq(state, "touch") ? "now" : "preserve";
        wanted_times[0] = parse_time("access_time", fallback);
        wanted_times[1] = parse_time("modification_time", fallback);
        attrs_check();
    }
    for (size_t i = 0; i < MB_COUNT(goals); i++)
        if (mb_streq(state, goals[i].state))
            goals[i].reach(path);
}

const struct native_module file_module = {
    .name = "file",
    .summary = "Create or remove files, directories and links, and set their attributes",
    .source_crc = 0x88a05ff5,
    .options = options,
    .shared_options = attrs_options,
    .run = run,
};
