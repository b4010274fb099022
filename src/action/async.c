#include "action/async.h"

#include "action/result.h"

#include <math.h>

#define FIRST_PAUSE_MS 100.0

/* How long past a job's limit a host may stay out of reach before we stop asking. */
#define GRACE_MS 10000.0

static const char *state_of(const struct mb_outcome *outcome)
{
    return mb_json_get_string(outcome->report, "state");
}

/* Takes over `result`, and returns it with what Ansible says of every job. */
static json_t *describe(json_t *result, const char *id, const struct mb_outcome *outcome,
                        bool finished, struct mb_error *err)
{
    int failed = mb_json_set(result, "ansible_job_id", mb_json_string(id));

    failed |= mb_json_set(result, "started", json_true());
    failed |= mb_json_set(result, "finished", json_boolean(finished));
    failed |=
        mb_json_set(result, "results_file",
                    mb_json_format("%s/modball-job-%s", outcome->root ? outcome->root : "", id));
    if (failed)
        json_decref(mb_take(&result));
    return mb_allocated(result, err);
}

static json_t *failure(const char *message)
{
    return json_pack("{s:b, s:s}", "failed", true, "msg", message);
}

static json_t *result_of_status(const struct mb_task *task, const struct mb_outcome *outcome)
{
    const char *state = state_of(outcome);

    if (mb_streq(state, "running"))
        return json_object();
    if (mb_streq(state, "missing"))
        return failure(task->async
                           ? "the job's result is gone from the host, so its outcome is unknown"
                           : "could not find job");
    if (state)
        return failure("the job's supervisor was killed, so its outcome is unknown");
    return outcome->error ? mb_result_of_failure(outcome, task->async)
                          : mb_result_of_async_module(outcome);
}

static json_t *describe_status(const struct mb_task *task, const char *id,
                               const struct mb_outcome *outcome, struct mb_error *err)
{
    return describe(result_of_status(task, outcome), id, outcome,
                    !mb_streq(state_of(outcome), "running"), err);
}

static mb_waits const struct mb_outcome *look(struct mb_action_context *context, const char *id,
                                              bool collect, struct mb_error *err)
{
    struct mb_job job = {.kind = MB_JOB_STATUS,
                         .preference = MB_PREFER_OPEN,
                         .timeout = context->task->timeout,
                         .collect = collect};

    memcpy(job.id, id, sizeof job.id);
    return mb_run_job(context, &job, NULL, err);
}

/* Tells the task's owner too. */
static mb_waits json_t *report_status(const struct mb_task *task, const char *id,
                                      const struct mb_outcome *outcome, struct mb_error *err)
{
    json_t *value = describe_status(task, id, outcome, err);

    if (value && task->polled)
        task->polled(task->owner, value, !mb_streq(state_of(outcome), "running"));
    return value;
}

/* Pauses grow with the job's age, up to the interval asked for, so a short job is seen to end. */
static mb_waits json_t *poll_job(struct mb_action_context *context, const char *id,
                                 struct mb_error *err)
{
    const struct mb_task *task = context->task;
    double started_ms = mb_now_ms(), age = 0, reported_age = 0;

    while (mb_sleep(context->runtime->scheduler,
                    fmin(FIRST_PAUSE_MS + age / 2, task->poll * 1000.0))) {
        const struct mb_outcome *outcome = look(context, id, true, err);

        if (outcome && !mb_streq(state_of(outcome), "running"))
            return report_status(task, id, outcome, err);
        if (mb_runtime_cancelled(context->runtime))
            break;
        if (!outcome && err->code != MB_ERR_UNREACHABLE)
            return NULL;
        if ((age = mb_now_ms() - started_ms) > task->async * 1000.0 + GRACE_MS) {
            mb_fail(err, outcome ? MB_ERR_HOST : MB_ERR_UNREACHABLE,
                    "job %s has not been seen to end within its %u s%s%s", id, task->async,
                    outcome ? "" : ": ", outcome ? "" : err->message);
            mb_forget_job(context);
            return NULL;
        }
        if (outcome && age - reported_age >= task->poll * 1000.0) {
            json_decref(report_status(task, id, outcome, err));
            reported_age = age;
        }
    }
    mb_forget_job(context);
    mb_fail(err, MB_ERR_HOST, "no longer waiting for job %s, which goes on running", id);
    return NULL;
}

mb_waits json_t *mb_async_run(struct mb_action_context *context, struct mb_job *job,
                              const struct mb_job_hooks *hooks, struct mb_error *err)
{
    if (mb_random_token(job->id, err) < 0)
        return NULL;
    job->timeout = context->task->async;

    const struct mb_outcome *outcome = mb_run_job(context, job, hooks, err);
    if (!outcome)
        return NULL;
    if (context->task->poll)
        return poll_job(context, job->id, err);
    return describe(json_pack("{s:b}", "changed", true), job->id, outcome, false, err);
}

static bool was_erased(const struct mb_outcome *outcome)
{
    const json_t *error = json_object_get(outcome->report, "error");

    return state_of(outcome) ? mb_streq(state_of(outcome), "lost")
                             : !mb_streq(mb_json_get_string(error, "step"), "job");
}

mb_waits json_t *mb_async_status(struct mb_action_context *context, const char *id, bool erase,
                                 struct mb_error *err)
{
    const struct mb_outcome *outcome = look(context, id, erase, err);

    if (!outcome)
        return NULL;
    if (!erase || !was_erased(outcome))
        return describe_status(context->task, id, outcome, err);

    json_t *result = describe(json_object(), id, outcome, true, err);
    mb_json_set(result, "erased", json_incref(json_object_get(result, "results_file")));
    return result;
}
