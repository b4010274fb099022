/* gather_facts: runs the module that finds a host's facts. */
#include "action/module.h"
#include "action/registry.h"

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    json_object_del(context->args, "parallel");
    return mb_execute_named(context, "ansible.legacy.setup", json_incref(context->args), err);
}

const struct mb_action mb_action_gather_facts = {.run = run};
