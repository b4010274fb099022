#include "native/accounts.h"
#include "native/digest.h"
#include "native/full/pattern.h"
#include "native/path.h"
#include "native/status.h"
#include "native/wildcard.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const struct native_option options[] = {
    {.name = "paths", .type = OPTION_LIST, .aliases = "name path", .required = true},
    {.name = "patterns", .type = OPTION_LIST, .aliases = "pattern"},
    {.name = "excludes", .type = OPTION_LIST, .aliases = "exclude"},
    {.name = "use_regex", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "contains", .type = OPTION_STR},
    {.name = "read_whole_file", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "file_type",
     .type = OPTION_STR,
     .choices = "any directory file link",
     .fallback = "file"},
    {.name = "age", .type = OPTION_STR},
    {.name = "age_stamp", .type = OPTION_STR, .choices = "atime ctime mtime", .fallback = "mtime"},
    {.name = "size", .type = OPTION_STR},
    {.name = "recurse", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "depth", .type = OPTION_INT},
    {.name = "hidden", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "follow", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "get_checksum", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "checksum_algorithm",
     .type = OPTION_STR,
     .aliases = "checksum checksum_algo",
     .choices = DIGEST_ALGORITHMS,
     .fallback = "sha1"},
    {.name = "encoding", .type = OPTION_STR, .unimplemented = true},
    {.name = "exact_mode", .type = OPTION_BOOL, .unimplemented = true},
    {.name = "limit", .type = OPTION_INT, .unimplemented = true},
    {.name = "mode", .type = OPTION_RAW, .unimplemented = true},
    {0},
};

struct names {
    char **globs;
    struct pattern **regexes; /* one for each, with use_regex */
};

struct search {
    struct names patterns, excludes;
    struct pattern *contains;
    double age, size; /* at least that much, or if negative at most */
    json_int_t examined;
};

struct directory {
    const char *path;
    struct stat status;
    json_int_t depth; /* of what is in it */
    const struct directory *parent;
};

static struct names names_of(const char *option)
{
    struct names names = {.globs = arg_list(option)};
    size_t count = json_array_size(arg_value(option));

    if (arg_bool("use_regex"))
        names.regexes = pool_adopt(calloc(count + 1, sizeof(struct pattern *)));
    for (size_t i = 0; names.regexes && i < count; i++)
        names.regexes[i] = pattern_new(names.globs[i], MB_REGEX_AT_START);
    return names;
}

static bool is_among(const struct names *names, const char *name)
{
    for (size_t i = 0; names->globs[i]; i++)
        if (names->regexes ? pattern_search(names->regexes[i], text_of(name))
                           : wildcard_matches(names->globs[i], name))
            return true;
    return false;
}

/* A whole number, and perhaps one of the `units`, each worth its place in `worth`. */
static double quantity(const char *option, const char *units, const double *worth)
{
    const char *text = arg_str(option) ? arg_str(option) : "0", *digits = text + (*text == '-');
    const char *suffix = digits + strspn(digits, "0123456789");
    const char *unit = *suffix ? strchr(units, *suffix | 0x20) : units;

    if (suffix == digits || !unit || strlen(suffix) > 1) {
        put_str(task.result, option, text);
        module_fail("failed to process %s", option);
    }
    return strtod(pool_copy(text, (size_t)(suffix - text)), NULL) * worth[unit - units];
}

static bool is_within(const char *option, double bound, double value)
{
    return !arg_str(option) || (bound >= 0 ? value >= bound : value <= -bound);
}

static bool has_age(const struct search *search, const struct stat *status)
{
    struct timespec now, stamp = arg_is("age_stamp", "atime")   ? status->st_atim
                                 : arg_is("age_stamp", "ctime") ? status->st_ctim
                                                                : status->st_mtim;

    clock_gettime(CLOCK_REALTIME, &now);
    return is_within("age", search->age, path_seconds(now) - path_seconds(stamp));
}

/* Python reads CRLF and CR as LF. Returns the new length. */
static size_t unify_line_breaks(char *text, size_t len)
{
    size_t kept = 0;

    for (size_t i = 0; i < len; i++)
        if (text[i] != '\r' || i + 1 == len || text[i + 1] != '\n')
            text[kept++] = (char)(text[i] == '\r' ? '\n' : text[i]);
    return kept;
}

/* A file that cannot be read holds nothing. */
static bool holds(struct pattern *pattern, const char *path)
{
    FILE *file = fopen(path, "re");
    mb_auto_free char *line = NULL;
    mb_auto_buf struct mb_buf whole = {0};
    bool found = false;
    size_t room = 0;

    if (!file)
        return false;
    for (ssize_t got; !found && (got = getline(&line, &room, file)) > 0;) {
        size_t len = unify_line_breaks(line, (size_t)got);
        if (arg_bool("read_whole_file"))
            mb_buf_add(&whole, line, len);
        else
            found = pattern_search(pattern, (struct text){line, len});
    }
    if (!found && !feof(file))
        module_warn("cannot read all of %s: %s", path, strerror(errno));
    fclose(file);
    return arg_bool("read_whole_file") ? pattern_search(pattern, text_take(&whole)) : found;
}

