#include "native/full/tool.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_LIST, .aliases = "pkg", .required = true},
    {.name = "state",
     .type = OPTION_STR,
     .choices = "present installed absent removed",
     .fallback = "present"},
    {.name = "force",
     .type = OPTION_STR,
     .choices = "depends maintainer reinstall overwrite downgrade space postinstall remove "
                "checksum removal-of-dependent-packages"},
    {.name = "update_cache", .type = OPTION_BOOL, .fallback = "false"},
    {.name = "executable", .type = OPTION_PATH, .fallback = "opkg"},
    {0},
};

/* `package` is NAME or NAME=VERSION, and opkg lists "NAME - VERSION". */
static bool is_installed(const char *package)
{
    size_t len = strcspn(package, "=");
    const char *name = pool_copy(package, len);
    struct child listed = tool_run(WORDS(arg_str("executable"), "list-installed", name));
    char **words = pool_split(listed.out.data, " \n");

    return mb_streq(words[0], name) && words[1] &&
           (!package[len] || mb_streq(words[2], package + len + 1));
}

static void change(const char *package, bool installs)
{
    const char *verb = installs ? "install" : "remove";
    struct command command = command_of(WORDS(arg_str("executable"), verb));

    if (arg_str("force"))
        command_add(&command, WORDS(pool_format("--force-%s", arg_str("force"))));
    command_add(&command, WORDS(installs ? package : pool_copy(package, strcspn(package, "="))));
    struct child child = command_run(&command);
    if (is_installed(package) == installs)
        return;
    tool_report(&child);
    module_fail("failed to %s %s", verb, package);
}

static void run(void)
{
    bool installs = arg_is("state", "present") || arg_is("state", "installed");
    bool again = installs && arg_is("force", "reinstall");
    size_t count = 0;

    task.before_report = tool_trim_failure;
    for (char **package = arg_list("name"); *package; package++)
        tool_operand(*package);
    if (arg_bool("update_cache") && !task.check_mode)
        tool_check(tool_run(WORDS(arg_str("executable"), "update")));
    module_changed(false);
    for (char **package = arg_list("name"); *package; package++) {
        if (is_installed(*package) == installs && !again)
            continue;
        if (module_may_change())
            change(*package, installs);
        count++;
    }
    put_str(task.result, "msg",
            count ? pool_format("%s %zu package(s)", installs ? "installed" : "removed", count)
                  : pool_format("package(s) already %s", installs ? "present" : "absent"));
}

const struct native_module opkg_module = {
    .name = "opkg",
    .collection = "community.general",
    .summary = "Install or remove packages with OpenWrt's opkg",
    .options = options,
    .run = run,
};
