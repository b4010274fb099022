/* Accounts by editing /etc/passwd, shadow, group and gshadow, as shadow's tools would leave them.
 */
#include "native/full/passwd.h"

#include "native/path.h"
#include "native/probe.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define FIRST_SYSTEM_ID 100
#define FIRST_ID 1000
#define LAST_ID 60000
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.$"

struct table {
    const char *path;
    size_t width;
    struct lines lines;
    bool changed;
};

/* In the order of writing, so that a user appears only when all that it refers to is there. */
static struct table tables[] = {
    {.path = "/etc/gshadow", .width = GROUP_FIELDS},
    {.path = "/etc/group", .width = GROUP_FIELDS},
    {.path = "/etc/shadow", .width = SHADOW_FIELDS},
    {.path = "/etc/passwd", .width = ACCOUNT_FIELDS},
};
static struct table *const gshadow = &tables[0], *const groups = &tables[1];
static struct table *const shadow = &tables[2], *const users = &tables[3];

/* Takes the lock of lckpwdf(3), which is held until the module ends. */
static void open_tables(void)
{
    int lock = open("/etc/.pwd.lock", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (lock < 0 || fcntl(lock, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) < 0)
        module_fail_errno("cannot lock /etc/passwd");
    for (size_t i = 0; i < MB_COUNT(tables); i++)
        tables[i].lines = lines_split(text_read(tables[i].path), "\n");
}

static void save_tables(void)
{
    for (size_t i = 0; i < MB_COUNT(tables); i++)
        if (tables[i].changed && (path_exists(tables[i].path) || &tables[i] == groups))
            text_write(tables[i].path, lines_join(&tables[i].lines), false);
}

static const char **row_at(const struct table *table, size_t index)
{
    return passwd_split(table->lines.at[index].data);
}

/* The index of the first row with `value` in that field; past the end if there is none. */
static size_t index_of(const struct table *table, size_t field, const char *value)
{
    size_t index = 0, mark = pool_mark();

    for (; index < table->lines.count && !mb_streq(row_at(table, index)[field], value); index++)
        pool_release(mark);
    return index;
}

static bool has(const struct table *table, size_t field, const char *value)
{
    return index_of(table, field, value) < table->lines.count;
}

static const char **row_named(const struct table *table, const char *name)
{
    if (!has(table, ACCOUNT_NAME, name))
        module_fail("%s is not in %s", name, table->path);
    return row_at(table, index_of(table, ACCOUNT_NAME, name));
}

/* Replaces the row of the same name, or adds it. */
static void store(struct table *table, const char *const *row)
{
    size_t index = index_of(table, ACCOUNT_NAME, row[ACCOUNT_NAME]);
    const char *line = row[0];

    for (size_t i = 1; i < table->width; i++)
        line = pool_format("%s:%s", line, row[i]);
    if (index < table->lines.count)
        lines_set(&table->lines, index, text_of(line));
    else
        lines_append(&table->lines, line);
    table->changed = true;
}

static void drop(struct table *table, const char *name)
{
    if (has(table, ACCOUNT_NAME, name)) {
        lines_remove(&table->lines, index_of(table, ACCOUNT_NAME, name), 1);
        table->changed = true;
    }
}

static void set(const char **row, size_t field, const char *value)
{
    if (value)
        row[field] = value;
}

/* System ids count down from the top of their range, and others up from the highest in use. */
static const char *free_id(const struct table *table, bool system)
{
    json_int_t id = system ? FIRST_ID - 1 : FIRST_ID;

    for (size_t i = 0; i < table->lines.count && !system; i++) {
        json_int_t used = probe_number(row_at(table, i)[ACCOUNT_ID]);
        id = used >= id && used < LAST_ID ? used + 1 : id;
    }
    for (; id >= FIRST_SYSTEM_ID; id--)
        if (!has(table, ACCOUNT_ID, pool_format("%lld", (long long)id)))
            return pool_format("%lld", (long long)id);
    module_fail("%s has no free id", table->path);
}

static const char *choose_id(const struct table *table, const struct account_change *change)
{
    uint64_t id;

    if (!change->id)
        return free_id(table, change->system);
    if (!mb_parse_unsigned(change->id, UINT32_MAX - 1, &id))
        module_fail("invalid id '%s'", change->id);
    if (!change->non_unique && has(table, ACCOUNT_ID, change->id))
        module_fail("the id %s is already in %s, and non_unique is not set", change->id,
                    table->path);
    return change->id;
}

static void check_name(const char *name)
{
    if (name[strspn(name, NAME_BYTES)] || !name[strspn(name, ".0123456789")])
        module_fail("invalid name '%s'", name);
}

static void store_group(const char *name, const char *id)
{
    store(groups, WORDS(name, "x", id, ""));
    store(gshadow, WORDS(name, "!", "", ""));
}

/* Makes the user a member of exactly the groups that are `wanted`. */
static void set_memberships(struct table *table, const char *name, const char *wanted)
{
    for (size_t i = 0; i < table->lines.count; i++) {
        const char **row = row_at(table, i);
        bool joins = passwd_lists(wanted, row[ACCOUNT_NAME]);
        struct command members = {0};
        if (joins == passwd_lists(row[GROUP_MEMBERS], name))
            continue;
        for (char **member = pool_split(row[GROUP_MEMBERS], ","); *member; member++)
            command_flag(&members, *member, !mb_streq(*member, name));
        command_add(&members, WORDS(joins ? name : NULL));
        row[GROUP_MEMBERS] = words_join((char *const *)members.argv, ",");
        store(table, row);
    }
}

static const char *today(void)
{
    return pool_format("%ld", (long)(time(NULL) / SECONDS_PER_DAY));
}

/* A host without /etc/shadow keeps the password in the user's own row, and has no ages. */
static void store_secrets(const char **user, const struct account_change *change)
{
    bool shadowed = path_exists(shadow->path),
         ages = change->expiry || change->min_days || change->max_days;
    const char **row =
        !shadowed ? user
        : has(shadow, ACCOUNT_NAME, user[0])
            ? row_named(shadow, user[0])
            : passwd_split(pool_format("%s:!::%s", user[0], change->system ? "" : "0:99999:7"));

    if (!change->password && !change->lock && !change->unlock && !ages)
        return;
    set(row, SHADOW_PASSWORD, change->password);
    if (change->lock)
        set(row, SHADOW_PASSWORD, pool_format("!%s", row[SHADOW_PASSWORD]));
    /* Unlocking must not leave an account that needs no password. */
    if (change->unlock && row[SHADOW_PASSWORD][1])
        row[SHADOW_PASSWORD]++;
    if (!shadowed && ages)
        module_fail("an account's expiry and ages need /etc/shadow, which this host lacks");
    if (!shadowed)
        return;
    set(user, SHADOW_PASSWORD, change->password ? "x" : NULL);
    set(row, SHADOW_LAST_CHANGE, change->password ? today() : NULL);
    set(row, SHADOW_MIN_DAYS, change->min_days);
    set(row, SHADOW_MAX_DAYS, change->max_days);
    set(row, SHADOW_EXPIRY, change->expiry);
    store(shadow, row);
}

static void store_user(const char **user, const struct account_change *change)
{
    if (change->group)
        user[ACCOUNT_GROUP_ID] = row_named(groups, change->group)[ACCOUNT_ID];
    set(user, ACCOUNT_GECOS, change->comment);
    set(user, ACCOUNT_HOME, change->home);
    set(user, ACCOUNT_SHELL, change->shell);
    store_secrets(user, change);
    store(users, user);
    if (change->groups) {
        set_memberships(groups, user[ACCOUNT_NAME], change->groups);
        set_memberships(gshadow, user[ACCOUNT_NAME], change->groups);
    }
    save_tables();
}

static void add_user(const char *name, const struct account_change *change)
{
    open_tables();
    struct account_change whole = *change;
    const char *id = choose_id(users, change);

    check_name(name);
    if (!change->group && !has(groups, ACCOUNT_NAME, name))
        store_group(name, has(groups, ACCOUNT_ID, id) ? free_id(groups, change->system) : id);
    whole.group = change->group ? change->group : name;
    whole.password = change->password ? change->password : "!";
    store_user(passwd_split(pool_format("%s:x:%s:::/home/%s:/bin/sh", name, id, name)), &whole);
    if (change->create_home)
        passwd_make_home(name, change);
}

/* What in a home had the user's old ids gets the new. */
struct id_change {
    const char *const *before, *const *after;
};

static void change_ids(const struct path_walk *walk, const char *path, bool enters)
{
    const struct id_change *user = walk->context;
    struct stat status = path_status(path);
    json_int_t uid = status.st_uid, gid = status.st_gid;

    (void)enters;
    if (uid == probe_number(user->before[ACCOUNT_ID]))
        uid = probe_number(user->after[ACCOUNT_ID]);
    if (gid == probe_number(user->before[ACCOUNT_GROUP_ID]))
        gid = probe_number(user->after[ACCOUNT_GROUP_ID]);
    if ((uid != status.st_uid || gid != status.st_gid) && lchown(path, (uid_t)uid, (gid_t)gid) < 0)
        module_fail_errno("chown failed on %s", path);
}

/* A service's home is often / or /var, which is not its own to move, chown or remove. */
static bool is_own_home(const char *path, const char *const *user)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid != 0 &&
           status.st_uid == probe_number(user[ACCOUNT_ID]);
}

