#include "action/job.h"

#include "action/keep.h"
#include "action/result.h"

#include <math.h>

/* What the engine's events leave for the coroutine that waits. */
struct pending {
    struct mb_action_context *context;
    const struct mb_job_hooks *hooks;
    struct mb_wait_queue owner;
    const struct mb_outcome *outcome;
    bool names_python; /* so none is discovered */
    bool has_spare_time;

    /* Of the link that asks for the payload. */
    bool assigned;
    struct mb_runner runner;
    char *dir;
};

static void on_starting(void *owner)
{
    struct pending *pending = owner;

    pending->has_spare_time = pending->hooks && pending->hooks->get_ready;
    mb_wake_all(&pending->owner);
}

static void on_assigned(void *owner, const struct mb_runner *runner, const char *dir)
{
    struct pending *pending = owner;
    struct mb_result *result = pending->context->result;

    if (runner->python && !pending->names_python && !result->discovered_python)
        result->discovered_python = strdup(runner->python);
    free(pending->dir);
    pending->dir = strdup(dir);
    pending->runner = *runner;
    pending->runner.python = NULL; /* it goes with the link */
    pending->assigned = true;
    mb_wake_all(&pending->owner);
}

static int on_download(void *owner, const char *data, size_t len, struct mb_error *err)
{
    const struct mb_job_hooks *hooks = ((struct pending *)owner)->hooks;

    return hooks->download(hooks->arg, data, len, err);
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    const struct mb_action_context *context = ((struct pending *)owner)->context;
    const struct mb_runtime_hooks *hooks = &context->runtime->hooks;
    const struct mb_job_hooks *own = ((struct pending *)owner)->hooks;

    if (own && own->output)
        own->output(own->arg, data, len);
    else
        hooks->output(hooks->context, context->task->host, is_stderr, data, len);
}

static void on_done(void *owner, const struct mb_outcome *outcome)
{
    struct pending *pending = owner;

    pending->outcome = outcome;
    mb_wake_all(&pending->owner);
}

static const struct mb_job_events job_events = {
    .starting = on_starting,
    .assigned = on_assigned,
    .download = on_download,
    .output = on_output,
    .done = on_done,
};

static mb_waits void supply_payload(struct pending *pending)
{
    struct mb_runner runner = pending->runner;
    mb_auto_free char *dir = mb_take(&pending->dir);
    struct mb_bundle *bundle = NULL;
    struct mb_buf args = {0};
    struct mb_error err;

    pending->assigned = false;
    if (dir)
        bundle = pending->hooks->prepare(pending->hooks->arg, &runner, dir, &args, &err);
    else
        mb_fail_memory(&err);
    /* The job may have moved to another link meanwhile, which has asked for itself. */
    if (bundle && !pending->assigned)
        mb_request_supply(pending->context->request, bundle, &args);
    else if (!pending->assigned)
        mb_request_withdraw(pending->context->request, &err);
    mb_buf_wipe(&args);
}

static const struct mb_outcome *fail_job(struct mb_action_context *context,
                                         const struct mb_outcome *outcome, struct mb_error *err)
{
    *err = *outcome->error;
    context->failure = mb_result_of_failure(outcome, context->task->timeout);
    return NULL;
}

/* A task's jobs share its time limit. Logging in has its own, and so has an async job. */
static bool share_time_limit(const struct mb_action_context *context, struct mb_job *job)
{
    double left = context->task->timeout - context->spent_ms / 1000;

    if (!context->task->timeout || job->id[0])
        return true;
    job->timeout = left > 0 ? (unsigned)ceil(left) : 0;
    return left > 0;
}

static void complete_job(const struct mb_action_context *context, struct mb_job *job)
{
    const struct mb_runtime *runtime = context->runtime;
    const struct mb_task *task = context->task;
    struct mb_error unused;
    const struct mb_installation *ansible = mb_finder_installation(runtime->finder, &unused);

    if (!job->target)
        job->target = task->target;
    job->events = &job_events;
    job->environment = context->environment;
    job->python_min = ansible ? ansible->python_min : NULL;
    job->max_output = mb_config_size(runtime->config, MB_CFG_MAX_OUTPUT);
    job->secret_args = task->no_log;
    job->live = runtime->hooks.output && !task->no_log && !job->id[0] &&
                (job->kind == MB_JOB_RUN || job->kind == MB_JOB_RAW);
}

