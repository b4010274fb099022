/* One task on many hosts, over links that last from one call to the next. */
#include "api/result.h"

#include "action/run_vars.h"
#include "strategy/playbook_executor.h"

#include <poll.h>

/* Turns of the loop that are ample to hear of every link that ended between two calls. */
#define CATCH_UP_TURNS 64

struct run {
    struct modball *handle;
    modball_result_fn *callback;
    void *context;
    struct mb_hosts hosts;
    json_t *variables;
    struct mb_adhoc task;
    json_t *environment;            /* borrowed, or NULL */
    const struct mb_report *report; /* that the callback is being given */
    size_t done, failed, unreachable;
};

/* Unlike the loop's clock, this one goes on while the machine is suspended, as the hosts' do. */
static time_t seconds_since_boot(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

/* Nothing turns the loop between calls, so runners hear no heartbeat and in the end leave. A task
 * sent to one that is leaving would have an unknown outcome, so links are given up well before. */
static void catch_up(struct modball *handle)
{
    struct pollfd events = {.fd = uv_backend_fd(&handle->loop), .events = POLLIN};
    time_t heartbeat = mb_config_number(handle->config, MB_CFG_HEARTBEAT);

    if (seconds_since_boot() - handle->idle_since >= heartbeat / 2)
        mb_api_disconnect(handle);
    for (int turn = 0; turn < CATCH_UP_TURNS; turn++) {
        uv_run(&handle->loop, UV_RUN_NOWAIT);
        if (poll(&events, 1, 0) <= 0 && (!handle->runtime || uv_backend_timeout(&handle->loop)))
            break;
    }
}

static int select_hosts(struct run *run, const char *pattern, struct mb_error *err)
{
    struct modball *handle = run->handle;
    const struct mb_inventory_options options = {
        .sources = &handle->sources, .log = &handle->log, .locate_python = mb_locate_python};

    if (!handle->inventory) {
        if (mb_config_prepare_loader(handle->config, NULL, &handle->log, err) < 0)
            return -1;
        handle->inventory = mb_inventory_load(handle->config, &options, err);
        if (!handle->inventory)
            return -1;
        mb_inventory_on_local_python(handle->inventory, mb_python_beside_ansible);
    }
    if (mb_inventory_select(handle->inventory, pattern, &run->hosts, err) < 0)
        return -1;
    if (!run->hosts.count)
        return mb_fail(err, MB_ERR_NOT_FOUND, "no host matches '%s'", pattern);
    return mb_inventory_read_vars(handle->inventory, &run->hosts, err);
}

static int describe_task(struct run *run, const char *args, struct mb_error *err)
{
    const struct modball *handle = run->handle;

    if (!(run->task.args = mb_api_parse_object(args, "args", err)) ||
        !(run->variables =
              mb_run_vars(handle->config, &handle->sources, NULL, handle->check_mode, err)))
        return -1;
    /* The caller's variables are data too, and so never evaluated. */
    if (handle->extra_vars && json_object_update_missing(run->variables, handle->extra_vars) < 0)
        return mb_fail_memory(err);
    run->task.hosts = &run->hosts;
    run->task.dir = mb_json_get_string(run->variables, "playbook_dir");
    run->task.literal_args = run->task.keep_links = true;
    return 0;
}

static int open_runtime(struct modball *handle, struct mb_error *err)
{
    struct mb_runtime_hooks hooks = {.log = &handle->log};

    catch_up(handle);
    if (handle->runtime)
        return 0;
    if (mb_config_read_passwords(handle->config, err) < 0)
        return -1;
    return (handle->runtime = mb_runtime_new(&handle->loop, handle->config, &hooks, err)) ? 0 : -1;
}

static void call_back(void *arg)
{
    const struct run *run = arg;
    const struct mb_report *report = run->report;
    struct modball *handle = run->handle;
    json_t *whole = report->result->value;
    json_auto_t *value = report->no_log ? mb_result_censored(whole) : json_incref(whole);
    struct modball_result result = {
        .handle = handle, .host = report->host, .inner = report->result, .value = value};

    uselocale(handle->caller_locale);
    int stop = run->callback(run->context, &result);
    uselocale(handle->own_locale);
    mb_strv_free(&result.texts);
    if (stop)
        modball_cancel(handle);
    mb_api_cancel_if_asked(handle);
}

static void on_result(void *context, const struct mb_report *report)
{
    struct run *run = context;

    run->done++;
    run->failed += report->result->status == MB_STATUS_FAILED;
    run->unreachable += report->result->status == MB_STATUS_UNREACHABLE;
    run->report = report;
    if (run->callback)
        mb_api_call_out(run->handle, call_back, run);
}

static int run_task(struct run *run, const char *pattern, const char *args, struct mb_error *err)
{
    static const struct mb_play_events events = {.result = on_result};
    struct modball *handle = run->handle;

    if (!pattern || !run->task.module || !*run->task.module)
        return mb_fail(err, MB_ERR_INPUT, "a task needs a pattern and a module");
    if (mb_api_apply_defaults(handle, err) < 0 || describe_task(run, args, err) < 0 ||
        select_hosts(run, pattern, err) < 0 || open_runtime(handle, err) < 0)
        return -1;

    struct mb_run_options options = {
        .config = handle->config,
        .inventory = handle->inventory,
        .templar = mb_runtime_templar(handle->runtime),
        .runtime = handle->runtime,
        .log = &handle->log,
        .run_vars = run->variables,
        .check_mode = handle->check_mode,
    };
    enum mb_play_outcome outcome;
    mb_runtime_set_environment(handle->runtime, run->environment);
    handle->runs_task = true;
    mb_api_cancel_if_asked(handle);
    int status = mb_adhoc_run(&options, &run->task, &events, run, &outcome, err);
    handle->runs_task = false;
    handle->idle_since = seconds_since_boot();
    return status;
}

/* Ends the call, whose task gave `status`. */
static enum modball_code sum_up(const struct run *run, int status)
{
    struct modball *handle = run->handle;
    size_t total = run->hosts.count;

    /* Whatever else went wrong, a cancelled runtime is of no more use. */
    if (handle->runtime && mb_runtime_cancelled(handle->runtime)) {
        mb_api_disconnect(handle);
        atomic_store(&handle->cancel_asked, false);
        mb_api_leave(handle, mb_fail(&handle->error, MB_ERR_HOST,
                                     "cancelled, with %zu of %zu hosts not started",
                                     total - run->done, total));
        return MODBALL_CANCELLED;
    }
    if (status < 0 || (!run->failed && !run->unreachable))
        return mb_api_leave(handle, status);
    mb_api_leave(handle,
                 mb_fail(&handle->error, MB_ERR_HOST, "%zu failed and %zu unreachable, of %zu",
                         run->failed, run->unreachable, total));
    return MODBALL_HOSTS_FAILED;
}

/* All of a call that follows mb_api_enter(). */
static enum modball_code perform(struct run *run, const char *pattern, const char *args)
{
    enum modball_code code = sum_up(run, run_task(run, pattern, args, &run->handle->error));

    json_decref(run->task.args);
    json_decref(run->variables);
    mb_hosts_free(&run->hosts);
    return code;
}

enum modball_code modball_run(struct modball *handle, const char *pattern, const char *module,
                              const char *args, modball_result_fn *callback, void *context)
{
    struct run run = {
        .handle = handle, .callback = callback, .context = context, .task.module = module};

    if (!mb_api_enter(handle))
        return MODBALL_INVALID;
    run.task.async = handle->async;
    run.environment = handle->environment;
    return perform(&run, pattern, args);
}

enum modball_code modball_clean(struct modball *handle, const char *pattern,
                                modball_result_fn *callback, void *context)
{
    struct run run = {
        .handle = handle, .callback = callback, .context = context, .task.module = MB_CLEAN_ACTION};

    if (!mb_api_enter(handle))
        return MODBALL_INVALID;
    if (!pattern)
        return mb_api_leave(handle,
                            mb_fail(&handle->error, MB_ERR_INPUT, "cleaning needs a pattern"));
    if (handle->check_mode)
        return mb_api_leave(handle, mb_fail(&handle->error, MB_ERR_INPUT,
                                            "cleaning has no dry run, and check_mode is set"));
    return perform(&run, pattern, NULL);
}
