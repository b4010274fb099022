/* raw: a command for the host's shell, with no runner and no payload. */
#include "action/job.h"
#include "action/registry.h"
#include "action/result.h"

static json_t *describe(const struct mb_outcome *outcome)
{
    json_auto_t *result = json_pack("{s:i, s:o, s:o, s:b}", "rc", outcome->rc, "stdout",
                                    mb_json_from_buf(&outcome->out), "stderr",
                                    mb_json_from_buf(&outcome->err), "changed", true);
    int failed = mb_result_add_lines(result);

    if (outcome->rc != 0) {
        failed |= mb_json_set(result, "failed", json_true());
        failed |= mb_json_set(result, "msg", mb_json_string("non-zero return code"));
    }
    return failed ? NULL : mb_take(&result);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_job job = {
        .kind = MB_JOB_RAW,
        .command = mb_action_text(context, "_raw_params"),
        .shell = mb_action_text(context, "executable"),
    };

    if (!job.command || !*job.command)
        return mb_fail_null(err, MB_ERR_INPUT, "raw needs a command");
    if (context->task->check_mode)
        return mb_json_pack(err, "{s:b}", "skipped", true);

    const struct mb_outcome *outcome = mb_run_job(context, &job, NULL, err);
    return outcome ? mb_allocated(describe(outcome), err) : NULL;
}

const struct mb_action mb_action_raw = {
    .run = run,
    .reads_names = true,
    .options = (const char *const[]){"_raw_params", "executable", NULL},
    .ignores_others = true,
};
