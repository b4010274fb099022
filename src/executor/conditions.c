#include "executor/task_executor.h"

#include "executor/facts.h"
#include "executor/task_keywords.h"
#include "module/args.h"

/* A task that runs once speaks for the whole batch. */
static struct mb_host_set audience(const struct mb_task_executor *executor)
{
    if (executor->dispatch->failures.run_once)
        return executor->dispatch->run->vars->play_hosts.batch;
    return (struct mb_host_set){(struct mb_host_state **)&executor->state, 1};
}

static int teach(const struct mb_task_executor *executor, struct mb_host_state *state,
                 const struct mb_result *result, struct mb_error *err)
{
    bool is_included = mb_streq(mb_args_short_name(executor->task->module), "include_vars");
    json_t *facts = json_object_get(result->value, "ansible_facts");
    bool cacheable = false;

    if (!result->variables) {
        state->gathered |= mb_node_gathers(executor->task);
        return mb_facts_learn(state, facts, executor->dispatch->run->vars->options.log, err);
    }
    if (json_object_update(is_included ? state->included : state->assigned, result->variables) < 0)
        return mb_fail_memory(err);
    mb_json_to_bool(json_object_get(executor->params.task.args, "cacheable"), &cacheable);
    return cacheable ? mb_facts_learn(state, result->variables, NULL, err) : 0;
}

int mb_executor_learn(const struct mb_task_executor *executor, const struct mb_result *result,
                      struct mb_error *err)
{
    struct mb_host_set set = audience(executor);

    if (result->status != MB_STATUS_OK && result->status != MB_STATUS_CHANGED)
        return 0;
    if (executor->params.delegate_facts)
        return teach(executor, executor->params.delegate, result, err);
    for (size_t i = 0; i < set.count; i++)
        if (teach(executor, set.items[i], result, err) < 0)
            return -1;
    return 0;
}

/* A copy in which a task that ran says whether it failed, as does each such item of a loop. */
static json_t *with_failed(json_t *value, bool is_loop)
{
    json_auto_t *copy = json_copy(value);
    json_auto_t *items = is_loop ? json_copy(json_object_get(value, "results")) : NULL;
    int failed = is_loop && mb_json_set(copy, "results", json_incref(items)) < 0;

    for (size_t i = 0; i < json_array_size(items); i++)
        failed |= json_array_set_new(items, i, with_failed(json_array_get(items, i), false));
    if (!is_loop && !json_object_get(copy, "failed") && !json_object_get(copy, "skip_reason"))
        failed |= mb_json_set(copy, "failed", json_false());
    return failed ? NULL : mb_take(&copy);
}

int mb_executor_register(const struct mb_task_executor *executor, json_t *value,
                         struct mb_error *err)
{
    const char *name = json_string_value(mb_node_own(executor->task, MB_KW_REGISTER));
    struct mb_host_set set = audience(executor);

    if (!name)
        return 0;

    json_auto_t *copy = with_failed(value, executor->results && value == executor->outcome);
    int failed = !copy;
    json_object_del(copy, "invocation");
    for (size_t i = 0; i < set.count; i++)
        failed |= mb_json_set(set.items[i]->assigned, name, json_incref(copy));
    return failed ? mb_fail_memory(err) : 0;
}

/* Evaluates a condition that may look at the result so far, by its registered name. */
static int test(const struct mb_task_executor *executor, enum mb_keyword keyword, json_t *value,
                struct mb_error *err)
{
    if (mb_executor_register(executor, value, err) < 0)
        return -1;

    int holds = mb_template_condition(executor->item_scope, mb_node_own(executor->task, keyword),
                                      NULL, err);
    return holds < 0 ? mb_fail_within(err, "in '%s'", mb_keyword_name(keyword)) : holds;
}

static bool has_condition(const struct mb_task_executor *executor, enum mb_keyword keyword)
{
    return mb_listed_count(mb_node_own(executor->task, keyword)) > 0;
}

static int override(const struct mb_task_executor *executor, enum mb_keyword keyword,
                    const char *member, json_t *value, struct mb_error *err)
{
    if (!has_condition(executor, keyword))
        return 0;

    int holds = test(executor, keyword, value, err);
    if (holds < 0)
        return -1;
    if (mb_json_set(value, member, json_boolean(holds)) < 0 ||
        (keyword == MB_KW_FAILED_WHEN &&
         mb_json_set(value, "failed_when_result", json_boolean(holds)) < 0))
        return mb_fail_memory(err);
    return 0;
}

/* No condition is evaluated any more, so a result that one could have failed is no success. */
static int judge_after_stop(const struct mb_task_executor *executor, enum mb_status status,
                            struct mb_error *err)
{
    if (status == MB_STATUS_FAILED ||
        !(has_condition(executor, MB_KW_UNTIL) || has_condition(executor, MB_KW_FAILED_WHEN)))
        return 1;
    return mb_fail(err, MB_ERR_HOST, "the run was stopped before this result could be judged");
}

int mb_executor_judge(const struct mb_task_executor *executor, json_t *value, struct mb_error *err)
{
    enum mb_status status = mb_status_of(value);
    unsigned retries = executor->params.retries;

    /* It may have started on a host that was then lost, so it must not be run again. */
    if (status == MB_STATUS_UNREACHABLE)
        return 1;
    if (mb_run_cancelled(executor->dispatch->run))
        return judge_after_stop(executor, status, err);
    if (retries > 0 && mb_json_set(value, "attempts", json_integer(executor->attempts)) < 0)
        return mb_fail_memory(err);
    if (status != MB_STATUS_SKIPPED &&
        (override(executor, MB_KW_CHANGED_WHEN, "changed", value, err) < 0 ||
         override(executor, MB_KW_FAILED_WHEN, "failed", value, err) < 0))
        return -1;
    if (retries == 0)
        return 1;

    int done = has_condition(executor, MB_KW_UNTIL) ? test(executor, MB_KW_UNTIL, value, err)
                                                    : mb_status_of(value) != MB_STATUS_FAILED;
    if (done != 0 || executor->attempts <= retries)
        return done;
    /* As in Ansible, giving up leaves the first attempt out of the count. */
    if (mb_json_set(value, "attempts", json_integer(retries)) < 0 ||
        mb_json_set(value, "failed", json_true()) < 0)
        return mb_fail_memory(err);
    return 1;
}

static int add_notifications(struct mb_task_executor *executor, struct mb_error *err)
{
    json_auto_t *value =
        mb_evaluate_keyword(executor->task, MB_KW_NOTIFY, executor->item_scope, err);
    mb_auto_strv struct mb_strv names = {0};

    mb_read_names(value, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!mb_strv_has(&executor->notify, names.items[i]))
            mb_strv_add(&executor->notify, names.items[i]);
    return value ? mb_strv_check(&names, err) : -1;
}

int mb_executor_weigh(struct mb_task_executor *executor, const json_t *value, struct mb_error *err)
{
    enum mb_status status = mb_status_of(value);
    bool ignored = false;

    if (status == MB_STATUS_CHANGED)
        return add_notifications(executor, err);
    if (status != MB_STATUS_FAILED && status != MB_STATUS_UNREACHABLE)
        return 0;

    int result = mb_evaluate_flag(
        executor->task, status == MB_STATUS_FAILED ? MB_KW_IGNORE_ERRORS : MB_KW_IGNORE_UNREACHABLE,
        executor->item_scope, &ignored, err);
    executor->any_unignored |= !ignored || mb_run_cancelled(executor->dispatch->run);
    if (status == MB_STATUS_UNREACHABLE && !ignored)
        executor->next = executor->count;
    return result;
}
