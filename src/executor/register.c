#include "executor/register.h"

#include "config/config.h"
#include "data/json_merge.h"
#include "executor/fact_cache.h"
#include "executor/facts.h"
#include "module/args.h"

/* A task that runs once speaks for the whole batch. */
static struct mb_host_set affected_hosts(const struct mb_progress *progress)
{
    if (progress->plan->run_once)
        return progress->plan->vars->play_hosts.batch;
    return (struct mb_host_set){(struct mb_host_state **)&progress->state, 1};
}

static mb_waits int store_facts(const struct mb_item *item, struct mb_host_state *state,
                                json_t *facts, const struct mb_log *log, struct mb_error *err)
{
    if (mb_facts_add(state, facts, log, err) < 0)
        return -1;
    if (json_object_size(facts))
        mb_fact_cache_store(item->plan->vars, state);
    return 0;
}

static mb_waits int store_for_host(const struct mb_item *item, struct mb_host_state *state,
                                   const struct mb_result *result, struct mb_error *err)
{
    const struct mb_node *task = item->plan->task;
    bool is_included = mb_streq(mb_args_short_name(item->params.task.module), "include_vars");
    bool cacheable = false;

    if (mb_host_state_open(state) < 0)
        return mb_fail_memory(err);
    if (!result->variables) {
        state->gathered |= mb_node_gathers(task);
        return store_facts(item, state, json_object_get(result->value, "ansible_facts"),
                           item->plan->vars->project->options.log, err);
    }
    if (mb_json_combine(is_included ? state->included : state->assigned, result->variables,
                        is_included &&
                            mb_config_merges_hashes(item->plan->vars->project->options.config)) < 0)
        return mb_fail_memory(err);
    mb_json_to_bool(json_object_get(item->params.task.args, "cacheable"), &cacheable);
    return cacheable ? store_facts(item, state, result->variables, NULL, err) : 0;
}

mb_waits int mb_store_variables(const struct mb_item *item, struct mb_result *result,
                                struct mb_error *err)
{
    struct mb_host_set set = affected_hosts(item->progress);
    struct mb_host_state *contacted = item->params.connection.delegate;

    if (result->discovered_python &&
        mb_facts_note_python(contacted ? contacted : item->progress->state,
                             result->discovered_python, err) < 0)
        return -1;
    if (result->status != MB_STATUS_OK && result->status != MB_STATUS_CHANGED)
        return 0;
    if (result->effects &&
        item->plan->apply(item->plan->owner, item->progress->state, result, err) < 0)
        return -1;
    if (contacted && item->params.connection.delegate_facts)
        return store_for_host(item, contacted, result, err);
    for (size_t i = 0; i < set.count; i++)
        if (store_for_host(item, set.items[i], result, err) < 0)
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

int mb_register(const struct mb_progress *progress, json_t *value, bool is_loop,
                struct mb_error *err)
{
    const char *name = json_string_value(mb_node_own(progress->plan->task, MB_KW_REGISTER));
    struct mb_host_set set = affected_hosts(progress);

    if (!name || !*name)
        return 0;

    json_auto_t *copy = with_failed(value, is_loop);
    json_object_del(copy, "invocation");
    for (size_t i = 0; i < set.count; i++)
        if (mb_host_state_open(set.items[i]) < 0 ||
            mb_json_set(set.items[i]->assigned, name, json_incref(copy)) < 0)
            return mb_fail_memory(err);
    return 0;
}
