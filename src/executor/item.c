/* One item of a turn: its condition, its attempts, and its result. */
#include "executor/task_executor.h"

#include "config/config.h"
#include "executor/results.h"
#include "executor/task_keywords.h"
#include "playbook/role_spec.h"
#include "strategy/includes.h"

static const struct mb_play_options *options_of(const struct mb_task_executor *executor)
{
    return &executor->dispatch->run->vars->options;
}

static json_t *failure(const struct mb_task_executor *executor, struct mb_error *err)
{
    mb_node_blame(executor->task, err);
    return mb_failed_result(err->message);
}

/* Fails a result. Its own message stays, since that often explains why a condition broke. */
static void spoil(const struct mb_task_executor *executor, json_t *value, struct mb_error *err)
{
    const char *own = mb_json_get_string(value, "msg");

    mb_node_blame(executor->task, err);
    json_object_del(value, "skipped");
    if (mb_json_set(value, "failed", json_true()) < 0 ||
        mb_json_set(value, "msg",
                    own && *own ? mb_json_format("%s (the task itself said: %s)", err->message, own)
                                : mb_json_string(err->message)) < 0)
        mb_dispatch_out_of_memory(executor->dispatch);
}

static void report_item(struct mb_task_executor *executor, json_t *value)
{
    const struct mb_run *run = executor->dispatch->run;
    struct mb_result result = {.value = value};
    struct mb_error err;
    json_auto_t *label = mb_loop_label(&executor->loop, json_array_size(executor->results),
                                       executor->item_scope, &err);

    if (!label && mb_status_of(value) != MB_STATUS_SKIPPED)
        spoil(executor, value, &err);

    struct mb_report report = mb_executor_report(executor, &result);
    report.label = executor->no_log ? NULL : label;
    if (run->events->item)
        run->events->item(run->context, &report);
}

static void end_loop_item(struct mb_task_executor *executor, json_t *value)
{
    struct mb_error err;
    int failed = json_object_update(value, executor->loop_vars);

    if (mb_executor_register(executor, value, &err) < 0)
        mb_dispatch_abort(executor->dispatch, &err);

    int breaks = mb_loop_breaks(&executor->loop, executor->item_scope, &err);
    if (breaks < 0)
        spoil(executor, value, &err);
    if (breaks != 0)
        executor->next = executor->count;
    report_item(executor, value);
    if (failed || json_array_append(executor->results, value) < 0)
        mb_dispatch_out_of_memory(executor->dispatch);
}

/* Takes over `value`, which is NULL if memory ran out. */
static void end_item(struct mb_task_executor *executor, json_t *value)
{
    struct mb_error err;

    if (!value) {
        mb_dispatch_out_of_memory(executor->dispatch);
        return;
    }
    if (executor->results)
        end_loop_item(executor, value);
    if (mb_executor_weigh(executor, value, &err) < 0) {
        spoil(executor, value, &err);
        executor->any_unignored = true;
    }
    if (executor->results)
        json_decref(value);
    else
        executor->outcome = value;
}

static void on_result(void *owner, const struct mb_result *result);

static int attempt(struct mb_task_executor *executor, struct mb_error *err)
{
    executor->attempts++;
    return mb_task_start(options_of(executor)->runtime, &executor->params.task, on_result, executor,
                         err);
}

static void retry(struct mb_task_executor *executor)
{
    struct mb_error err;

    if (attempt(executor, &err) < 0) {
        end_item(executor, failure(executor, &err));
        mb_executor_advance(executor);
    }
}

static int schedule_retry(struct mb_task_executor *executor, json_t *value, struct mb_error *err)
{
    const struct mb_run *run = executor->dispatch->run;
    struct mb_result result = {.value = value};
    struct mb_report report = mb_executor_report(executor, &result);

    run->events->retry(run->context, &report, executor->params.retries + 1 - executor->attempts);
    return mb_executor_sleep(executor, executor->params.delay, retry, err);
}

