#include "executor/item.h"

#include "config/config.h"
#include "executor/conditions.h"
#include "executor/debugger.h"
#include "executor/register.h"
#include "executor/results.h"
#include "executor/task_keywords.h"
#include "playbook/role_spec.h"
#include "playbook/support.h"

/* When in doubt, hide. */
static mb_waits bool is_no_log(const struct mb_item *item)
{
    bool no_log = mb_config_bool(item->plan->vars->project->options.config, MB_CFG_NO_LOG);
    struct mb_error ignored;

    return mb_evaluate_flag(item->plan->task, MB_KW_NO_LOG, item->scope, &no_log, &ignored) < 0 ||
           no_log;
}

mb_waits int mb_item_open(struct mb_item *item, struct mb_progress *progress, json_t *loop_vars,
                          enum mb_layer layer)
{
    item->progress = progress;
    item->plan = progress->plan;
    item->loop_vars = loop_vars;
    item->params.connection = (struct mb_task_connection){
        .plan = item->plan, .state = progress->state, .loop_vars = loop_vars};
    if (!(item->scope = mb_scope_child(progress->scope)))
        return -1;
    mb_scope_add(item->scope, loop_vars, layer);
    item->no_log = is_no_log(item);
    progress->outcome->report.no_log |= item->no_log;
    return 0;
}

void mb_item_free(struct mb_item *item)
{
    mb_task_params_free(&item->params);
    mb_scope_free(item->scope);
    json_decref(item->loop_vars);
}

struct mb_report mb_item_report(const struct mb_item *item, json_t *value, struct mb_result *result)
{
    struct mb_report report = item->progress->outcome->report;

    *result = item->progress->outcome->result;
    result->value = value;
    result->kept = item->has_kept ? result->kept : NULL;
    result->status = mb_status_of(value);
    result->elapsed_ms = mb_now_ms() - item->progress->started_ms;
    report.result = result;
    report.delegate =
        item->params.connection.delegate ? item->params.connection.delegate->name : NULL;
    report.no_log = item->no_log;
    return report;
}

static mb_waits void on_polled(void *owner, json_t *value, bool has_ended)
{
    const struct mb_item *item = owner;
    struct mb_result result;
    struct mb_report report = mb_item_report(item, value, &result);

    item->plan->polled(item->plan->owner, &report, has_ended);
}

/* The task's outcome tells of the last attempt's runner, and of the last payload that was kept. */
static mb_waits void end_attempt(struct mb_item *item, struct mb_result *attempt, bool has_failed)
{
    struct mb_result *whole = &item->progress->outcome->result;

    mb_prune_kept(item->plan->vars->project->options.runtime, &item->params.task, attempt,
                  has_failed);
    whole->runner = attempt->runner;
    if (!attempt->kept)
        return;
    free(whole->kept);
    json_decref(whole->kept_access);
    whole->kept = mb_take(&attempt->kept);
    whole->kept_access = mb_take(&attempt->kept_access);
    item->has_kept = true;
}

static mb_waits json_t *run_with_retries(struct mb_item *item)
{
    const struct mb_task_plan *plan = item->plan;

    for (unsigned attempt = 1;; attempt++) {
        mb_auto_result struct mb_result result = {0};
        struct mb_result shown;
        struct mb_error err;

        if (mb_task_run(plan->vars->project->options.runtime, &item->params.task, &result, &err) <
            0)
            return NULL;
        mb_reword_timeout(plan, &item->params.task, result.value);
        item->no_log |= result.no_log;
        item->progress->outcome->report.no_log |= result.no_log;

        int done = mb_store_variables(item, &result, &err);
        if (done == 0)
            done = mb_judge_attempt(item, attempt, result.value, &err);
        if (done < 0)
            result.value = mb_mark_failed(plan->task, result.value, &err);

        bool has_failed = done && mb_status_of(result.value) == MB_STATUS_FAILED;
        bool repeats = has_failed && mb_debugger_repeats(item, &result);
        end_attempt(item, &result, has_failed && !repeats);
        if (repeats) {
            attempt = 0;
            continue;
        }
        if (done)
            return mb_take(&result.value);

        struct mb_report report = mb_item_report(item, result.value, &shown);
        plan->retry(plan->owner, &report, item->params.retries + 1 - attempt);
        if (!mb_plan_pause(plan, item->params.delay))
            return mb_interrupted_result();
    }
}

