#include "native/full/service.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .aliases = "service", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = SERVICE_STATES},
    {.name = "enabled", .type = OPTION_BOOL},
    {.name = "arguments", .type = OPTION_STR, .aliases = "args"},
    {.name = "pattern", .type = OPTION_STR},
    {.name = "runlevels", .type = OPTION_LIST},
    {.name = "sleep", .type = OPTION_INT, .fallback = "1"},
    {.name = "daemonize", .type = OPTION_BOOL, .fallback = "false"}, /* it always does */
    {0},
};

/* `child` is NULL if nothing ran. */
static void report_step(const char *step, bool due, const struct child *child)
{
    json_t *status = object_at(object_at(task.result, "status"), step);

    put_bool(status, "changed", due);
    put(status, "rc", child ? json_integer(child->rc) : json_null());
    put_str(status, "stdout", child ? child->out.data : NULL);
    put_str(status, "stderr", child ? child->err.data : NULL);
}

static void ensure_enabled(const char *name)
{
    bool due = arg_value("enabled") && init_sysv.is_enabled(name) != arg_bool("enabled");
    bool runs = due && module_may_change();
    struct child child =
        runs ? service_enable(&init_sysv, name, arg_bool("enabled")) : (struct child){0};

    report_step("enabled", due, runs ? &child : NULL);
}

static void ensure_state(const char *name)
{
    const char *action =
        arg_str("state") ? service_action(service_is_running(&init_sysv, name)) : NULL;
    bool runs = action && module_may_change();
    struct child child = runs ? service_control(&init_sysv, name, action) : (struct child){0};

    report_step(arg_str("state") ? arg_str("state") : "null", action, runs ? &child : NULL);
}

static void run(void)
{
    const char *name = arg_str("name");

    task.before_report = tool_trim_failure;
    service_require(&init_sysv, name);
    module_changed(false);
    put_str(task.result, "name", name);
    ensure_enabled(name);
    ensure_state(name);
}

const struct native_module sysvinit_module = {
    .name = "sysvinit",
    .summary = "Start, stop or enable a service that has a SysV script",
    .source_crc = 0xcac5b40f,
    .options = options,
    .required_one_of = "state enabled",
    .run = run,
};
