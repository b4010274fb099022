#include "native/full/passwd.h"
#include "native/full/scratch.h"
#include "native/path.h"
#include "native/probe.h"

#include <sys/utsname.h>

#define LATEST_EXPIRY 253402300799.0 /* the end of the year 9999 */
#define DES_HASH_LENGTH 13

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .aliases = "user", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = "absent present", .fallback = "present"},
    {.name = "uid", .type = OPTION_INT},
    {.name = "non_unique", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "system", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "group", .type = OPTION_STR},
    {.name = "groups", .type = OPTION_LIST},
    {.name = "append", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "comment", .type = OPTION_STR},
    {.name = "shell", .type = OPTION_STR},
    {.name = "home", .type = OPTION_PATH},
    {.name = "create_home", .type = OPTION_BOOL, .aliases = "createhome", .fallback = "true"},
    {.name = "move_home", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "skeleton", .type = OPTION_STR},
    {.name = "umask", .type = OPTION_STR},
    {.name = "password", .type = OPTION_STR, .secret = true},
    {.name = "update_password",
     .type = OPTION_STR,
     .choices = "always on_create",
     .fallback = "always"},
    {.name = "password_lock", .type = OPTION_BOOL},
    {.name = "password_expire_min", .type = OPTION_INT},
    {.name = "password_expire_max", .type = OPTION_INT},
    {.name = "expires", .type = OPTION_FLOAT},
    {.name = "remove", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "force", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "generate_ssh_key", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "ssh_key_type", .type = OPTION_STR, .fallback = "rsa"},
    {.name = "ssh_key_bits", .type = OPTION_INT},
    {.name = "ssh_key_file", .type = OPTION_PATH},
    {.name = "ssh_key_comment", .type = OPTION_STR},
    {.name = "ssh_key_passphrase", .type = OPTION_STR, .secret = true, .unimplemented = true},
    {.name = "local", .type = OPTION_BOOL, .unimplemented = true},
    {.name = "seuser", .type = OPTION_STR, .unimplemented = true},
    /* These do nothing on Linux. */
    {.name = "authorization", .type = OPTION_STR},
    {.name = "hidden", .type = OPTION_BOOL},
    {.name = "login_class", .type = OPTION_STR},
    {.name = "profile", .type = OPTION_STR},
    {.name = "role", .type = OPTION_STR},
    {0},
};

static char **existing_group(const char *name_or_id)
{
    uint32_t id;
    char **group = account_named(GROUPS, name_or_id);

    if (!group && account_id(GROUPS, name_or_id, &id))
        group = account_numbered(GROUPS, id);
    if (!group)
        module_fail("Group %s does not exist", name_or_id);
    return group;
}

static const char *with_member(const char *list, const char *name)
{
    return passwd_lists(list, name) ? list : pool_format("%s%s%s", list, *list ? "," : "", name);
}

static const char *groups_of(const char *name)
{
    const char *groups = "";

    for (char **line = probe_lines("/etc/group"); *line; line++) {
        const char **group = passwd_split(*line);
        if (passwd_lists(group[GROUP_MEMBERS], name))
            groups = with_member(groups, group[ACCOUNT_NAME]);
    }
    return groups;
}

/* NULL if the user is in just the groups that the task wants. */
static const char *new_groups(const char *name)
{
    const char *current = groups_of(name), *wanted = arg_bool("append") ? current : "";
    bool differs = false;

    if (!arg_value("groups"))
        return NULL;
    for (char **group = pool_split(words_join(arg_list("groups"), ","), ", "); *group; group++)
        wanted = with_member(wanted, existing_group(*group)[ACCOUNT_NAME]);
    for (char **group = pool_split(pool_format("%s,%s", current, wanted), ","); *group; group++)
        differs |= passwd_lists(current, *group) != passwd_lists(wanted, *group);
    return differs ? wanted : NULL;
}

