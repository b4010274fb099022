#include "executor/item.h"

#include "config/config.h"
#include "executor/loop.h"
#include "executor/register.h"
#include "executor/results.h"
#include "executor/task_keywords.h"

static bool is_stopping(const struct mb_task_plan *plan)
{
    return plan->stop->raised || mb_runtime_cancelled(plan->vars->project->options.runtime);
}

/* Adds what the item's result leads to: handlers to notify, or a failure that is not ignored. Takes
 * over `value`, and returns it. */
static mb_waits json_t *apply_status(struct mb_item *item, json_t *value)
{
    const struct mb_node *task = item->plan->task;
    enum mb_status status = mb_status_of(value);
    enum mb_keyword ignoring =
        status == MB_STATUS_FAILED ? MB_KW_IGNORE_ERRORS : MB_KW_IGNORE_UNREACHABLE;
    bool ignored = false;
    struct mb_error err;

    /* If any item of a loop changes something, every item's handlers are notified. */
    if (status == MB_STATUS_OK && item->loop_vars)
        (void)mb_add_notifications(item, &err);
    if (status == MB_STATUS_CHANGED && mb_add_notifications(item, &err) < 0)
        value = mb_mark_failed(task, value, &err);
    else if (!mb_is_failure(status))
        return value;
    if (mb_is_failure(status) && mb_evaluate_flag(task, ignoring, item->scope, &ignored, &err) < 0)
        value = mb_mark_failed(task, value, &err);
    item->progress->failure_counts |= !ignored || is_stopping(item->plan);
    item->ends_loop |= status == MB_STATUS_UNREACHABLE && !ignored;
    return value;
}

static mb_waits json_t *run_once(struct mb_progress *progress, struct mb_error *loop_error)
{
    mb_auto_item struct mb_item item = {0};

    if (mb_item_open(&item, progress, NULL, MB_LAYER_DATA) < 0)
        return NULL;

    json_t *value = apply_status(&item, mb_item_run(&item, loop_error));
    if (item.params.connection.delegate)
        progress->outcome->report.delegate = item.params.connection.delegate->name;
    return value;
}

static mb_waits json_t *report_item(struct mb_item *item, const struct mb_loop *loop, json_t *value)
{
    struct mb_error err;
    json_auto_t *label = mb_loop_label(loop, item->index, item->scope, &err);

    if (!label && mb_status_of(value) != MB_STATUS_SKIPPED)
        value = mb_mark_failed(item->plan->task, value, &err);
    if (value) {
        struct mb_result result;
        struct mb_report report = mb_item_report(item, value, &result);

        report.label = item->no_log ? NULL : label;
        item->plan->item(item->plan->owner, &report);
    }
    return value;
}

static mb_waits json_t *run_item(struct mb_item *item, const struct mb_loop *loop)
{
    json_auto_t *value = mb_item_run(item, NULL);
    struct mb_error err;

    if (json_object_update(value, item->loop_vars) < 0 ||
        mb_register(item->progress, value, false, &err) < 0)
        return NULL;

    int breaks = mb_loop_breaks(loop, item->scope, &err);
    if (breaks < 0)
        value = mb_mark_failed(item->plan->task, value, &err);
    item->ends_loop = breaks != 0;
    return apply_status(item, report_item(item, loop, mb_take(&value)));
}

/* Ends the task early, with the results of its items so far. */
static json_t *break_off(struct mb_progress *progress, json_t *results)
{
    json_auto_t *value = mb_interrupted_result();

    progress->failure_counts = true;
    return mb_json_set(value, "results", json_incref(results)) < 0 ? NULL : mb_take(&value);
}