static mb_waits int note_include(const struct mb_item *item, struct mb_error *err)
{
    json_t **includes = &item->progress->outcome->includes;
    json_auto_t *args =
        mb_task_params_arguments(item->plan->task, item->plan->task->module, item->scope, err);
    int failed = 0;

    if (!args)
        return -1;
    if (!*includes)
        *includes = json_array();
    while (!failed && json_array_size(*includes) < item->index)
        failed = json_array_append(*includes, json_null());
    failed |= json_array_append_new(
        *includes, json_pack("{sO sO*}", "args", args, "loop_vars", item->loop_vars));
    return failed ? mb_fail_memory(err) : 0;
}

static mb_waits int run_on_controller(const struct mb_item *item, struct mb_error *err)
{
    const struct mb_node *task = item->plan->task;

    item->progress->outcome->result.runner = MB_RUNNER_CONTROLLER;
    if (task->kind == MB_NODE_ROLE_SPEC)
        return mb_role_spec_check(task, item->scope, err);
    return task->kind == MB_NODE_META ? 0 : note_include(item, err);
}

/* Ansible's plugin has the last word on a role's arguments, and the words that playbooks test for.
 */
static mb_waits bool needs_action(const struct mb_item *item)
{
    const struct mb_node *task = item->plan->task;
    struct mb_error ignored;

    if (task->kind != MB_NODE_ROLE_SPEC)
        return task->kind == MB_NODE_TASK;
    return mb_task_has_plugin(item->plan->vars->project->options.runtime, task->module,
                              &(struct mb_search){0}) &&
           !(mb_role_spec_is_plain(task) && mb_role_spec_check(task, item->scope, &ignored) == 0);
}

static json_t *skip(const struct mb_item *item, const json_t *culprit)
{
    const struct mb_node *task = item->plan->task;

    if (task->kind != MB_NODE_META || task->meta != MB_META_END_HOST)
        return mb_skipped_result("Conditional result was False", culprit);

    mb_auto_free char *reason =
        mb_format("end_host conditional evaluated to False, continuing execution for %s",
                  item->progress->state->name);
    return reason ? mb_skipped_result(reason, culprit) : NULL;
}

/* The loader only warns of a value that cannot be honoured, unless it is sure to be reached. */
static mb_waits int check_support(const struct mb_item *item, struct mb_error *err)
{
    for (enum mb_keyword keyword = 0; keyword < MB_KW_COUNT; keyword++) {
        if (!mb_support_is_up_to_task(keyword))
            continue;

        json_auto_t *value = mb_evaluate_keyword(item->plan->task, keyword, item->scope, err);
        if (!value ||
            mb_check_support(&item->plan->vars->project->options, keyword, value, err) < 0)
            return -1;
    }
    return 0;
}

mb_waits json_t *mb_item_run(struct mb_item *item, struct mb_error *loop_error)
{
    const struct mb_task_plan *plan = item->plan;
    const json_t *culprit = NULL;
    struct mb_error err;

    /* A loop over something undefined is no fault in a task that `when` skips. */
    if (loop_error && loop_error->code != MB_ERR_UNDEFINED)
        return mb_error_result(plan, loop_error);

    int due = mb_task_is_due(&item->params.connection, item->scope, &culprit, &err);
    if (due == 0)
        return skip(item, culprit);
    if (due < 0 || loop_error)
        return mb_error_result(plan, loop_error ? loop_error : &err);
    if (check_support(item, &err) < 0)
        return mb_error_result(plan, &err);
    if (!needs_action(item))
        return run_on_controller(item, &err) < 0 ? mb_error_result(plan, &err) : mb_ok_result();
    if (mb_task_params_prepare(&item->params, item->scope, &err) < 0)
        return mb_error_result(plan, &err);
    item->params.task.name = item->progress->outcome->name;
    item->params.task.polled = on_polled;
    item->params.task.owner = item;
    if (plan->vars->project->options.debug == MB_DEBUG_ALL)
        mb_debug_task(&item->params.task);
    return run_with_retries(item);
}

mb_waits int mb_add_notifications(const struct mb_item *item, struct mb_error *err)
{
    json_auto_t *value = mb_evaluate_keyword(item->plan->task, MB_KW_NOTIFY, item->scope, err);
    struct mb_strv *notify = &item->progress->outcome->notify;
    mb_auto_strv struct mb_strv names = {0};

    mb_read_names(value, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!mb_strv_has(notify, names.items[i]))
            mb_strv_add(notify, names.items[i]);
    return value ? mb_strv_check(&names, err) : -1;
}