static const char *wanted_expiry(void)
{
    double seconds = json_number_value(arg_value("expires"));

    if (!arg_value("expires"))
        return NULL;
    if (seconds > LATEST_EXPIRY)
        module_fail("Invalid value for 'expires': it must be in seconds since 1970");
    return seconds < 0 ? "" : pool_format("%ld", (long)(seconds / SECONDS_PER_DAY));
}

static const char *wanted_password(void)
{
    const char *hash = passwd_field("password");

    return hash && arg_bool("password_lock") ? pool_format("!%s", hash + strspn(hash, "!")) : hash;
}

static struct account_change wanted_account(const char *name)
{
    return (struct account_change){
        .id = passwd_field("uid"),
        .group = arg_str("group") ? existing_group(arg_str("group"))[ACCOUNT_NAME] : NULL,
        .groups = new_groups(name),
        .comment = passwd_field("comment"),
        .home = passwd_field("home"),
        .shell = passwd_field("shell"),
        .password = wanted_password(),
        .expiry = wanted_expiry(),
        .min_days = passwd_field("password_expire_min"),
        .max_days = passwd_field("password_expire_max"),
        .system = arg_bool("system"),
        .non_unique = arg_bool("non_unique"),
        .create_home = arg_bool("create_home"),
        .move_home = arg_bool("move_home"),
        .skeleton = arg_str("skeleton"),
        .umask = arg_str("umask"),
    };
}

/* Drops the wanted value if it is the current one. Returns whether it is left. */
static bool differs(const char **wanted, const char *current)
{
    if (mb_streq(*wanted, current))
        *wanted = NULL;
    return *wanted;
}

/* A hash counts as the same whether or not it is locked, but no password is never a locked one. */
static bool password_differs(struct account_change *change, const char *current)
{
    const char *hash = change->password;

    if (hash && (arg_is("update_password", "on_create") ||
                 (*current && mb_streq(hash + strspn(hash, "!"), current + strspn(current, "!"))) ||
                 mb_streq(hash, current)))
        change->password = NULL;
    if (change->password)
        return true;
    change->lock = arg_bool("password_lock") && *current != '!';
    change->unlock = json_is_false(arg_value("password_lock")) && *current == '!';
    return change->lock || change->unlock;
}

static void modify(const char *name, char *const *user)
{
    struct account_change change = wanted_account(name);
    const char **shadow = passwd_shadow(name);
    bool due = change.groups;

    if (change.group && mb_streq(existing_group(change.group)[ACCOUNT_ID], user[ACCOUNT_GROUP_ID]))
        change.group = NULL;
    due |= change.group != NULL;
    due |= differs(&change.id, user[ACCOUNT_ID]);
    due |= differs(&change.comment, user[ACCOUNT_GECOS]);
    due |= differs(&change.home, user[ACCOUNT_HOME]);
    due |= differs(&change.shell, user[ACCOUNT_SHELL]);
    due |= differs(&change.expiry, shadow[SHADOW_EXPIRY]);
    due |= differs(&change.min_days, *shadow[SHADOW_MIN_DAYS] ? shadow[SHADOW_MIN_DAYS] : "-1");
    due |= differs(&change.max_days, *shadow[SHADOW_MAX_DAYS] ? shadow[SHADOW_MAX_DAYS] : "-1");
    due |= password_differs(&change, shadow[SHADOW_PASSWORD]);
    if (due && module_may_change())
        account_editor()->change_user(name, &change);
    if (change.create_home && !path_exists(change.home ? change.home : user[ACCOUNT_HOME]) &&
        module_may_change())
        passwd_make_home(name, &change);
    put_bool(task.result, "append", arg_bool("append"));
    put_bool(task.result, "move_home", change.move_home);
}

static void create(const char *name)
{
    struct account_change change = wanted_account(name);

    account_editor()->add_user(name, &change);
    put_bool(task.result, "system", change.system);
    put_bool(task.result, "create_home", change.create_home);
}

