#include "native/attrs.h"

#include "native/accounts.h"
#include "native/child.h"
#include "native/path.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#define KEEP_ID UINT32_MAX

const struct native_option attrs_options[] = {
    {.name = "mode", .type = OPTION_RAW},
    {.name = "owner", .type = OPTION_STR},
    {.name = "group", .type = OPTION_STR},
    {.name = "attributes", .type = OPTION_STR, .aliases = "attr"},
    {.name = "unsafe_writes", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "seuser", .type = OPTION_STR, .unimplemented = true},
    {.name = "serole", .type = OPTION_STR, .unimplemented = true},
    {.name = "setype", .type = OPTION_STR, .unimplemented = true},
    {.name = "selevel", .type = OPTION_STR, .unimplemented = true},
    {0},
};

/* Looked up once, however many files there are. */
static uint32_t wanted_id(enum account_database database)
{
    static uint32_t ids[] = {[USERS] = KEEP_ID, [GROUPS] = KEEP_ID};
    const char *name = arg_str(database == USERS ? "owner" : "group");

    /* To a module without these options, "group" means something else. */
    if (task.module->shared_options != attrs_options)
        return KEEP_ID;
    if (name && ids[database] == KEEP_ID && !account_id(database, name, &ids[database]))
        module_fail(database == USERS ? "chown failed: failed to look up user %s"
                                      : "chgrp failed: failed to look up group %s",
                    name);
    return ids[database];
}

mode_t attrs_umask(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return mask;
}

mode_t attrs_mode(const json_t *spec, mode_t current)
{
    if (spec && !mode_apply(spec, attrs_umask(), &current)) {
        struct mb_buf text = {0};
        mb_buf_add_str(&text, "bad symbolic permission for mode: ");
        mb_json_add_str(&text, spec);
        put_str(task.result, "details", pool_string(&text));
        module_fail("mode must be in octal or symbolic form");
    }
    return current & MODE_BITS;
}

static void check_account(enum account_database database, const char *name)
{
    uint32_t id;

    if (!task.check_mode)
        wanted_id(database);
    else if (name && !account_id(database, name, &id))
        module_warn("there is no %s %s: an earlier task must create it in a real run",
                    database == USERS ? "user" : "group", name);
}

void attrs_check(void)
{
    attrs_mode(arg_value("mode"), 0);
    if (arg_str("attributes") && !(child_find_tool("chattr") && child_find_tool("lsattr")))
        module_fail("the option 'attributes' needs chattr and lsattr, which this host lacks");
    check_account(USERS, arg_str("owner"));
    check_account(GROUPS, arg_str("group"));
}

void attrs_note(json_t *diff, const char *key, json_t *before, json_t *after)
{
    if (diff) {
        put(object_at(diff, "before"), key, before);
        put(object_at(diff, "after"), key, after);
    } else {
        json_decref(before);
        json_decref(after);
    }
}

static bool must_change(json_t *diff, const char *key, json_t *before, json_t *after)
{
    attrs_note(diff, key, before, after);
    return module_may_change();
}

void attrs_apply_owner(const char *path, json_t *diff)
{
    uint32_t uid = wanted_id(USERS), gid = wanted_id(GROUPS);
    struct stat status = path_status(path);

    if (uid != KEEP_ID && uid != status.st_uid &&
        must_change(diff, "owner", json_integer(status.st_uid), json_integer(uid)) &&
        lchown(path, uid, KEEP_ID) < 0)
        module_fail_errno("chown failed on %s", path);
    if (gid != KEEP_ID && gid != status.st_gid &&
        must_change(diff, "group", json_integer(status.st_gid), json_integer(gid)) &&
        lchown(path, KEEP_ID, gid) < 0)
        module_fail_errno("chgrp failed on %s", path);
}

json_t *attrs_mode_text(mode_t mode)
{
    return mb_json_format("0%03o", (unsigned)(mode & MODE_BITS));
}

