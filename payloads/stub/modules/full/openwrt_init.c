#include "native/full/service.h"

static const struct native_option options[] = {
    {.name = "name", .type = OPTION_STR, .aliases = "service", .required = true},
    {.name = "state", .type = OPTION_STR, .choices = SERVICE_STATES},
    {.name = "enabled", .type = OPTION_BOOL},
    {.name = "pattern", .type = OPTION_STR},
    {0},
};

static void run(void)
{
    task.before_report = tool_trim_failure;
    service_manage(&init_procd, arg_str("name"));
}

const struct native_module openwrt_init_module = {
    .name = "openwrt_init",
    .collection = "community.general",
    .summary = "Start, stop or enable a service under OpenWrt's procd",
    .options = options,
    .required_one_of = "state enabled",
    .run = run,
};
