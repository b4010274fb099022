/* `modball clean`: the runner knows which names are ours. */
#include "action/registry.h"

static json_t *interpret(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    json_t *removed = json_object_get(outcome->report, "removed");

    (void)context;
    return json_pack("{s:b, s:o}", "changed", json_array_size(removed) > 0, "removed",
                     json_is_array(removed) ? json_incref(removed) : json_array());
}

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    return mb_action_job(context,
                         &(struct mb_job){.kind = MB_JOB_CLEAN, .preference = MB_PREFER_OPEN},
                         interpret, mb_action_pass_on, err);
}

const struct mb_action mb_action_clean = {.start = start};
