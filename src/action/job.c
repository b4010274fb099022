/* Between a call and the engine. */
#include "action/action.h"

#include "action/result.h"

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

static void note_kept(struct mb_call *call, const char *payload)
{
    struct mb_runtime *runtime = call->runtime;

    if (!call->kept || !call->run.is_probe) {
        free(call->kept);
        call->kept = strdup(payload);
    }
    if (call->task->no_log || runtime->warned_of_kept)
        return;
    runtime->warned_of_kept = true;
    mb_log(runtime->hooks.log, MB_LOG_WARNING, NULL,
           "kept payloads hold their tasks' arguments, secrets included, on the hosts' disks; "
           "'modball clean' removes them");
}

static void on_done(void *owner, const struct mb_outcome *outcome)
{
    struct mb_call *call = owner;
    const struct mb_error *error = outcome->error;
    bool cancelled = call->runtime->cancelled;

    call->spent_ms += outcome->elapsed_ms;
    /* A download or a look at a job is not what ran the task. */
    if (outcome->runner && (!call->runner || call->job.kind == MB_JOB_RUN))
        call->runner = outcome->runner;
    if (outcome->kept)
        note_kept(call, outcome->kept);

    /* A look that was answered has done its work, even if the job that it tells of failed. */
    bool answered = !error || (call->job.kind == MB_JOB_STATUS && outcome->report && !cancelled);
    json_t *result = answered ? call->interpret(call, outcome)
                              : mb_result_of_failure(outcome, call->task->timeout);
    if (result &&
        (answered || (call->survives_loss && (error->code == MB_ERR_UNREACHABLE || cancelled))))
        mb_call_resume(call, result);
    else
        mb_call_finish(call, result);
}

static const struct mb_job_events job_events = {
    .prepare = mb_module_prepare,
    .download = on_download,
    .output = on_output,
    .done = on_done,
};

static int finish_timed_out(struct mb_call *call)
{
    struct mb_error cause = {.code = MB_ERR_HOST};
    struct mb_outcome outcome = {.error = &cause, .timed_out = true};

    return mb_call_finish(call, mb_result_of_failure(&outcome, call->task->timeout));
}

int mb_call_job(struct mb_call *call, const struct mb_job *job,
                json_t *(*interpret)(struct mb_call *call, const struct mb_outcome *outcome),
                mb_step *next, struct mb_error *err)
{
    const struct mb_runtime *runtime = call->runtime;
    const struct mb_task *task = call->task;
    unsigned timeout = job->timeout;
    struct mb_error unused;
    const struct mb_installation *ansible = mb_finder_installation(runtime->finder, &unused);

    /* A task's jobs share its time limit. Logging in has its own, and so has an async job. */
    if (task->timeout && !job->id[0]) {
        double left = task->timeout - call->spent_ms / 1000;
        if (left <= 0)
            return finish_timed_out(call);
        timeout = (unsigned)ceil(left);
    }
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
    call->job.secret_args = task->no_log;
    call->job.live = runtime->hooks.output && !task->no_log && !job->id[0] &&
                     (job->kind == MB_JOB_RUN || job->kind == MB_JOB_RAW);
    call->interpret = interpret;
    call->next = next;
    return mb_engine_submit(runtime->engine, &call->job, err);
}
