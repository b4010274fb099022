#include "native/full/init.h"

#include "native/path.h"
#include "native/wildcard.h"

static const char *script_of(const char *name)
{
    return pool_format("/etc/init.d/%s", name);
}

static bool has_script(const char *name)
{
    return mb_is_file(script_of(name));
}

static struct child run_detached(const char *const *words)
{
    struct command command = command_of(words);

    command.detached = true;
    if (arg_filled("arguments"))
        command_add_list(&command, child_split(arg_str("arguments")));
    return command_run(&command);
}

static struct child script_control(const char *name, const char *action)
{
    return run_detached(WORDS(script_of(name), action));
}

/* Whether `dir` links to the service for a start ('S') or a stop ('K'). */
static bool is_linked(const char *dir, char kind, const char *name)
{
    for (char **link = path_list(dir); *link; link++)
        if (**link == kind && strlen(*link) > 3 && mb_streq(*link + 3, name))
            return true;
    return false;
}

static bool is_linked_in_level(const char *level, char kind, const char *name)
{
    return is_linked(pool_format("/etc/rc%s.d", level), kind, name) ||
           is_linked(pool_format("/etc/rc.d/rc%s.d", level), kind, name);
}

static bool is_linked_anywhere(char kind, const char *name)
{
    for (char **level = pool_split("0 1 2 3 4 5 6 S", " "); *level; level++)
        if (is_linked_in_level(*level, kind, name))
            return true;
    return false;
}

/* service(8) gives the script a clean environment. */
static struct child sysv_control(const char *name, const char *action)
{
    return child_find_tool("service") ? run_detached(WORDS("service", name, action))
                                      : script_control(name, action);
}

/* Some scripts succeed whatever the status, and tell it in one line. */
static bool sysv_is_running(const char *name)
{
    struct child status = sysv_control(name, "status");
    char *said = mb_trim(status.out.data), *own_name = strstr(said, name);

    if (status.rc != 0 || strchr(said, '\n'))
        return status.rc == 0;
    if (own_name)
        memset(own_name, ' ', strlen(name));
    return !strcasestr(said, "stop") && !strcasestr(said, "not running") &&
           !strcasestr(said, "is dead");
}

static bool sysv_is_enabled(const char *name)
{
    char **levels = arg_list("runlevels");
    size_t linked = 0, count = 0;

    for (; levels[count]; count++)
        linked += is_linked_in_level(levels[count], 'S', name);
    /* A service that is enabled in some of the levels is not yet as either task wants it. */
    return !count ? is_linked_anywhere('S', name) : arg_bool("enabled") ? linked == count : linked;
}

static struct child sysv_enable(const char *name, bool enabled)
{
    char **levels = arg_list("runlevels");

    if (!child_find_tool("update-rc.d") && child_find_tool("chkconfig")) {
        struct command command = command_of(WORDS("chkconfig"));
        command_option(&command, "--level", *levels ? words_join(levels, "") : NULL);
        command_add(&command, WORDS(name, enabled ? "on" : "off"));
        return command_run(&command);
    }
    if (enabled && !is_linked_anywhere('K', name) && !is_linked_anywhere('S', name))
        tool_check(tool_run(WORDS("update-rc.d", name, "defaults")));
    struct command command = command_of(WORDS("update-rc.d", name, enabled ? "enable" : "disable"));
    command_add_list(&command, levels);
    return command_run(&command);
}

const struct init_system init_sysv = {has_script, sysv_is_running, sysv_is_enabled, sysv_control,
                                      sysv_enable};

static bool procd_is_running(const char *name)
{
    return tool_run(WORDS(script_of(name), "running")).rc == 0;
}

static bool procd_is_enabled(const char *name)
{
    return tool_run(WORDS(script_of(name), "enabled")).rc == 0;
}

/* The exit status of enable means nothing: a script with no STOP fails it, and is enabled. */
static struct child procd_enable(const char *name, bool enabled)
{
    struct child child = tool_run(WORDS(script_of(name), enabled ? "enable" : "disable"));

    child.rc = procd_is_enabled(name) != enabled;
    return child;
}

const struct init_system init_procd = {has_script, procd_is_running, procd_is_enabled,
                                       script_control, procd_enable};

static bool openrc_is_running(const char *name)
{
    return strstr(tool_run(WORDS("rc-service", name, "status")).out.data, "started");
}

static bool openrc_is_enabled(const char *name)
{
    for (char **line = pool_split(tool_run(WORDS("rc-update", "show")).out.data, "\n"); *line;
         line++) {
        char **words = pool_split(*line, " \t|");
        if (mb_streq(words[0], name))
            return words_have(words + 1, arg_str("runlevel"));
    }
    return false;
}

/* OpenRC starts no service that it holds to have crashed. */
static struct child openrc_control(const char *name, const char *action)
{
    if (mb_streq(action, "start") &&
        strstr(tool_run(WORDS("rc-service", name, "status")).err.data, "crashed"))
        tool_run(WORDS("rc-service", name, "zap"));
    return run_detached(WORDS("rc-service", name, action));
}

static struct child openrc_enable(const char *name, bool enabled)
{
    return tool_run(WORDS("rc-update", enabled ? "add" : "delete", name, arg_str("runlevel")));
}

const struct init_system init_openrc = {has_script, openrc_is_running, openrc_is_enabled,
                                        openrc_control, openrc_enable};

static bool systemd_has(const char *name, const char *property)
{
    return words_have(pool_split(tool_run(WORDS("systemctl", "show", name)).out.data, "\n"),
                      property);
}

static bool systemd_knows(const char *name)
{
    return has_script(name) || !systemd_has(name, "LoadState=not-found");
}

static bool systemd_is_running(const char *name)
{
    return systemd_has(name, "ActiveState=active");
}

static bool systemd_is_enabled(const char *name)
{
    return tool_run(WORDS("systemctl", "is-enabled", name)).rc == 0;
}

static struct child systemd_control(const char *name, const char *action)
{
    return tool_run(WORDS("systemctl", action, name));
}

static struct child systemd_enable(const char *name, bool enabled)
{
    return systemd_control(name, enabled ? "enable" : "disable");
}

const struct init_system init_systemd = {systemd_knows, systemd_is_running, systemd_is_enabled,
                                         systemd_control, systemd_enable};

const struct init_system *init_for(const char *name)
{
    if (path_exists("/run/systemd/system") && child_find_tool("systemctl"))
        return &init_systemd;
    if (child_find_tool("rc-service") && child_find_tool("rc-update"))
        return &init_openrc;
    const char *script = has_script(name) ? text_read(script_of(name)).data : "";
    return wildcard_matches("#!*/etc/rc.common*", pool_copy(script, strcspn(script, "\n")))
               ? &init_procd
               : &init_sysv;
}
