/* The host's half of copy. Unless remote_src is set, `src` is an upload, and is used up. */
#include "base/text.h"
#include "native/attrs.h"
#include "native/digest.h"
#include "native/path.h"
#include "native/replace.h"

#include <errno.h>
#include <unistd.h>

static const struct native_option options[] = {
    {.name = "src", .type = OPTION_PATH},
    {.name = "content", .type = OPTION_STR, .binary = true},
    {.name = "dest", .type = OPTION_PATH, .required = true},
    {.name = "remote_src", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "backup", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "validate", .type = OPTION_STR},
    {.name = "checksum", .type = OPTION_STR},
    {.name = "directory_mode", .type = OPTION_RAW},
    {.name = "follow", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "local_follow", .type = OPTION_BOOL},
    {.name = "_original_basename", .type = OPTION_STR},
    {0},
};

static void finish_report(void)
{
    if (arg_value("content"))
        put_str(task.params, "content", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER");
    attrs_report();
}

static struct digest_pair source_digests(void)
{
    const char *content = json_string_value(arg_value("content"));
    size_t len = json_string_length(arg_value("content"));

    if (arg_value("content"))
        return (struct digest_pair){digest_bytes("sha1", content, len),
                                    digest_bytes("md5", content, len)};
    return mb_is_file(arg_str("src")) ? digest_file_both(arg_str("src")) : (struct digest_pair){0};
}

static bool has_checksum(const char *path, const char *checksum)
{
    return mb_is_file(path) && !path_is_link(path) && access(path, R_OK) == 0 &&
           mb_streq(digest_file("sha1", path), checksum);
}

static void check_source(const char *source)
{
    struct stat status;

    if (stat(source, &status) < 0)
        module_fail("Source %s not found", source);
    if (access(source, R_OK) < 0)
        module_fail("Source %s not readable", source);
    if (!S_ISREG(status.st_mode) && !(S_ISDIR(status.st_mode) && arg_bool("remote_src")))
        module_fail("Source %s is not a regular file, or a directory with remote_src", source);
    if (mb_streq(arg_str("mode"), "preserve"))
        put_int(task.params, "mode", status.st_mode & MODE_BITS);
}

/* Refuses all that can be seen to be wrong before anything changes. Returns the source's digests,
 * which are NULL for a directory. */
static struct digest_pair check_request(void)
{
    const char *expected = arg_str("checksum");

    if (arg_str("src"))
        check_source(arg_str("src"));
    else if (!arg_value("content"))
        module_fail("src (or content) is required");
    replace_check_validate();
    attrs_check();
    attrs_mode(arg_value("directory_mode"), 0);
    struct digest_pair digests = source_digests();
    if (expected && *expected && !mb_streq(digests.sha1, expected)) {
        put_str(task.result, "checksum", digests.sha1);
        put_str(task.result, "expected_checksum", expected);
        module_fail("Copied file does not match the expected checksum. Transfer failed.");
    }
    return digests;
}

static void settle_new_directory(const char *path)
{
    attrs_apply_owner(path, NULL);
    attrs_apply_mode(path, arg_value("directory_mode"), NULL);
}

static const char *followed(const char *dest)
{
    return arg_bool("follow") && path_is_link(dest) && path_exists(dest) ? path_real(dest) : dest;
}

/* A `dest` that is a directory, or ends in a slash, stands for the source's name within it. */
static const char *find_destination(bool *made_parents)
{
    const char *dest = arg_str("dest"), *name = arg_str("_original_basename");
    bool is_folder = mb_ends_with(dest, "/");

    if (!strchr(dest, '/'))
        dest = path_as_operand(dest);
    if (!is_folder && !mb_is_dir(dest))
        return followed(dest);
    if (!arg_str("src"))
        module_fail("content needs a dest that is not a directory: %s", dest);
    dest = path_join(dest, name && *name ? name : mb_basename(arg_str("src")));
    if (is_folder && !path_exists(path_parent(dest))) {
        if (task.check_mode) {
            module_changed(true);
            put_str(task.result, "src", arg_str("src"));
            put_str(task.result, "msg",
                    pool_format("dest directory %s would be created", path_parent(dest)));
            module_exit();
        }
        path_make_dirs(path_parent(dest), settle_new_directory);
        *made_parents = true;
    }
    return followed(dest);
}

/* A device or a directory that became a file would be a surprise that nobody asked for. */
static void check_replaceable(const char *dest)
{
    if (path_exists(dest) && !path_is_link(dest) && !mb_is_file(dest))
        module_fail("Destination %s exists and is not a regular file: remove it first", dest);
}

static void copy_file(const char *dest, const char *checksum)
{
    check_replaceable(dest);
    if (has_checksum(dest, checksum))
        return;
    module_changed(true);
    if (task.check_mode)
        module_exit();
    replace_file(dest, &(struct replacement){
                           .source = arg_str("src"),
                           .content = arg_value("content"),
                           .consume = arg_str("src") && !arg_bool("remote_src"),
                           .mode = arg_value("mode"),
                           .validate = arg_filled("validate"),
                           .backup = arg_bool("backup"),
                       });
}

struct tree {
    const char *source, *dest;
    json_t *locked; /* new directories that get their mode only once they are filled */
};

static void copy_directory(const struct tree *tree, const char *source, const char *dest)
{
    if (mb_is_dir(dest))
        return;
    module_changed(true);
    mode_t mode = path_status(path_join(source, "")).st_mode & MODE_BITS;
    if (task.check_mode)
        return;
    if (mkdir(dest, 0700) < 0 || path_set_mode(dest, mode | S_IRWXU) < 0)
        module_fail_errno("cannot create the directory %s", dest);
    if ((mode & S_IRWXU) != S_IRWXU) {
        json_t *entry = json_object();
        put_str(entry, "path", dest);
        put_int(entry, "mode", mode);
        append(tree->locked, entry);
    }
}

static void lock_directories(const json_t *locked)
{
    for (size_t i = json_array_size(locked); i-- > 0;) {
        const json_t *entry = json_array_get(locked, i);
        attrs_apply_mode(mb_json_get_string(entry, "path"), json_object_get(entry, "mode"), NULL);
    }
}

static void copy_entry(const struct path_walk *walk, const char *source, bool enters)
{
    const struct tree *tree = walk->context;
    const char *name = source + strlen(tree->source), *dest = path_join(tree->dest, name);
    const char *target = walk->follow && mb_is_file(source) ? NULL : path_read_link(source);

    if (enters) {
        copy_directory(tree, source, dest);
        return;
    }
    if (!target && !mb_is_file(source))
        module_fail("%s is not a regular file, a directory or a link", source);
    check_replaceable(dest);
    if (target ? mb_streq(target, path_read_link(dest))
               : mb_is_file(dest) && has_checksum(dest, digest_file("sha1", source)))
        return;
    module_changed(true);
    if (task.check_mode)
        return;
    if (target) {
        replace_with_link(dest, target, false);
    } else {
        json_auto_t *mode = json_integer(path_status(path_real(source)).st_mode & MODE_BITS);
        replace_file(dest, &(struct replacement){.source = source, .mode = mode});
    }
}

static void own_entry(const struct path_walk *walk, const char *path, bool enters)
{
    (void)walk;
    (void)enters;
    attrs_apply_owner(path, NULL);
}

static void copy_tree(const char *dest)
{
    const char *source = arg_str("src");
    json_auto_t *locked = json_array();
    struct tree tree = {.source = path_join(source, ""), .dest = dest, .locked = locked};
    bool names_parent = !mb_ends_with(source, "/") && !mb_is_dir(arg_str("dest"));

    if (arg_filled("validate"))
        module_fail("validate is for one file, and %s is a directory", source);
    if (path_exists(dest) && !mb_is_dir(dest))
        module_fail("Destination %s is a file, and the source is a directory", dest);
    if (names_parent)
        tree.dest = path_join(dest, mb_basename(source));
    const char *within = mb_after(path_real(tree.dest), path_join(path_real(source), ""));
    if (within && *within)
        module_fail("cannot copy the directory %s into itself, at %s", source, tree.dest);
    if (names_parent && !task.check_mode)
        path_make_dirs(dest, settle_new_directory);
    copy_directory(&tree, source, tree.dest);
    path_walk(&(struct path_walk){.visit = copy_entry,
                                  .context = &tree,
                                  .follow = arg_bool("local_follow")},
              tree.source);
    lock_directories(locked);
    if (mb_is_dir(dest) && (arg_str("owner") || arg_str("group")))
        path_walk(&(struct path_walk){.visit = own_entry}, dest);
}

static void check_parent(const char *dest)
{
    const char *parent = path_parent(dest);

    if (path_exists(parent))
        return;
    module_fail("Destination directory %s %s", parent,
                errno == EACCES ? "is not accessible" : "does not exist");
}

static void run(void)
{
    bool made_parents = false;

    task.before_report = finish_report;
    struct digest_pair digests = check_request();
    const char *dest = find_destination(&made_parents);
    check_parent(dest);
    module_changed(made_parents);
    put_str(task.result, "dest", dest);
    put_str(task.result, "src", arg_str("src"));
    if (!arg_bool("force") && !made_parents && path_exists(dest)) {
        put_str(task.result, "msg", "file already exists");
        return;
    }
    put_str(task.result, "checksum", digests.sha1);
    put_str(task.result, "md5sum", digests.md5);
    if (digests.sha1)
        copy_file(dest, digests.sha1);
    else
        copy_tree(dest);
    if (path_exists(dest))
        attrs_apply(dest, arg_value("mode"), NULL);
}

const struct native_module copy_module = {
    .name = "copy",
    .summary = "Put a file in place atomically, or copy files and trees on the host",
    .source_crc = 0xedfe8b97,
    .options = options,
    .shared_options = attrs_options,
    .exclusive = "src content",
    .run = run,
};