static mb_waits const struct mb_outcome *submit(struct mb_action_context *context,
                                                const struct mb_job *job,
                                                const struct mb_job_hooks *hooks,
                                                struct mb_error *err)
{
    struct pending pending = {.context = context,
                              .hooks = hooks,
                              .names_python = !mb_streq(job->target->interpreter, "auto")};
    struct mb_job owned = *job;

    owned.owner = &pending;
    if (!(context->request = mb_engine_submit(context->runtime->engine, &owned, err)))
        return NULL;
    while (!pending.outcome) {
        if (pending.assigned) {
            supply_payload(&pending);
        } else if (pending.has_spare_time) {
            pending.has_spare_time = false;
            hooks->get_ready(hooks->arg);
        } else {
            mb_wait(context->runtime->scheduler, &pending.owner);
        }
    }
    free(pending.dir);
    return pending.outcome;
}

/* Only a job that is known not to have started. To repeat a refused login could lock the account.
 */
static bool may_try_again(const struct mb_outcome *outcome)
{
    return outcome && outcome->error && outcome->error->code == MB_ERR_UNREACHABLE &&
           !outcome->runner && !strcasestr(outcome->error->message, "permission denied");
}

/* The pauses are Ansible's: 0, 1, 3, 7, 15 and then 30 seconds. */
static mb_waits const struct mb_outcome *submit_until_reached(struct mb_action_context *context,
                                                              const struct mb_job *job,
                                                              const struct mb_job_hooks *hooks,
                                                              struct mb_error *err)
{
    const struct mb_outcome *outcome = submit(context, job, hooks, err);

    for (unsigned i = 0; i < job->target->retries && may_try_again(outcome); i++) {
        unsigned pause = i < 5 ? (1U << i) - 1 : 30;

        mb_log(context->runtime->hooks.log, MB_LOG_INFO, context->task->host,
               "trying again in %u s: %s", pause, outcome->error->message);
        if (!mb_sleep(context->runtime->scheduler, pause * 1000.0))
            break;
        mb_forget_job(context);
        outcome = submit(context, job, hooks, err);
    }
    return outcome;
}

mb_waits const struct mb_outcome *mb_run_job(struct mb_action_context *context,
                                             const struct mb_job *job,
                                             const struct mb_job_hooks *hooks, struct mb_error *err)
{
    static const struct mb_error too_late = {MB_ERR_HOST, "the task has used up its time"};
    struct mb_result *result = context->result;
    struct mb_job whole = *job;

    mb_forget_job(context);
    if (!share_time_limit(context, &whole))
        return fail_job(context, &(struct mb_outcome){.error = &too_late, .timed_out = true}, err);
    complete_job(context, &whole);
    whole.live |= hooks && hooks->output;
    if (mb_streq(result->runner, MB_RUNNER_CONTROLLER))
        result->runner = NULL;

    const struct mb_outcome *outcome = submit_until_reached(context, &whole, hooks, err);
    if (!outcome)
        return NULL;
    context->spent_ms += outcome->elapsed_ms;
    /* A download or a look at a job is not what ran the task. */
    if (outcome->runner && (!result->runner || job->kind == MB_JOB_RUN))
        result->runner = outcome->runner;
    if (outcome->kept)
        mb_note_kept(context, outcome->kept, hooks && hooks->is_probe);

    /* A look that was answered has done its work, even if the job that it tells of failed. */
    bool answered =
        job->kind == MB_JOB_STATUS && outcome->report && !mb_runtime_cancelled(context->runtime);
    return outcome->error && !answered ? fail_job(context, outcome, err) : outcome;
}

mb_waits int mb_run_job_aside(struct mb_runtime *runtime, const struct mb_task *task,
                              const struct mb_job *job, struct mb_error *err)
{
    struct mb_task untimed = *task;
    mb_auto_result struct mb_result unused = {0};
    struct mb_action_context context = {.runtime = runtime, .task = &untimed, .result = &unused};

    untimed.timeout = 0;

    const struct mb_outcome *outcome = mb_run_job(&context, job, NULL, err);
    int status = !outcome           ? -1
                 : outcome->rc == 0 ? 0
                                    : mb_fail(err, MB_ERR_HOST, "exit status %d: %s", outcome->rc,
                                              mb_buf_str(&outcome->err));
    mb_forget_job(&context);
    return status;
}

void mb_forget_job(struct mb_action_context *context)
{
    mb_request_free(mb_take(&context->request));
    json_decref(mb_take(&context->failure));
}
