/* `modball clean`: the runner knows which names are ours. */
#include "action/job.h"
#include "action/registry.h"

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_job job = {.kind = MB_JOB_CLEAN, .preference = MB_PREFER_OPEN};
    const struct mb_outcome *outcome = mb_run_job(context, &job, NULL, err);

    if (!outcome)
        return NULL;
    const char *user = mb_task_user(context->task);
    json_t *removed = json_object_get(outcome->report, "removed");
    return mb_json_pack(
        err, "{s:b, s:o, s:o}", "changed", json_array_size(removed) > 0, "removed",
        json_is_array(removed) ? json_incref(removed) : json_array(), "msg",
        mb_json_format("only what belongs to %s was looked at; for what another user's task kept, "
                       "clean with that task's -b and --become-user",
                       user ? user : "the login user"));
}

const struct mb_action mb_action_clean = {.run = run};