static mb_waits json_t *run_loop(struct mb_progress *progress, const struct mb_loop *loop)
{
    json_auto_t *results = json_array();

    for (size_t i = 0; i < json_array_size(loop->items); i++) {
        mb_auto_item struct mb_item item = {.index = i};
        json_t *variables;

        if (!mb_plan_pause(progress->plan, i > 0 ? loop->pause : 0))
            return break_off(progress, results);
        if (!(variables = mb_loop_variables(loop, i)) ||
            mb_item_open(&item, progress, variables, loop->layer) < 0 ||
            json_array_append_new(results, run_item(&item, loop)) < 0)
            return NULL;
        if (item.ends_loop)
            break;
    }
    progress->is_loop = true;
    return mb_loop_result(results);
}

/* NULL when out of memory, as from all of the above. */
static mb_waits json_t *run_task(struct mb_progress *progress)
{
    __attribute__((cleanup(mb_loop_free))) struct mb_loop loop = {0};
    const struct mb_node *task = progress->plan->task;
    struct mb_error err;

    if (!mb_node_loops(task))
        return run_once(progress, NULL);
    if (mb_loop_open(&loop, progress->plan, progress->scope, &err) < 0)
        return run_once(progress, &err);
    return run_loop(progress, &loop);
}

static void complete_report(const struct mb_progress *progress)
{
    struct mb_task_outcome *outcome = progress->outcome;
    struct mb_result *result = &outcome->result;
    struct mb_report *report = &outcome->report;

    result->status = mb_status_of(result->value);
    result->elapsed_ms = mb_now_ms() - progress->started_ms;
    report->result = result;
    report->ignored = mb_is_failure(result->status) && !progress->failure_counts;
    report->looped =
        progress->is_loop && json_array_size(json_object_get(result->value, "results")) > 0;
}

/* A timeout that cannot be evaluated yet is reported, if need be, with the task's parameters. */
static mb_waits void limit_templates(const struct mb_task_plan *plan, struct mb_scope *scope)
{
    double seconds = mb_config_number(plan->vars->project->options.config, MB_CFG_TASK_TIMEOUT);
    struct mb_error ignored;

    if (scope && mb_evaluate_number(plan->task, MB_KW_TIMEOUT, scope, &seconds, &ignored) == 0)
        mb_scope_set_timeout(scope, seconds);
}

mb_waits int mb_execute_task(const struct mb_task_plan *plan, struct mb_host_state *state,
                             struct mb_task_outcome *outcome, struct mb_error *err)
{
    const struct mb_node *task = plan->task;
    struct mb_progress progress = {plan, state, outcome, .started_ms = mb_now_ms()};
    mb_auto_scope struct mb_scope *scope =
        mb_variables(plan->vars, task, state, MB_VIEW_FULL, &plan->dirs, err);

    limit_templates(plan, scope);
    if (!(outcome->name = mb_evaluate_name(task, scope)))
        return mb_fail_memory(err);
    outcome->report = (struct mb_report){.node = task,
                                         .host = state->name,
                                         .task = outcome->name,
                                         .module = task->module,
                                         .is_include = mb_node_is_include(task)};
    progress.scope = scope;
    progress.failure_counts = !scope;
    if (!(outcome->result.value = scope ? run_task(&progress) : mb_error_result(plan, err)))
        return mb_fail_memory(err);
    complete_report(&progress);
    return mb_register(&progress, outcome->result.value, progress.is_loop, err);
}

void mb_task_outcome_free(struct mb_task_outcome *outcome)
{
    mb_result_free(&outcome->result);
    free(outcome->name);
    mb_strv_free(&outcome->notify);
    json_decref(outcome->includes);
}

mb_waits bool mb_plan_pause(const struct mb_task_plan *plan, double seconds)
{
    struct mb_runtime *runtime = plan->vars->project->options.runtime;
    double deadline_ms = mb_now_ms() + seconds * 1000;

    while (!is_stopping(plan) &&
           mb_wait_until(mb_runtime_scheduler(runtime), &plan->stop->sleepers, deadline_ms))
        ;
    mb_runtime_admit(runtime);
    return !is_stopping(plan);
}
