#include "action/payload_run.h"

#include "action/async.h"
#include "action/console.h"
#include "action/keep.h"
#include "action/result.h"
#include "action/traceback.h"

struct run {
    struct mb_action_context *context;
    const struct mb_job_hooks *hooks; /* the caller's */
    struct mb_placed_code code;
    struct mb_debug_session *session; /* or NULL */
};

static mb_waits struct mb_bundle *prepare(void *arg, const struct mb_runner *runner,
                                          const char *dir, struct mb_buf *args,
                                          struct mb_error *err)
{
    struct run *run = arg;
    struct mb_bundle *bundle = run->hooks->prepare(run->hooks->arg, runner, dir, args, err);

    free(run->code.dir);
    if (!(run->code.dir = strdup(dir)))
        return mb_fail_memory_null(err);
    run->code.bundle = bundle;
    return bundle && run->session && mb_debug_begin(run->session, bundle, args, err) < 0 ? NULL
                                                                                         : bundle;
}

static void get_ready(void *arg)
{
    const struct mb_job_hooks *hooks = ((struct run *)arg)->hooks;

    if (hooks->get_ready)
        hooks->get_ready(hooks->arg);
}

static void on_output(void *arg, const char *data, size_t len)
{
    mb_debug_output(((struct run *)arg)->session, data, len);
}

static mb_waits json_t *run_to_end(struct run *run, struct mb_job *job, struct mb_error *err)
{
    struct mb_action_context *context = run->context;
    struct mb_job_hooks hooks = {
        .get_ready = get_ready, .prepare = prepare, .arg = run, .is_probe = run->hooks->is_probe};

    if (context->task->debugged && !hooks.is_probe) {
        hooks.output = on_output;
        return mb_debug_run(context, job, &hooks, &run->code, &run->session, err);
    }
    if (context->task->async && !hooks.is_probe)
        return mb_async_run(context, job, &hooks, err);

    const struct mb_outcome *outcome = mb_run_job(context, job, &hooks, err);
    if (outcome && run->hooks->found)
        *run->hooks->found = json_incref(json_object_get(outcome->report, "found"));
    return outcome ? mb_allocated(mb_result_of_module(outcome), err) : NULL;
}

mb_waits json_t *mb_run_payload(struct mb_action_context *context, struct mb_job *job,
                                const struct mb_job_hooks *hooks, struct mb_error *err)
{
    struct run run = {.context = context, .hooks = hooks, .code.name = job->name};
    struct mb_keeping keeping = {0};
    json_auto_t *value =
        mb_plan_keeping(&keeping, context, job, err) < 0 ? NULL : run_to_end(&run, job, err);

    if (value && mb_name_sources_in(value, &run.code) < 0) {
        json_decref(mb_take(&value));
        mb_fail_memory(err);
    }
    mb_keeping_free(&keeping);
    free(run.code.dir);
    return mb_take(&value);
}
