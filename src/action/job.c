/* Between a call and the engine. */
#include "action/action.h"

#include "action/result.h"

#include <math.h>

static int on_download(void *owner, const char *data, size_t len, struct mb_error *err)
{
    struct mb_action_context *context = owner;

    return context->download(context, data, len, err);
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_action_context *context = owner;
    const struct mb_runtime_hooks *hooks = &context->runtime->hooks;

    hooks->output(hooks->context, context->task->host, is_stderr, data, len);
}

static void note_kept(struct mb_action_context *context, const char *payload)
{
    struct mb_runtime *runtime = context->runtime;

    if (!context->kept || !context->run.is_probe) {
        free(context->kept);
        context->kept = strdup(payload);
    }
    if (context->task->no_log || runtime->warned_of_kept)
        return;
    runtime->warned_of_kept = true;
    mb_log(runtime->hooks.log, MB_LOG_WARNING, NULL,
           "kept payloads hold their tasks' arguments, secrets included, on the hosts' disks; "
           "'modball clean' removes them");
}

static void on_done(void *owner, const struct mb_outcome *outcome)
{
    struct mb_action_context *context = owner;
    const struct mb_error *error = outcome->error;
    bool cancelled = context->runtime->cancelled;

    context->spent_ms += outcome->elapsed_ms;
    /* A download or a look at a job is not what ran the task. */
    if (outcome->runner && (!context->runner || context->job.kind == MB_JOB_RUN))
        context->runner = outcome->runner;
    if (outcome->kept)
        note_kept(context, outcome->kept);

    /* A look that was answered has done its work, even if the job that it tells of failed. */
    bool answered = !error || (context->job.kind == MB_JOB_STATUS && outcome->report && !cancelled);
    json_t *result = answered ? context->interpret(context, outcome)
                              : mb_result_of_failure(outcome, context->task->timeout);
    if (result &&
        (answered || (context->survives_loss && (error->code == MB_ERR_UNREACHABLE || cancelled))))
        mb_action_resume(context, result);
    else
        mb_action_finish(context, result);
}

static const struct mb_job_events job_events = {
    .prepare = mb_module_prepare,
    .download = on_download,
    .output = on_output,
    .done = on_done,
};

static int finish_timed_out(struct mb_action_context *context)
{
    struct mb_error cause = {.code = MB_ERR_HOST};
    struct mb_outcome outcome = {.error = &cause, .timed_out = true};

    return mb_action_finish(context, mb_result_of_failure(&outcome, context->task->timeout));
}

int mb_action_job(struct mb_action_context *context, const struct mb_job *job,
                  json_t *(*interpret)(struct mb_action_context *context,
                                       const struct mb_outcome *outcome),
                  mb_step *next, struct mb_error *err)
{
    const struct mb_runtime *runtime = context->runtime;
    const struct mb_task *task = context->task;
    unsigned timeout = job->timeout;
    struct mb_error unused;
    const struct mb_installation *ansible = mb_finder_installation(runtime->finder, &unused);

    /* A task's jobs share its time limit. Logging in has its own, and so has an async job. */
    if (task->timeout && !job->id[0]) {
        double left = task->timeout - context->spent_ms / 1000;
        if (left <= 0)
            return finish_timed_out(context);
        timeout = (unsigned)ceil(left);
    }
    if (!context->job.events)
        context->runner = NULL;
    context->job = *job;
    context->job.target = task->target;
    context->job.events = &job_events;
    context->job.owner = context;
    context->job.timeout = timeout;
    context->job.environment = context->environment;
    context->job.python_min = ansible ? ansible->python_min : NULL;
    context->job.max_output = mb_config_size(runtime->config, MB_CFG_MAX_OUTPUT);
    context->job.secret_args = task->no_log;
    context->job.live = runtime->hooks.output && !task->no_log && !job->id[0] &&
                        (job->kind == MB_JOB_RUN || job->kind == MB_JOB_RAW);
    context->interpret = interpret;
    context->next = next;
    return mb_engine_submit(runtime->engine, &context->job, err);
}
