#include "native/full/service.h"

#include "native/path.h"

#include <unistd.h>

void service_require(const struct init_system *init, const char *name)
{
    if (!*tool_operand(name) || strchr(name, '/') || !init->knows(name))
        module_fail("Could not find the requested service %s: ", name);
}

/* Whether ps would show `part` in the command line of another process. */
static bool is_in_process_list(const char *part)
{
    for (char **pid = path_list("/proc"); *pid; pid++) {
        mb_auto_buf struct mb_buf line = {0};
        struct mb_error gone;
        long number = strtol(*pid, NULL, 10);
        if (!number || number == getpid() ||
            mb_read_file(pool_format("/proc/%s/cmdline", *pid), MB_MIB, &line, &gone) < 0)
            continue;
        for (size_t i = 0; i < line.len; i++)
            if (!line.data[i])
                line.data[i] = ' ';
        if (strstr(mb_buf_str(&line), part))
            return true;
    }
    return false;
}

bool service_is_running(const struct init_system *init, const char *name)
{
    return arg_filled("pattern") ? is_in_process_list(arg_str("pattern")) : init->is_running(name);
}

const char *service_action(bool running)
{
    if (arg_is("state", "stopped"))
        return running ? "stop" : NULL;
    if (arg_is("state", "restarted"))
        return "restart";
    return !running ? "start" : arg_is("state", "reloaded") ? "reload" : NULL;
}

static struct child checked(struct child child, const char *action, const char *name)
{
    if (child.rc != 0)
        module_fail("Unable to %s service %s: %s", action, name,
                    child.err.len ? child.err.data : child.out.data);
    return child;
}

struct child service_control(const struct init_system *init, const char *name, const char *action)
{
    /* Not every SysV script can restart. Its stop may fail, if it was not running. */
    if (mb_streq(action, "restart") && (init == &init_sysv || arg_int("sleep") > 0)) {
        init->control(name, "stop");
        sleep(arg_int("sleep") > 0 ? (unsigned)arg_int("sleep") : 0);
        action = "start";
    }
    return checked(init->control(name, action), action, name);
}

struct child service_enable(const struct init_system *init, const char *name, bool enabled)
{
    return checked(init->enable(name, enabled), enabled ? "enable" : "disable", name);
}

void service_manage(const struct init_system *init, const char *name)
{
    bool enabled = arg_bool("enabled");

    service_require(init, name);
    module_changed(false);
    put_str(task.result, "name", name);
    if (arg_value("enabled")) {
        if (init->is_enabled(name) != enabled && module_may_change())
            service_enable(init, name, enabled);
        put_bool(task.result, "enabled", enabled);
    }
    if (arg_str("state")) {
        const char *action = service_action(service_is_running(init, name));
        if (action && module_may_change())
            service_control(init, name, action);
        put_str(task.result, "state", arg_is("state", "stopped") ? "stopped" : "started");
    }
}