static void make_key(char *const *user, const char *path)
{
    struct command keygen = command_of(WORDS("ssh-keygen", "-q", "-N", "", "-t",
                                             arg_str("ssh_key_type"), "-f", scratch_path("key")));
    struct utsname host;

    if (uname(&host) < 0)
        module_fail_errno("cannot tell the host's name");
    command_option(&keygen, "-b",
                   arg_int("ssh_key_bits") > 0 ? passwd_field("ssh_key_bits") : NULL);
    command_option(&keygen, "-C",
                   arg_str("ssh_key_comment")
                       ? arg_str("ssh_key_comment")
                       : pool_format("ansible-generated on %s", host.nodename));
    tool_check(command_run(&keygen));
    if (mkdir(path_parent(path), 0700) == 0)
        passwd_chown(path_parent(path), user);
    passwd_write_for(user, pool_format("%s.pub", path), text_read(scratch_path("key.pub")), 0644);
    passwd_write_for(user, path, text_read(scratch_path("key")), 0600);
}

static void ensure_key(char *const *user)
{
    const char *file = arg_str("ssh_key_file") ? arg_str("ssh_key_file")
                                               : pool_format(".ssh/id_%s", arg_str("ssh_key_type"));
    const char *path = path_join(user[ACCOUNT_HOME], file);

    passwd_check_links(path, user);
    passwd_check_links(pool_format("%s.pub", path), user);
    if (path_exists(path) && !arg_bool("force"))
        module_warn("%s exists, so no key was generated; force=true replaces it", path);
    else if (module_may_change())
        make_key(user, path);
    put_str(task.result, "ssh_key_file", path);
    put_str(task.result, "ssh_public_key", probe_file("%s.pub", path));
    const char *fingerprint = child_output(WORDS("ssh-keygen", "-l", "-f", path));
    put_str(task.result, "ssh_fingerprint", fingerprint ? text_strip(fingerprint) : NULL);
}

static void report_user(char *const *user)
{
    put_int(task.result, "uid", probe_number(user[ACCOUNT_ID]));
    put_int(task.result, "group", probe_number(user[ACCOUNT_GROUP_ID]));
    put_str(task.result, "comment", user[ACCOUNT_GECOS]);
    put_str(task.result, "home", user[ACCOUNT_HOME]);
    put_str(task.result, "shell", user[ACCOUNT_SHELL]);
    if (arg_value("groups"))
        put_str(task.result, "groups", words_join(arg_list("groups"), ","));
    if (arg_str("password"))
        put_str(task.result, "password", "NOT_LOGGING_PASSWORD");
    if (arg_bool("generate_ssh_key"))
        ensure_key(user);
}

static void warn_of_mistakes(void)
{
    const char *hash = arg_filled("password");

    if (hash && !strchr("$*!", *hash) && strlen(hash) != DES_HASH_LENGTH)
        module_warn("The input password appears not to have been hashed. The 'password' argument "
                    "must be encrypted for this module to work properly.");
    if (arg_bool("append") && !arg_value("groups"))
        module_warn(
            "'append' is set, but no 'groups' are specified. Use 'groups' for appending new "
            "groups.");
}

static void run(void)
{
    const char *name = tool_operand(passwd_field("name"));
    char **user = account_named(USERS, name);
    bool present = arg_is("state", "present");

    task.before_report = tool_trim_failure;
    warn_of_mistakes();
    module_changed(false);
    if (present != (user != NULL) && !module_may_change())
        return;
    put_str(task.result, "name", name);
    if (present && user) {
        modify(name, user);
    } else if (present) {
        create(name);
    } else if (user) {
        account_editor()->remove_user(name, arg_bool("remove"), arg_bool("force"));
        put_bool(task.result, "force", arg_bool("force"));
        put_bool(task.result, "remove", arg_bool("remove"));
    }
    put_str(task.result, "state", arg_str("state"));
    if (present && (user = account_named(USERS, name)))
        report_user(user);
}

const struct native_module user_module = {
    .name = "user",
    .summary = "Add, change or remove a user",
    .source_crc = 0xb416dac2,
    .options = options,
    .run = run,
};
