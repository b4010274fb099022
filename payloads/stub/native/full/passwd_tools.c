/* Accounts through shadow's useradd and its kin. */
#include "native/full/passwd.h"

#include "native/path.h"

static void run_on(struct command *command, const char *name)
{
    command_add(command, WORDS(name));
    struct child child = tool_check(command_run(command));
    if (child.out.len)
        put_str(task.result, "stdout", child.out.data);
    if (child.err.len)
        put_str(task.result, "stderr", child.err.data);
}

static struct command with_fields(const char *tool, const struct account_change *change)
{
    struct command command = command_of(WORDS(tool));

    command_option(&command, "-u", change->id);
    command_flag(&command, "-o", change->id && change->non_unique);
    command_option(&command, "-g", change->group);
    command_option(&command, "-G", change->groups);
    command_option(&command, "-c", change->comment);
    command_option(&command, "-d", change->home);
    command_option(&command, "-s", change->shell);
    command_option(&command, "-e", change->expiry);
    return command;
}

/* Anyone on the host can read a command line, so the hash goes by stdin where it can. */
static void set_password(const char *name, const char *hash)
{
    struct command chpasswd = command_of(WORDS("chpasswd", "-e"));

    chpasswd.input = pool_format("%s:%s\n", name, hash);
    tool_check(child_find_tool("chpasswd") ? command_run(&chpasswd)
                                           : tool_run(WORDS("usermod", "-p", hash, name)));
}

static void set_shadow(const char *name, const struct account_change *change)
{
    struct command chage = command_of(WORDS("chage"));

    if (change->password)
        set_password(name, change->password);
    command_option(&chage, "-m", change->min_days);
    command_option(&chage, "-M", change->max_days);
    if (chage.count > 1)
        run_on(&chage, name);
}

static void add_user(const char *name, const struct account_change *change)
{
    struct command useradd = with_fields("useradd", change);

    command_flag(&useradd, "-N", !change->group && account_named(GROUPS, name));
    command_flag(&useradd, "-r", change->system);
    command_add(&useradd, WORDS(change->create_home ? "-m" : "-M"));
    if (change->create_home) {
        command_option(&useradd, "-k", change->skeleton);
        command_option(&useradd, "-K",
                       change->umask ? pool_format("UMASK=%s", change->umask) : NULL);
    }
    if (change->create_home && change->home)
        path_make_dirs(path_parent(path_absolute(change->home)), NULL);
    run_on(&useradd, name);
    set_shadow(name, change);
}

static void change_user(const char *name, const struct account_change *change)
{
    struct command usermod = with_fields("usermod", change);

    command_flag(&usermod, "-m", change->home && change->move_home);
    command_flag(&usermod, "-L", change->lock);
    command_flag(&usermod, "-U", change->unlock);
    if (usermod.count > 1)
        run_on(&usermod, name);
    set_shadow(name, change);
}

static void remove_user(const char *name, bool with_home, bool by_force)
{
    struct command userdel = command_of(WORDS("userdel"));

    command_flag(&userdel, "-f", by_force);
    command_flag(&userdel, "-r", with_home);
    run_on(&userdel, name);
}

static void run_on_group(const char *tool, const char *name, const struct account_change *change)
{
    struct command command = command_of(WORDS(tool));

    command_option(&command, "-g", change->id);
    command_flag(&command, "-o", change->non_unique);
    command_flag(&command, "-r", change->system);
    run_on(&command, name);
}

static void add_group(const char *name, const struct account_change *change)
{
    run_on_group("groupadd", name, change);
}

static void change_group(const char *name, const struct account_change *change)
{
    run_on_group("groupmod", name, change);
}

static void remove_group(const char *name)
{
    run_on_group("groupdel", name, &(struct account_change){0});
}

const struct account_editor editor_of_tools = {add_user,  change_user,  remove_user,
                                               add_group, change_group, remove_group};
