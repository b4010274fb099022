#include "native/full/service.h"

#include <unistd.h>

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .aliases = "service unit"},
    {.name = "state", .type = OPTION_STR, .choices = SERVICE_STATES},
    {.name = "enabled", .type = OPTION_BOOL},
    {.name = "masked", .type = OPTION_BOOL},
    {.name = "force", .type = OPTION_BOOL},
    {.name = "daemon_reload", .type = OPTION_BOOL, .aliases = "daemon-reload", .fallback = "false"},
    {.name = "daemon_reexec", .type = OPTION_BOOL, .aliases = "daemon-reexec", .fallback = "false"},
    {.name = "scope", .type = OPTION_STR, .choices = "system user global", .fallback = "system"},
    {.name = "no_block", .type = OPTION_BOOL, .fallback = "false"},
    {0},
};

static struct child systemctl(const char *verb, const char *unit)
{
    struct command command = command_of(WORDS("systemctl"));

    command_flag(&command, pool_format("--%s", arg_str("scope")), !arg_is("scope", "system"));
    command_flag(&command, "--no-block", arg_bool("no_block"));
    command_flag(&command, "--force", arg_bool("force"));
    command_add(&command, WORDS(verb, unit));
    return command_run(&command);
}

static bool was_ignored(const struct child *child)
{
    return strstr(child->out.data, "ignoring") || strstr(child->err.data, "ignoring");
}

static void change(const char *verb, const char *unit)
{
    if (!module_may_change())
        return;
    struct child child = systemctl(verb, unit);
    if (child.rc != 0)
        module_fail("Unable to %s service %s: %s%s", verb, unit, child.out.data, child.err.data);
}

static void tell_manager(const char *option, const char *verb)
{
    if (!arg_bool(option) || task.check_mode)
        return;
    struct child child = systemctl(verb, NULL);
    if (child.rc != 0)
        module_fail("failure %d during %s: %s", child.rc, verb, child.err.data);
}

/* A command's description, in braces, may run over several lines. */
static void read_properties(json_t *status, const char *text)
{
    for (size_t len; *text; text += len + (text[len] == '\n')) {
        size_t name = strcspn(text, "=\n");
        len = strcspn(text, "\n");
        if (name == len)
            continue;
        const char *close = strstr(text, "}\n");
        if (mb_after(text, "Exec") && text[name + 1] == '{' && close)
            len = (size_t)(close + 1 - text);
        put_str(status, pool_copy(text, name), mb_trim(pool_copy(text + name + 1, len - name - 1)));
    }
}

static const char *property(const char *name)
{
    return mb_json_get_string(json_object_get(task.result, "status"), name);
}

static const char *enablement(const char *unit)
{
    return mb_trim(systemctl("is-enabled", unit).out.data);
}

/* Reports its properties, and returns whether it exists. With no manager running, as in a chroot,
 * there are none, and only the unit's files can tell. */
static bool examine(const char *unit)
{
    struct child shown = systemctl("show", unit);

    if (shown.rc != 0 || was_ignored(&shown)) {
        if (*enablement(unit) && !mb_streq(enablement(unit), "not-found"))
            return true;
        tool_check(shown);
        return init_sysv.knows(unit);
    }
    read_properties(object_at(task.result, "status"), shown.out.data);
    if (!property("LoadState") || mb_streq(property("LoadState"), "not-found"))
        return init_sysv.knows(unit);
    if (property("LoadError") && !mb_streq(property("LoadState"), "masked"))
        module_fail("Error loading unit file '%s': %s", unit, property("LoadError"));
    return true;
}

static bool is_enabled(const char *unit)
{
    struct child asked = systemctl("is-enabled", unit);
    const char *answer = mb_trim(asked.out.data);

    if (asked.rc == 0)
        return !mb_one_of(answer, WORDS("enabled-runtime", "indirect", "alias"));
    return arg_is("scope", "system") && !mb_ends_with(answer, "disabled") &&
           init_sysv.knows(unit) && init_sysv.is_enabled(unit);
}

static void ensure_state(const char *unit)
{
    const char *active = property("ActiveState");
    bool stops = arg_is("state", "stopped");

    put_str(task.result, "state", arg_str("state"));
    if (!active) {
        struct child asked = systemctl("is-active", unit);
        if (!was_ignored(&asked))
            module_fail("Service is in unknown state: %s", asked.err.data);
        module_warn("Target is a chroot or systemd is offline. This can lead to false positives or "
                    "prevent the init system tools from working.");
        return;
    }
    bool running = mb_one_of(active, WORDS("active", "activating", stops ? "deactivating" : NULL));
    const char *action = running || stops ? service_action(running) : "start";
    if (action)
        change(action, unit);
    put_str(task.result, "state", stops ? "stopped" : "started");
}

static void ensure_unit(const char *unit)
{
    bool exists = examine(unit), enabled = arg_bool("enabled");

    if (arg_value("masked") && mb_streq(enablement(unit), "masked") != arg_bool("masked"))
        change(arg_bool("masked") ? "mask" : "unmask", unit);
    if (!exists && (arg_value("enabled") || arg_str("state")))
        module_fail("Could not find the requested service %s: host", unit);
    if (arg_value("enabled")) {
        if (is_enabled(unit) != enabled)
            change(enabled ? "enable" : "disable", unit);
        put_bool(task.result, "enabled", enabled);
    }
    if (arg_str("state"))
        ensure_state(unit);
}

static void run(void)
{
    const char *unit = arg_str("name"), *glob = unit ? strpbrk(tool_operand(unit), "*?[") : NULL;

    task.before_report = tool_trim_failure;
    if (glob)
        module_fail("This module does not currently support using glob patterns, found '%c' in "
                    "service name: %s",
                    *glob, unit);
    /* sudo drops it, and a user's manager cannot be reached without. */
    if (setenv("XDG_RUNTIME_DIR", pool_format("/run/user/%lu", (unsigned long)geteuid()), 0) < 0)
        pool_exhausted();
    module_changed(false);
    put_str(task.result, "name", unit);
    object_at(task.result, "status");
    tell_manager("daemon_reload", "daemon-reload");
    tell_manager("daemon_reexec", "daemon-reexec");
    if (unit && *unit)
        ensure_unit(unit);
}

const struct native_module systemd_module = {
    .name = "systemd",
    .alias = "systemd_service",
    .summary = "Start, stop, enable or mask a systemd unit",
    .source_crc = 0x491894ee,
    .options = options,
    .required_if = "state name, enabled name, masked name",
    .run = run,
};
