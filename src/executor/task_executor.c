#include "executor/task_executor.h"

#include "base/log.h"
#include "executor/results.h"
#include "executor/task_keywords.h"

struct mb_report mb_executor_report(const struct mb_task_executor *executor,
                                    struct mb_result *result)
{
    result->status = mb_status_of(result->value);
    result->runner = executor->runner;
    result->kept = executor->kept;
    result->elapsed_ms = mb_now_ms() - executor->started_ms;
    return (struct mb_report){
        .host = executor->state->name,
        .delegate = executor->params.delegate ? executor->params.delegate->name : NULL,
        .task = executor->name,
        .module = executor->task->module,
        .result = result,
        .no_log = executor->no_log,
        .is_include = mb_node_is_include(executor->task),
    };
}

static void free_timer(uv_handle_t *timer)
{
    free(timer);
}

static void get_up(struct mb_task_executor *executor)
{
    mb_list_remove(&executor->sleeper);
    uv_close(mb_take(&executor->timer), free_timer);
}

static void on_timer(uv_timer_t *timer)
{
    struct mb_task_executor *executor = timer->data;

    get_up(executor);
    executor->wake(executor);
}

int mb_executor_sleep(struct mb_task_executor *executor, double seconds,
                      void (*wake)(struct mb_task_executor *), struct mb_error *err)
{
    uv_loop_t *loop = mb_runtime_loop(executor->dispatch->run->vars->options.runtime);

    if (!(executor->timer = malloc(sizeof *executor->timer)))
        return mb_fail_memory(err);
    uv_timer_init(loop, executor->timer);
    executor->timer->data = executor;
    executor->wake = wake;
    uv_update_time(loop);
    uv_timer_start(executor->timer, on_timer, seconds > 0 ? (uint64_t)(seconds * 1000) : 0, 0);
    mb_list_append(&executor->dispatch->sleepers, &executor->sleeper);
    return 0;
}

static void conclude(struct mb_task_executor *executor)
{
    bool looped = !executor->outcome;
    struct mb_error err;

    if (looped && !(executor->outcome = mb_loop_result(executor->results))) {
        mb_dispatch_out_of_memory(executor->dispatch);
        return;
    }
    if (mb_executor_register(executor, executor->outcome, &err) < 0)
        mb_dispatch_abort(executor->dispatch, &err);

    struct mb_result result = {.value = executor->outcome};
    struct mb_report report = mb_executor_report(executor, &result);
    bool is_failure = result.status == MB_STATUS_FAILED || result.status == MB_STATUS_UNREACHABLE;
    report.no_log = executor->any_no_log;
    report.ignored = is_failure && !executor->any_unignored;
    report.looped = looped && executor->count > 0;
    if (looped)
        report.delegate = NULL;
    mb_dispatch_conclude(executor->dispatch, executor->state, &report, &executor->notify);
}

static void finish(struct mb_task_executor *executor)
{
    if (executor->outcome || executor->results)
        conclude(executor);
    mb_dispatch_vacate(executor->dispatch);
    mb_item_free(executor);
    mb_loop_free(&executor->loop);
    mb_scope_free(executor->scope);
    mb_strv_free(&executor->notify);
    json_decref(executor->results);
    json_decref(executor->outcome);
    free(executor->name);
    free(executor->kept);
    free(executor);
}

/* Ends the task early, with the results of its items so far. */
static void break_off(struct mb_task_executor *executor, const char *why)
{
    executor->outcome = mb_failed_result(why);
    executor->any_unignored = true;
    if (executor->results &&
        mb_json_set(executor->outcome, "results", json_incref(executor->results)) < 0)
        mb_dispatch_out_of_memory(executor->dispatch);
    finish(executor);
}

static const char interrupted[] = "the run was stopped before this task could finish";

void mb_executor_interrupt(struct mb_list *sleeper)
{
    struct mb_task_executor *executor = MB_CONTAINER(sleeper, struct mb_task_executor, sleeper);

    get_up(executor);
    break_off(executor, interrupted);
}

static void resume(struct mb_task_executor *executor)
{
    if (!mb_item_begin(executor))
        mb_executor_advance(executor);
}

void mb_executor_advance(struct mb_task_executor *executor)
{
    struct mb_error err;

    while (executor->next < executor->count) {
        if (executor->dispatch->aborted || mb_run_cancelled(executor->dispatch->run)) {
            break_off(executor, interrupted);
            return;
        }
        if (executor->next > 0 && executor->loop.pause > 0) {
            if (mb_executor_sleep(executor, executor->loop.pause, resume, &err) < 0)
                break_off(executor, err.message);
            return;
        }
        if (mb_item_begin(executor))
            return;
    }
    finish(executor);
}

static void open_loop(struct mb_task_executor *executor)
{
    struct mb_error err;

    if (mb_loop_open(&executor->loop, executor->task, executor->scope, &err) < 0)
        mb_item_for_failed_loop(executor, &err);
    else if ((executor->results = json_array()))
        executor->count = json_array_size(executor->loop.items);
    else
        mb_dispatch_out_of_memory(executor->dispatch);
}

void mb_executor_start(struct mb_dispatch *dispatch, struct mb_host_state *state)
{
    struct mb_task_executor *executor = malloc(sizeof *executor);
    struct mb_error err;

    if (!executor) {
        mb_dispatch_out_of_memory(dispatch);
        mb_dispatch_vacate(dispatch);
        return;
    }
    *executor = (struct mb_task_executor){
        .dispatch = dispatch,
        .task = dispatch->task,
        .state = state,
        .started_ms = mb_now_ms(),
        .count = 1,
    };
    executor->scope = mb_variables(dispatch->run->vars, executor->task, state, MB_VIEW_FULL,
                                   &dispatch->dirs, &err);
    if (!(executor->name = mb_evaluate_name(executor->task, executor->scope))) {
        mb_dispatch_out_of_memory(dispatch);
        finish(executor);
    } else if (!executor->scope) {
        mb_node_blame(executor->task, &err);
        break_off(executor, err.message);
    } else {
        if (mb_task_loops(executor->task))
            open_loop(executor);
        mb_executor_advance(executor);
    }
}
