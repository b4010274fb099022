/* The service action picks systemd, sysvinit or openwrt_init where it can, and otherwise this. */
#include "native/full/service.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .required = true},
    {.name = "state", .type = OPTION_STR, .choices = SERVICE_STATES},
    {.name = "enabled", .type = OPTION_BOOL},
    {.name = "arguments", .type = OPTION_STR, .aliases = "args"},
    {.name = "pattern", .type = OPTION_STR},
    {.name = "runlevel", .type = OPTION_STR, .fallback = "default"},
    {.name = "sleep", .type = OPTION_INT},
    {0},
};

static void run(void)
{
    task.before_report = tool_trim_failure;
    service_manage(init_for(arg_str("name")), arg_str("name"));
}

const struct native_module service_module = {
    .name = "service",
    .summary = "Start, stop or enable a service under systemd, OpenRC, procd or SysV scripts",
    .source_crc = 0x8e62e5cd,
    .options = options,
    .required_one_of = "state enabled",
    .run = run,
};
