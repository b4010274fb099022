#include "base/text.h"
#include "native/attrs.h"
#include "native/full/http.h"
#include "native/full/unpacking.h"
#include "native/path.h"
#include "native/wildcard.h"

#include <unistd.h>

static const char *tar_options(void)
{
    return "--strip-components --strip 0 1 2 3 4 --strip-components=0 --strip-components=1 "
           "--strip-components=2 --strip-components=3 --strip-components=4 --strip=1 --strip=2 "
           "--no-same-owner";
}

static const struct native_option options[] = {
    {.name = "src", .type = OPTION_PATH, .required = true},
    {.name = "dest", .type = OPTION_PATH, .required = true},
    {.name = "remote_src", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "creates", .type = OPTION_PATH},
    {.name = "list_files", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "keep_newer", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "exclude", .type = OPTION_LIST},
    {.name = "include", .type = OPTION_LIST},
    {.name = "extra_opts", .type = OPTION_LIST, .members = tar_options},
    {.name = "validate_certs", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "io_buffer_size", .type = OPTION_INT, .fallback = "65536"},
    {.name = "copy", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "decrypt", .type = OPTION_BOOL, .fallback = "true"},
    {0},
};

static const char *dest; /* with every link resolved */
static unsigned strip;
static bool no_same_owner;
static json_t *unmatched; /* the members of `include` that no entry has answered yet */
static json_t *top_dirs;  /* the directories directly in `dest` that entries lie below */
static struct mb_buf differences;

static void read_tar_options(void)
{
    for (char **word = arg_list("extra_opts"); *word; word++) {
        const char *digit = strpbrk(*word, "01234");
        if (!pool_has_word(tar_options(), *word))
            module_fail("the stub's unarchive does not implement '%s' in extra_opts", *word);
        no_same_owner |= mb_streq(*word, "--no-same-owner");
        if (digit)
            strip = (unsigned)(*digit - '0');
    }
}

static char *relative(const char *name, unsigned components)
{
    struct mb_buf path = {0};
    struct mb_error err;

    if (mb_entry_path(&path, name, components, &err) < 0)
        module_fail("%s", err.message);
    return pool_string(&path);
}

/* A pattern also takes all that is below what it matches. */
static bool matches(const char *pattern, const char *path, bool anchored)
{
    const char *below = pool_format("%s/*", pattern);

    for (; path; path = anchored || !strchr(path, '/') ? NULL : strchr(path, '/') + 1)
        if (wildcard_matches(pattern, path) || wildcard_matches(below, path))
            return true;
    return false;
}

/* tar excludes a name at any depth, and unzip only from the top. */
static bool is_wanted(const struct mb_entry *entry)
{
    const char *path = relative(entry->name, 0);
    bool included = !json_array_size(arg_value("include"));

    for (char **pattern = arg_list("exclude"); *pattern; pattern++)
        if (matches(relative(*pattern, 0), path, entry->from_zip || mb_after(*pattern, "./")))
            return false;
    for (char **pattern = arg_list("include"); *pattern; pattern++) {
        if (matches(relative(*pattern, 0), path, true)) {
            json_object_del(unmatched, *pattern);
            included = true;
        }
    }
    /* "./" stands for `dest` itself, unless it is among what is stripped. */
    return included && (*relative(entry->name, strip) || (!strip && S_ISDIR(entry->mode)));
}

/* Where `name` goes. Links that are already on the host may lead about within `dest`, but not out.
 */
static const char *locate(const char *name, bool is_dir)
{
    const char *below = relative(name, strip), *path = *below ? path_join(dest, below) : dest;
    const char *real = path_real(is_dir && mb_is_dir(path) ? path : path_parent(path));

    if (!mb_after(path_join(real, ""), path_join(dest, "")))
        module_fail("the entry '%s' would climb out of %s, through a link to %s", name, dest, real);
    return path;
}

static const char *locate_target(const struct mb_entry *entry)
{
    return entry->link && !S_ISLNK(entry->mode) ? locate(entry->link, false) : NULL;
}

static void check(const struct item *item)
{
    const struct mb_entry *entry = &item->entry;

    if (entry->from_zip && json_array_size(arg_value("extra_opts")))
        module_fail("the stub's unarchive implements extra_opts only for tar archives");
    if (!is_wanted(entry))
        return;
    locate(entry->name, S_ISDIR(entry->mode));
    locate_target(entry);
}

static void unpack(const struct item *given)
{
    struct item item = *given;
    struct mb_entry *entry = &item.entry;

    if (!is_wanted(entry))
        return;
    if (no_same_owner) {
        entry->user = entry->group = NULL;
        entry->uid = geteuid();
        entry->gid = getegid();
    }
    const char *path = locate(entry->name, S_ISDIR(entry->mode));
    char *below = relative(entry->name, strip), *slash = strchr(below, '/');
    if (entry_place(&item, path, locate_target(entry)) && task.diff)
        mb_buf_printf(&differences, "%s\n", path);
    if (arg_bool("list_files"))
        append(array_at(task.result, "files"),
               strip ? mb_json_format("%s%s", below, S_ISDIR(entry->mode) ? "/" : "")
                     : mb_json_string(entry->name));
    if (slash)
        put_bool(top_dirs, path_join(dest, pool_copy(below, (size_t)(slash - below))), true);
}

/* Flags such as "immutable" must wait until all is in place. */
static void apply_flags(const struct item *item)
{
    const char *path = is_wanted(&item->entry) ? locate(item->entry.name, false) : NULL;

    if (path && path_exists(path) && !path_is_link(path))
        attrs_apply(path, NULL, NULL);
}

static void check_all(void)
{
    unmatched = json_object();
    for (char **pattern = arg_list("include"); *pattern; pattern++)
        put_bool(unmatched, *pattern, true);
    entry_source_each(check);
    if (json_object_size(unmatched))
        module_fail("%s: Not found in archive", json_object_iter_key(json_object_iter(unmatched)));
}

/* An archive need not list its directories, and the task's options still reach those at the top. */
static void unpack_all(void)
{
    const char *path;
    json_t *unused;

    top_dirs = json_object();
    entry_source_each(unpack);
    entry_place_finish();
    json_object_foreach(top_dirs, path, unused)
        if (mb_is_dir(path) && !path_is_link(path))
            attrs_apply(path, arg_value("mode"), NULL);
    if (arg_str("attributes"))
        entry_source_each(apply_flags);
    if (differences.len)
        put_str(object_at(task.result, "diff"), "prepared", pool_string(&differences));
}

static void run(void)
{
    const char *src = arg_str("src");

    put_str(task.result, "src", src);
    put_str(task.result, "dest", arg_str("dest"));
    module_changed(false);
    task.before_report = attrs_report;
    if (!mb_is_dir(arg_str("dest")))
        module_fail("dest '%s' must be an existing dir", arg_str("dest"));
    dest = path_real(arg_str("dest"));
    attrs_check();
    read_tar_options();
    bool is_url = arg_bool("remote_src") && strstr(src, "://") && !path_exists(src);
    entry_source_open(is_url ? http_download(src, "archive") : src);
    check_all();
    unpack_all();
}

const struct native_module unarchive_module = {
    .name = "unarchive",
    .summary = "Unpack a tar or zip archive",
    .source_crc = 0x9170a1d5,
    .options = options,
    .shared_options = attrs_options,
    .exclusive = "include exclude",
    .run = run,
};
