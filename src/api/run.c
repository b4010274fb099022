/* One task on many hosts, over links that last from one call to the next. */
#include "api/result.h"

#include "action/fanout.h"
#include "action/run_vars.h"
#include "inventory/hostvars.h"

#include <poll.h>

/* Turns of the loop that are ample to hear of every link that ended between two calls. */
#define CATCH_UP_TURNS 64

struct run {
    struct modball *handle;
    modball_result_fn *callback;
    void *context;
    struct mb_hosts hosts;
    struct mb_strv dirs;
    json_t *run_vars;
    struct mb_hostvars hostvars;
    struct mb_task task;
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

    if (!handle->inventory) {
        if (mb_config_prepare_loader(handle->config, NULL, &handle->log, err) < 0)
            return -1;
        handle->inventory = mb_inventory_load(handle->config, &handle->sources, &handle->log, err);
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
    const struct mb_config *config = handle->config;
    struct mb_task *task = &run->task;

    task->check_mode = handle->check_mode;
    task->async = handle->async;
    task->diff = mb_config_bool(config, MB_CFG_DIFF);
    task->no_log = mb_config_bool(config, MB_CFG_NO_LOG);
    task->timeout = mb_config_number(config, MB_CFG_TASK_TIMEOUT);
    task->poll = mb_config_number(config, MB_CFG_POLL_INTERVAL);
    task->search.file_dirs = task->search.module_dirs = &run->dirs;
    if (!(task->args = mb_api_parse_object(args, "args", err)) ||
        !(run->run_vars = mb_run_vars(config, &handle->sources, NULL, task->check_mode, err)))
        return -1;
    task->search.playbook_dir = mb_json_get_string(run->run_vars, "playbook_dir");
    mb_strv_add(&run->dirs, task->search.playbook_dir);
    return mb_strv_check(&run->dirs, err);
}

static int open_runtime(struct run *run, struct mb_error *err)
{
    struct modball *handle = run->handle;
    struct mb_runtime_hooks hooks = {.log = &handle->log};

    catch_up(handle);
    if (handle->runtime)
        return 0;
    if (mb_config_read_passwords(handle->config, err) < 0 ||
        !(handle->runtime = mb_runtime_new(&handle->loop, handle->config, &hooks, err)))
        return -1;
    return mb_templar_add_plugins(mb_runtime_templar(handle->runtime), run->dirs.items[0], err);
}

static int prepare(struct run *run, const char *pattern, const char *args, struct mb_error *err)
{
    const struct mb_task *task = &run->task;

    if (!pattern || !task->module || !*task->module)
        return mb_fail(err, MB_ERR_INPUT, "a task needs a pattern and a module");
    if (mb_api_settle(run->handle, err) < 0 || describe_task(run, args, err) < 0 ||
        select_hosts(run, pattern, err) < 0 || open_runtime(run, err) < 0)
        return -1;
    return mb_task_check(run->handle->runtime, task->module, task->args, &task->search, err);
}

static void add_run_layers(void *context, struct mb_host *host, struct mb_scope *scope)
{
    const struct run *run = context;

    (void)host;
    mb_scope_add(scope, run->handle->extra_vars, MB_LAYER_DATA);
    mb_scope_add(scope, run->run_vars, MB_LAYER_DATA);
    mb_add_installation_vars(scope, run->handle->runtime);
}

static struct mb_scope *open_scope(void *context, struct mb_host *host, struct mb_error *err)
{
    struct run *run = context;

    return mb_hostvars_open(&run->hostvars, host, err);
}

static void report(void *context, const char *host, const struct mb_result *inner)
{
    struct run *run = context;
    struct modball *handle = run->handle;

    if (!run->callback)
        return;
    json_auto_t *value =
        run->task.no_log ? mb_result_censored(inner->value) : json_incref(inner->value);
    struct modball_result result = {.handle = handle, .host = host, .inner = inner, .value = value};

    uselocale(handle->caller_locale);
    int stop = run->callback(run->context, &result);
    uselocale(handle->own_locale);
    mb_strv_free(&result.texts);
    if (stop && !mb_runtime_cancelled(handle->runtime))
        mb_runtime_cancel(handle->runtime);
}

/* Leaves a message in `err` for any code but MODBALL_OK. */
static enum modball_code fan_out(struct run *run, struct mb_error *err)
{
    struct modball *handle = run->handle;

    run->hostvars = (struct mb_hostvars){handle->inventory, mb_runtime_templar(handle->runtime),
                                         add_run_layers, run};
    uv_update_time(&handle->loop);
    struct mb_tally tally = mb_fanout_run(&(struct mb_fanout){
        .runtime = handle->runtime,
        .hosts = &run->hosts,
        .task = run->task,
        .keep_links = true,
        .open_scope = open_scope,
        .report = report,
        .context = run,
    });
    handle->idle_since = seconds_since_boot();

    if (mb_runtime_cancelled(handle->runtime)) {
        mb_api_disconnect(handle);
        mb_fail(err, MB_ERR_HOST, "cancelled, with %zu of %zu hosts not started",
                tally.total - tally.done, tally.total);
        return MODBALL_CANCELLED;
    }
    if (!tally.failed && !tally.unreachable)
        return MODBALL_OK;
    mb_fail(err, MB_ERR_HOST, "%zu failed and %zu unreachable, of %zu", tally.failed,
            tally.unreachable, tally.total);
    return MODBALL_HOSTS_FAILED;
}

enum modball_code modball_run(struct modball *handle, const char *pattern, const char *module,
                              const char *args, modball_result_fn *callback, void *context)
{
    struct run run = {
        .handle = handle, .callback = callback, .context = context, .task.module = module};

    if (!mb_api_enter(handle))
        return MODBALL_INVALID;
    int status = prepare(&run, pattern, args, &handle->error);
    enum modball_code outcome = status == 0 ? fan_out(&run, &handle->error) : MODBALL_OK;

    json_decref(run.task.args);
    json_decref(run.run_vars);
    mb_strv_free(&run.dirs);
    mb_hosts_free(&run.hosts);
    enum modball_code code = mb_api_leave(handle, outcome == MODBALL_OK ? status : -1);
    return outcome == MODBALL_OK ? code : outcome;
}
