/* `modball clean`: the runner knows which names are ours. */
#include "action/registry.h"

static json_t *interpret(struct mb_call *call, const struct mb_outcome *outcome)
{
    json_t *removed = json_object_get(outcome->report, "removed");

    (void)call;
    return json_pack("{s:b, s:o}", "changed", json_array_size(removed) > 0, "removed",
                     json_is_array(removed) ? json_incref(removed) : json_array());
}

static int start(struct mb_call *call, json_t *none, struct mb_error *err)
{
    (void)none;
    return mb_call_job(call, &(struct mb_job){.kind = MB_JOB_CLEAN, .preference = MB_PREFER_OPEN},
                       interpret, mb_call_pass_on, err);
}

const struct mb_action mb_action_clean = {.start = start};