static void change_user(const char *name, const struct account_change *change)
{
    open_tables();
    const char **before = row_named(users, name), **user = row_named(users, name);
    bool moves = change->home && change->move_home && is_own_home(before[ACCOUNT_HOME], before);
    struct path_walk walk = {.visit = change_ids, .context = &(struct id_change){before, user}};

    if (moves && path_exists(change->home))
        module_fail("cannot move the home of %s: %s exists", name, change->home);
    set(user, ACCOUNT_ID, change->id ? choose_id(users, change) : NULL);
    store_user(user, change);
    if (moves)
        tool_check(tool_run(WORDS("mv", "--", before[ACCOUNT_HOME], change->home)));
    if ((change->id || change->group) && is_own_home(user[ACCOUNT_HOME], before)) {
        path_walk(&walk, user[ACCOUNT_HOME]);
        change_ids(&walk, user[ACCOUNT_HOME], false);
    }
}

static void remove_user(const char *name, bool with_home, bool by_force)
{
    open_tables();
    const char **user = row_named(users, name);
    const char **own = has(groups, ACCOUNT_NAME, name) ? row_named(groups, name) : NULL;
    struct mb_error err;

    (void)by_force;
    drop(users, name);
    drop(shadow, name);
    set_memberships(groups, name, "");
    set_memberships(gshadow, name, "");
    if (own && mb_streq(own[ACCOUNT_ID], user[ACCOUNT_GROUP_ID]) &&
        !*row_named(groups, name)[GROUP_MEMBERS] &&
        !has(users, ACCOUNT_GROUP_ID, own[ACCOUNT_ID])) {
        drop(groups, name);
        drop(gshadow, name);
    }
    save_tables();
    if (with_home && is_own_home(user[ACCOUNT_HOME], user) &&
        !has(users, ACCOUNT_HOME, user[ACCOUNT_HOME]) &&
        mb_remove_tree(user[ACCOUNT_HOME], &err) < 0)
        module_fail("%s", err.message);
}

static void add_group(const char *name, const struct account_change *change)
{
    open_tables();
    check_name(name);
    store_group(name, choose_id(groups, change));
    save_tables();
}

static void change_group(const char *name, const struct account_change *change)
{
    open_tables();
    const char **group = row_named(groups, name), *old_id = group[ACCOUNT_ID];

    group[ACCOUNT_ID] = choose_id(groups, change);
    store(groups, group);
    for (size_t i = 0; i < users->lines.count; i++) {
        const char **user = row_at(users, i);
        if (mb_streq(user[ACCOUNT_GROUP_ID], old_id)) {
            user[ACCOUNT_GROUP_ID] = group[ACCOUNT_ID];
            store(users, user);
        }
    }
    save_tables();
}

static void remove_group(const char *name)
{
    open_tables();
    size_t user = index_of(users, ACCOUNT_GROUP_ID, row_named(groups, name)[ACCOUNT_ID]);

    if (user < users->lines.count)
        module_fail("cannot remove the primary group of user '%s'",
                    row_at(users, user)[ACCOUNT_NAME]);
    drop(groups, name);
    drop(gshadow, name);
    save_tables();
}

const struct account_editor editor_of_files = {add_user,  change_user,  remove_user,
                                               add_group, change_group, remove_group};
