/* Between a call and the engine. */
#include "action/action.h"

#include <math.h>

static int on_download(void *owner, const char *data, size_t len, struct mb_error *err)
{
    struct mb_call *call = owner;

    return call->download(call, data, len, err);
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_call *call = owner;
    const struct mb_runtime_hooks *hooks = &call->runtime->hooks;

    hooks->output(hooks->context, call->task->host, is_stderr, data, len);
}

static json_t *failure_of(const struct mb_call *call, const struct mb_outcome *outcome)
{
    json_auto_t *result = mb_result_from_error(outcome->error);
    const struct mb_task *task = call->task;
    int failed = 0;

    if (outcome->timed_out) {
        unsigned limit = task->async ? task->async : task->timeout;
        failed |= mb_json_set(result, "timedout", json_pack("{s:I}", "period", (json_int_t)limit));
        if (limit)
            failed |= mb_json_set(result, "msg",
                                  mb_json_format("the task did not end within %u s, "
                                                 "and was stopped",
                                                 limit));
    }
    if (outcome->err.len)
        failed |= mb_json_set(result, "module_stderr", mb_json_from_buf(&outcome->err));
    return failed ? NULL : json_incref(result);
}

static void on_done(void *owner, const struct mb_outcome *outcome)
{
    struct mb_call *call = owner;
    const struct mb_error *error = outcome->error;

    /* A download or a look at a job is not what ran the task. */
    if (outcome->runner && (!call->runner || call->job.kind == MB_JOB_RUN))
        call->runner = outcome->runner;
    if (outcome->kept && (!call->kept || !call->run.is_probe)) {
        free(call->kept);
        call->kept = strdup(outcome->kept);
    }

    json_t *result = error ? failure_of(call, outcome) : call->interpret(call, outcome);
    if (!result || (error && !(call->survives_loss && error->code == MB_ERR_UNREACHABLE)))
        mb_call_finish(call, result);
    else
        mb_call_resume(call, result);
}

static const struct mb_job_events job_events = {
    .prepare = mb_module_prepare,
    .download = on_download,
    .output = on_output,
    .done = on_done,
};

/* The time limit is the whole task's, and starts with its first job: logging in has its own. */
static unsigned seconds_left(const struct mb_call *call)
{
    double left = call->task->timeout - (mb_now_ms() - call->started_ms) / 1000;

    if (!call->task->timeout || !call->job.events)
        return call->task->timeout;
    return left < 1 ? 1 : (unsigned)ceil(left);
}

int mb_call_job(struct mb_call *call, const struct mb_job *job,
                json_t *(*interpret)(struct mb_call *call, const struct mb_outcome *outcome),
                mb_step *next, struct mb_error *err)
{
    const struct mb_runtime *runtime = call->runtime;
    const struct mb_task *task = call->task;
    unsigned timeout = job->timeout ? job->timeout : seconds_left(call);
    struct mb_error unused;
    const struct mb_installation *ansible = mb_finder_installation(runtime->finder, &unused);

    if (!call->job.events)
        call->runner = NULL;
    call->job = *job;
    call->job.target = task->target;
    call->job.events = &job_events;
    call->job.owner = call;
    call->job.timeout = timeout;
    call->job.environment = call->environment;
    call->job.python_min = ansible ? ansible->python_min : NULL;
    call->job.max_output = mb_config_size(runtime->config, MB_CFG_MAX_OUTPUT);
    call->job.live =
        runtime->hooks.output && !task->no_log && job->kind == MB_JOB_RUN && !job->id[0];
    call->interpret = interpret;
    call->next = next;
    return mb_engine_submit(runtime->engine, &call->job, err);
}
