/* command and shell, which are one module. */
#include "action/module.h"
#include "action/registry.h"

#include "module/args.h"

static mb_waits json_t *execute(struct mb_action_context *context, bool shell, struct mb_error *err)
{
    if (mb_args_for_command(context->args, shell, err) < 0)
        return NULL;
    return mb_execute_named(context, "ansible.legacy.command", json_incref(context->args), err);
}

static mb_waits json_t *run_command(struct mb_action_context *context, struct mb_error *err)
{
    return execute(context, false, err);
}

static mb_waits json_t *run_shell(struct mb_action_context *context, struct mb_error *err)
{
    return execute(context, true, err);
}

const struct mb_action mb_action_command = {.run = run_command, .can_async = true};
const struct mb_action mb_action_shell = {.run = run_shell, .can_async = true};
