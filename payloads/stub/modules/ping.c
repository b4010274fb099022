#include "native/module.h"

static const struct native_option options[] = {
    {.name = "data", .type = OPTION_STR, .fallback = "pong", .binary = true},
    {0},
};

static void run(void)
{
    if (mb_streq(arg_str("data"), "crash"))
        module_fail("boom");
    put(task.result, "ping", json_incref(arg_value("data")));
}

const struct native_module ping_module = {
    .name = "ping",
    .summary = "Answer with pong, to show that modules can run",
    .source_crc = 0x7673d8cc,
    .options = options,
    .run = run,
};