static bool is_wanted(const struct search *search, const char *path, const struct stat *status)
{
    const char *name = mb_basename(path);
    bool regular = S_ISREG(status->st_mode);
    const char *type = regular                    ? "file"
                       : S_ISDIR(status->st_mode) ? "directory"
                       : S_ISLNK(status->st_mode) ? "link"
                                                  : "other";

    return (arg_is("file_type", "any") || arg_is("file_type", type)) &&
           (*name != '.' || arg_bool("hidden")) &&
           (!search->patterns.globs[0] || is_among(&search->patterns, name)) &&
           !is_among(&search->excludes, name) && has_age(search, status) &&
           (!regular || is_within("size", search->size, (double)status->st_size)) &&
           (!search->contains || !arg_is("file_type", "file") || holds(search->contains, path));
}

/* Most files share an owner, and a lookup may cost a process. */
static json_t *name_of(enum account_database database, uint32_t id)
{
    static json_t *known;
    const char *key = pool_format("%d %lu", (int)database, (unsigned long)id);

    if (!known)
        known = pool_json(json_object());
    if (!json_object_get(known, key)) {
        char **account = account_numbered(database, id);
        put_str(known, key, account ? account[ACCOUNT_NAME] : "");
    }
    return json_incref(json_object_get(known, key));
}

static void report_file(const char *path, const struct stat *status)
{
    json_t *file = json_object();

    append(array_at(task.result, "files"), file);
    put_str(file, "path", path);
    status_describe(file, status);
    put(file, "pw_name", name_of(USERS, status->st_uid));
    put(file, "gr_name", name_of(GROUPS, status->st_gid));
    if (arg_bool("get_checksum") && S_ISREG(status->st_mode))
        put_str(file, "checksum",
                access(path, R_OK) == 0 ? digest_file(arg_str("checksum_algorithm"), path) : NULL);
}

static void skip(const char *path, const char *reason)
{
    put_str(object_at(task.result, "skipped_paths"), path, reason);
    module_warn("Skipped '%s' path due to this access issue: %s\n", path, reason);
}

static bool can_enter(struct directory *dir)
{
    if ((arg_bool("follow") ? stat : lstat)(dir->path, &dir->status) < 0 ||
        !S_ISDIR(dir->status.st_mode))
        return false;
    for (const struct directory *above = dir->parent; above; above = above->parent)
        if (path_same_file(&above->status, &dir->status))
            return false;
    return true;
}

static void consider(const struct search *search, const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        skip(path, strerror(errno));
    else if (is_wanted(search, path, &status))
        report_file(path, &status);
}

static void walk(struct search *search, const struct directory *dir)
{
    mb_auto_strv struct mb_strv names = {0};
    struct mb_error err;

    if (mb_list_dir(dir->path, &names, &err) < 0)
        skip(dir->path, err.message);
    search->examined += (json_int_t)names.count;
    if (arg_int("depth") && dir->depth > arg_int("depth"))
        return;
    size_t mark = pool_mark();
    for (size_t i = 0; i < names.count; i++, pool_release(mark))
        consider(search, path_tidy(path_join(dir->path, names.items[i])));
    for (size_t i = 0; i < names.count && arg_bool("recurse"); i++, pool_release(mark)) {
        struct directory below = {
            .path = path_join(dir->path, names.items[i]), .depth = dir->depth + 1, .parent = dir};
        if (can_enter(&below))
            walk(search, &below);
    }
}

static void run(void)
{
    struct search search = {
        .patterns = names_of("patterns"),
        .excludes = names_of("excludes"),
        .contains =
            pattern_new(arg_str("contains"), arg_bool("read_whole_file") ? 0 : MB_REGEX_AT_START),
        .age = quantity("age", "smhdw", (const double[]){1, 60, 3600, 86400, 604800}),
        .size = quantity("size", "bkmgt", (const double[]){1, 0x1p10, 0x1p20, 0x1p30, 0x1p40}),
    };
    const json_t *files = array_at(task.result, "files");
    const json_t *skipped = object_at(task.result, "skipped_paths");

    for (char **path = arg_list("paths"); *path; path++) {
        struct directory top = {.path = path_expand(*path), .depth = 1};
        if (stat(top.path, &top.status) == 0 && S_ISDIR(top.status.st_mode))
            walk(&search, &top);
        else
            skip(top.path, pool_format("'%s' is not a directory", top.path));
    }
    module_changed(false);
    put_int(task.result, "matched", (json_int_t)json_array_size(files));
    put_int(task.result, "examined", search.examined);
    put_str(task.result, "msg",
            json_object_size(skipped) ? "Not all paths examined, check warnings for details"
                                      : "All paths examined");
}

const struct native_module find_module = {
    .name = "find",
    .summary = "List the files that have a name, age, size or contents",
    .source_crc = 0x1008a6d7,
    .options = options,
    .run = run,
};