void attrs_apply_mode(const char *path, const json_t *mode, json_t *diff)
{
    mode_t current = path_status(path).st_mode, wanted = attrs_mode(mode, current);

    /* Linux gives a symbolic link no mode of its own. */
    if (!S_ISLNK(current) && wanted != (current & MODE_BITS) &&
        must_change(diff, "mode", attrs_mode_text(current), attrs_mode_text(wanted)) &&
        path_set_mode(path, wanted) < 0)
        module_fail_errno("chmod failed on %s", path);
}

const char *attrs_read_flags(const char *path, const char **version)
{
    const char *argv[] = {"lsattr", "-vd", path_as_operand(path), NULL};
    char **words = pool_split(child_output(argv), " \n");
    struct mb_buf flags = {0};

    if (!words[0] || !words[1])
        return NULL;
    for (const char *flag = words[1]; *flag; flag++)
        if (*flag != '-')
            mb_buf_add_char(&flags, *flag);
    *version = words[0];
    return pool_string(&flags);
}

static bool flags_differ(const char *current, char operation, const char *flags)
{
    if (operation == '-')
        return strpbrk(current, flags);
    /* The extents flag belongs to the file system, so = need not name it. */
    return flags[strspn(flags, current)] ||
           (operation == '=' && current[strspn(current, pool_format("%se", flags))]);
}

static void apply_flags(const char *path, const char *spec, json_t *diff)
{
    const char *version, *current = attrs_read_flags(path, &version);

    if (!*spec || !strchr("+-=", *spec))
        spec = pool_format("=%s", spec);
    if (!flags_differ(current ? current : "", *spec, spec + 1) ||
        !must_change(diff, "attributes", mb_json_string(current), mb_json_string(spec)))
        return;
    if (*spec == '=' && current && strchr(current, 'e'))
        spec = pool_format("%se", spec);
    struct child chattr = {.argv = (const char *[]){"chattr", spec, path_as_operand(path), NULL},
                           .program = child_find_tool("chattr")};
    child_run(&chattr);
    if (chattr.rc != 0 || chattr.err.len)
        module_fail("chattr failed on %s: %s", path, chattr.err.data);
}

void attrs_apply(const char *path, const json_t *mode, json_t *diff)
{
    attrs_apply_owner(path, diff);
    attrs_apply_mode(path, mode, diff);
    if (arg_str("attributes") && !path_is_link(path))
        apply_flags(path, arg_str("attributes"), diff);
}

const char *attrs_state(const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0) {
        /* What cannot be seen may still be there. */
        if (errno != ENOENT && errno != ENOTDIR)
            module_fail_errno("cannot examine %s", path);
        return "absent";
    }
    return S_ISLNK(status.st_mode)   ? "link"
           : S_ISDIR(status.st_mode) ? "directory"
           : status.st_nlink > 1     ? "hard"
                                     : "file";
}

static const char *name_or_number(enum account_database database, uint32_t id)
{
    char **entry = account_numbered(database, id);

    return entry ? entry[ACCOUNT_NAME] : pool_format("%" PRIu32, id);
}

void attrs_report(void)
{
    const char *path = mb_json_get_string(task.result, "path");
    struct stat status;

    if (json_object_get(task.result, "failed")) {
        json_object_del(task.result, "changed");
        json_object_del(task.result, "diff");
    }
    if (!path)
        path = mb_json_get_string(task.result, "dest");
    if (!path || !path_exists(path) || lstat(path, &status) < 0)
        return;
    put_int(task.result, "uid", status.st_uid);
    put_int(task.result, "gid", status.st_gid);
    put_str(task.result, "owner", name_or_number(USERS, status.st_uid));
    put_str(task.result, "group", name_or_number(GROUPS, status.st_gid));
    put(task.result, "mode", attrs_mode_text(status.st_mode));
    put_str(task.result, "state", attrs_state(path));
    put_int(task.result, "size", status.st_size);
}