static void on_result(void *owner, const struct mb_result *result)
{
    struct mb_task_executor *executor = owner;
    json_auto_t *value = json_copy(result->value);
    struct mb_error err;

    executor->runner = result->runner;
    if (result->kept) {
        free(executor->kept);
        if (!(executor->kept = strdup(result->kept)))
            mb_dispatch_out_of_memory(executor->dispatch);
    }
    if (value) {
        int verdict = mb_executor_learn(executor, result, &err) < 0
                          ? -1
                          : mb_executor_judge(executor, value, &err);

        if (verdict == 0 && schedule_retry(executor, value, &err) == 0)
            return;
        if (verdict <= 0)
            spoil(executor, value, &err);
    }
    end_item(executor, mb_take(&value));
    mb_executor_advance(executor);
}

/* When in doubt, hide. */
static void decide_no_log(struct mb_task_executor *executor)
{
    struct mb_error ignored;

    executor->no_log = mb_config_bool(options_of(executor)->config, MB_CFG_NO_LOG);
    if (mb_evaluate_flag(executor->task, MB_KW_NO_LOG, executor->item_scope, &executor->no_log,
                         &ignored) < 0)
        executor->no_log = true;
    executor->any_no_log |= executor->no_log;
}

void mb_item_free(struct mb_task_executor *executor)
{
    mb_task_params_free(&executor->params);
    mb_scope_free(mb_take(&executor->item_scope));
    json_decref(mb_take(&executor->loop_vars));
}

static int open_item(struct mb_task_executor *executor, struct mb_error *err)
{
    mb_item_free(executor);
    executor->attempts = 0;
    executor->item_scope = mb_scope_child(executor->scope);
    if (executor->results)
        executor->loop_vars = mb_loop_variables(&executor->loop, executor->next);
    executor->next++;
    if (!executor->item_scope || (executor->results && !executor->loop_vars))
        return mb_fail_memory(err);
    mb_scope_add(executor->item_scope, executor->loop_vars, executor->loop.layer);
    decide_no_log(executor);
    return 0;
}

/* A meta task or an include only says what is wanted; the walk does it once the dispatch is over.
 */
static int do_on_controller(struct mb_task_executor *executor, struct mb_error *err)
{
    executor->runner = "controller";
    if (executor->task->kind == MB_NODE_ROLE_SPEC)
        return mb_role_spec_check(executor->task->args, executor->item_scope, err);
    if (executor->task->kind == MB_NODE_META)
        return 0;

    json_auto_t *args = mb_task_params_arguments(executor->task, executor->item_scope, err);
    if (!args)
        return -1;
    return mb_includes_add(executor->dispatch, executor->state, executor->next - 1, args,
                           executor->loop_vars, err);
}

static int is_due(const struct mb_task_executor *executor, const json_t **culprit,
                  struct mb_error *err)
{
    return mb_task_params_is_due(executor->dispatch, executor->state, executor->item_scope,
                                 executor->loop_vars, culprit, err);
}

static json_t *skipped(const json_t *condition)
{
    return mb_skipped_result("Conditional result was False", condition);
}

bool mb_item_begin(struct mb_task_executor *executor)
{
    const json_t *culprit = NULL;
    struct mb_error err;

    if (open_item(executor, &err) < 0) {
        mb_dispatch_abort(executor->dispatch, &err);
        return false;
    }

    int status = is_due(executor, &culprit, &err);
    if (status == 0) {
        end_item(executor, skipped(culprit));
    } else if (status > 0 && executor->task->kind != MB_NODE_TASK) {
        end_item(executor,
                 do_on_controller(executor, &err) < 0 ? failure(executor, &err) : mb_ok_result());
    } else if (status < 0 ||
               mb_task_params_prepare(&executor->params, executor->dispatch, executor->state,
                                      executor->item_scope, executor->loop_vars, &err) < 0 ||
               attempt(executor, &err) < 0) {
        end_item(executor, failure(executor, &err));
    } else {
        return true;
    }
    return false;
}

/* A loop over something undefined is no fault in a task that `when` skips. */
void mb_item_for_failed_loop(struct mb_task_executor *executor, struct mb_error *why)
{
    const json_t *culprit = NULL;
    struct mb_error err;

    if (open_item(executor, &err) < 0)
        mb_dispatch_abort(executor->dispatch, &err);
    else if (why->code == MB_ERR_UNDEFINED && is_due(executor, &culprit, &err) == 0)
        end_item(executor, skipped(culprit));
    else
        end_item(executor, failure(executor, why));
}
