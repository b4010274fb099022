#include "native/full/tool.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_LIST},
    {.name = "state",
     .type = OPTION_STR,
     .choices = "present installed absent removed latest",
     .fallback = "present"},
    {.name = "update_cache", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "upgrade", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "available", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "no_cache", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "repository", .type = OPTION_LIST},
    {.name = "world", .type = OPTION_STR, .fallback = "/etc/apk/world"},
    {0},
};

static struct command apk(const char *const *words)
{
    struct command command = command_of(WORDS("apk"));

    command_flag(&command, "--no-cache", arg_bool("no_cache"));
    for (char **repository = arg_list("repository"); *repository; repository++)
        command_add(&command,
                    WORDS("--repository", *repository, "--repositories-file", "/dev/null"));
    command_add(&command, words);
    return command;
}

static struct child ask(const char *const *words)
{
    struct command command = apk(words);

    return command_run(&command);
}

/* Runs a command that changes packages, and reports them from its "(1/2) Installing NAME". */
static struct child commit(const char *const *verb, const struct command *operands)
{
    struct command command = apk(verb);

    command_flag(&command, "--simulate", task.check_mode);
    if (operands->count)
        command_add(&command, operands->argv);
    struct child child = command_run(&command);
    json_t *packages = array_at(task.result, "packages");
    for (char **line = pool_split(child.out.data, "\n"); *line; line++) {
        char **words = pool_split(strchr(*line, ')'), " ");
        if (**line == '(' && words[0] && words[1] && words[2])
            append(packages, mb_json_string(words[2]));
    }
    tool_report(&child);
    return child;
}

static void report(bool changed, const char *message)
{
    module_changed(changed);
    put_str(task.result, "msg", message);
}

/* One that came only as a dependency is not in the world, and could leave as one. */
static bool is_in_world(const char *name)
{
    for (char **entry = pool_split(text_read(arg_str("world")).data, " \t\n"); *entry; entry++) {
        const char *rest = mb_after(*entry, name);
        if (rest && strchr("@=<>~", *rest))
            return true;
    }
    return false;
}

static bool is_outdated(const char *name)
{
    return strstr(ask(WORDS("version", name)).out.data, " < ");
}

static void install(char *const *names)
{
    struct command wanted = {0};
    bool upgrades = false;

    for (; *names; names++) {
        bool listed = is_in_world(*names);
        bool outdated = listed && arg_is("state", "latest") && is_outdated(*names);
        command_flag(&wanted, *names, !listed || outdated);
        upgrades |= outdated;
    }
    if (!wanted.count) {
        report(false, "package(s) already installed");
        return;
    }
    const char *list = words_join((char *const *)wanted.argv, " ");
    if (commit(WORDS("add", upgrades ? "--upgrade" : NULL), &wanted).rc != 0)
        module_fail("failed to install %s", list);
    report(true, pool_format("installed %s package(s)", list));
}

static bool is_installed(const char *name)
{
    return ask(WORDS("info", "--installed", name)).rc == 0;
}

static void uninstall(char *const *names)
{
    struct command unwanted = {0};

    for (; *names; names++)
        command_flag(&unwanted, *names, is_installed(*names));
    if (!unwanted.count) {
        report(false, "package(s) already removed");
        return;
    }
    const char *list = words_join((char *const *)unwanted.argv, " ");
    bool failed = commit(WORDS("del", "--purge"), &unwanted).rc != 0;
    /* apk succeeds in keeping a package that another needs. */
    for (size_t i = 0; i < unwanted.count && !task.check_mode; i++)
        failed |= is_installed(unwanted.argv[i]);
    if (failed)
        module_fail("failed to remove %s package(s)", list);
    report(true, pool_format("removed %s package(s)", list));
}

static void upgrade(void)
{
    if (commit(WORDS("upgrade", arg_bool("available") ? "--available" : NULL), &(struct command){0})
            .rc)
        module_fail("failed to upgrade packages");
    bool changed = json_array_size(array_at(task.result, "packages"));
    report(changed, changed ? "upgraded packages" : "packages already upgraded");
}

static void update(bool is_all)
{
    struct child child = ask(WORDS("update"));

    if (child.rc != 0 || is_all)
        tool_report(&child);
    if (child.rc != 0)
        module_fail("could not update package db");
    if (is_all)
        report(true, "updated repository indexes");
}

static void run(void)
{
    char **names = arg_list("name");

    task.before_report = tool_trim_failure;
    for (char **name = names; *name; name++)
        tool_operand(*name);
    module_changed(false);
    if (arg_bool("update_cache"))
        update(!*names && !arg_bool("upgrade"));
    if (arg_bool("upgrade"))
        upgrade();
    else if (*names && (arg_is("state", "absent") || arg_is("state", "removed")))
        uninstall(names);
    else if (*names)
        install(names);
}

const struct native_module apk_module = {
    .name = "apk",
    .collection = "community.general",
    .summary = "Install, upgrade or remove packages with Alpine's apk",
    .options = options,
    .exclusive = "name upgrade",
    .required_one_of = "name update_cache upgrade",
    .run = run,
};
