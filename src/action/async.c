/* Jobs that outlive the connection: starting one, polling it, and the async_status action. */
#include "action/registry.h"

#include "action/result.h"

#define FIRST_PAUSE_MS 100.0

/* How long past a job's limit a host may stay out of reach before we stop asking. */
#define PATIENCE_MS 10000.0

static const char *state_of(const struct mb_outcome *outcome)
{
    return mb_json_get_string(outcome->report, "state");
}

/* Takes over `result`, and returns it with what Ansible says of every job. */
static json_t *describe(json_t *result, const struct mb_action_context *context,
                        const struct mb_outcome *outcome, bool finished)
{
    const char *id = context->job.id;
    int failed = mb_json_set(result, "ansible_job_id", mb_json_string(id));

    failed |= mb_json_set(result, "started", json_true());
    failed |= mb_json_set(result, "finished", json_boolean(finished));
    failed |=
        mb_json_set(result, "results_file",
                    mb_json_format("%s/modball-job-%s", outcome->root ? outcome->root : "", id));
    if (failed)
        json_decref(mb_take(&result));
    return result;
}

static json_t *failure(const char *message)
{
    return json_pack("{s:b, s:s}", "failed", true, "msg", message);
}

static json_t *interpret_status(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    const char *state = state_of(outcome);

    if (mb_streq(state, "running"))
        return describe(json_object(), context, outcome, false);
    if (mb_streq(state, "missing") && context->task->async)
        return describe(
            failure("the job's result is gone from the host, so its outcome is unknown"), context,
            outcome, true);
    if (mb_streq(state, "missing"))
        return describe(failure("could not find job"), context, outcome, true);
    if (state)
        return describe(failure("the job's supervisor was killed, so its outcome is unknown"),
                        context, outcome, true);
    return describe(outcome->error ? mb_result_of_failure(outcome, context->task->async)
                                   : mb_result_of_async_module(outcome),
                    context, outcome, true);
}

static json_t *interpret_start(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    context->async_started_ms = mb_now_ms();
    return describe(json_pack("{s:b}", "changed", true), context, outcome, false);
}

static int look(struct mb_action_context *context, const char *id, bool collect,
                json_t *(*interpret)(struct mb_action_context *context,
                                     const struct mb_outcome *outcome),
                mb_step *next, struct mb_error *err)
{
    struct mb_job job = {.kind = MB_JOB_STATUS,
                         .preference = MB_PREFER_OPEN,
                         .timeout = context->task->timeout,
                         .collect = collect};

    memcpy(job.id, id, sizeof job.id);
    return mb_action_job(context, &job, interpret, next, err);
}

static mb_step on_polled;

static int poll_now(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    if (context->runtime->cancelled)
        return mb_fail(err, MB_ERR_HOST, "no longer waiting for job %s, which goes on running",
                       context->job.id);
    return look(context, context->job.id, true, interpret_status, on_polled, err);
}

/* Pauses grow with the job's age, up to the interval asked for, so a short job is seen to end. */
static int on_polled(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    const struct mb_task *task = context->task;
    double age = mb_now_ms() - context->async_started_ms, pause = FIRST_PAUSE_MS + age / 2;
    bool waiting = json_is_false(json_object_get(result, "finished")) ||
                   !json_object_get(result, "ansible_job_id");

    if (!waiting)
        return context->after_job(context, result, err);
    if (age > task->async * 1000.0 + PATIENCE_MS && !context->runtime->cancelled) {
        const char *why = mb_json_get_string(result, "msg");
        return mb_fail(err, why ? MB_ERR_UNREACHABLE : MB_ERR_HOST,
                       "job %s has not been seen to end within its %u s%s%s", context->job.id,
                       task->async, why ? ": " : "", why ? why : "");
    }
    context->survives_loss = true;
    return mb_action_sleep(
        context, (uint64_t)(pause < task->poll * 1000.0 ? pause : task->poll * 1000.0), poll_now);
}

int mb_async_start(struct mb_action_context *context, struct mb_job *job, mb_step *next,
                   struct mb_error *err)
{
    if (mb_random_token(job->id, err) < 0)
        return -1;
    job->timeout = context->task->async;
    context->after_job = next;
    return mb_action_job(context, job, interpret_start, context->task->poll ? on_polled : next,
                         err);
}

static json_t *interpret_cleanup(struct mb_action_context *context,
                                 const struct mb_outcome *outcome)
{
    const char *state = state_of(outcome);
    const json_t *error = json_object_get(outcome->report, "error");
    bool erased =
        state ? mb_streq(state, "lost") : !mb_streq(mb_json_get_string(error, "step"), "job");
    json_t *result = erased ? json_object() : interpret_status(context, outcome);

    if (erased && (result = describe(result, context, outcome, true)))
        mb_json_set(result, "erased", json_incref(json_object_get(result, "results_file")));
    return result;
}

static int start_status(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    const char *id = mb_action_text(context, "jid"), *mode = mb_action_text(context, "mode");
    bool cleanup = mb_streq(mode, "cleanup");

    (void)none;
    if (!id)
        return mb_fail(err, MB_ERR_INPUT, "jid is required");
    if (mode && !cleanup && !mb_streq(mode, "status"))
        return mb_fail(err, MB_ERR_INPUT, "mode must be status or cleanup, not '%s'", mode);
    if (strlen(id) != MB_TOKEN_SIZE - 1 || id[strspn(id, "0123456789abcdef")])
        return mb_fail(err, MB_ERR_INPUT, "could not find job: '%s' is not one of modball's ids",
                       id);
    return look(context, id, cleanup, cleanup ? interpret_cleanup : interpret_status,
                mb_action_pass_on, err);
}

const struct mb_action mb_action_async_status = {
    .start = start_status,
    .options = (const char *const[]){"jid", "mode", NULL},
};
