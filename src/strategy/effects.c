#include "strategy/effects.h"

#include "data/json_merge.h"
#include "executor/fact_cache.h"

#define WHOLE_RUN "_run"

/* This and the next return whether the inventory changed, or -1. */
static mb_waits int add_host(struct mb_run *run, const json_t *wanted, struct mb_error *err)
{
    const json_t *given = json_object_get(wanted, "host_name");
    mb_auto_strv struct mb_strv groups = {0};
    mb_auto_buf struct mb_buf name = {0};

    if (given && !json_is_null(given))
        mb_json_add_str(&name, given);
    mb_read_names(json_object_get(wanted, "groups"), &groups);
    if (mb_buf_check(&name, err) < 0 || mb_strv_check(&groups, err) < 0)
        return -1;
    if (strlen(mb_buf_str(&name)) < name.len)
        return mb_fail(err, MB_ERR_INPUT, "a host's name may not hold a NUL");

    bool is_new = !mb_inventory_find(run->options->inventory, mb_buf_str(&name));
    int changed = mb_inventory_add_host(run->options->inventory, mb_buf_str(&name), &groups,
                                        json_object_get(wanted, "host_vars"), err);
    if (changed > 0 && is_new && mb_fact_cache_load(run->vars, name.data, err) < 0)
        return -1;
    return changed;
}

static int add_group(struct mb_run *run, struct mb_host *host, const json_t *effects,
                     struct mb_error *err)
{
    mb_auto_strv struct mb_strv parents = {0};
    mb_auto_buf struct mb_buf name = {0};

    mb_json_add_str(&name, json_object_get(effects, "add_group"));
    mb_read_names(json_object_get(effects, "parent_groups"), &parents);
    if (mb_buf_check(&name, err) < 0 || mb_strv_check(&parents, err) < 0)
        return -1;
    return mb_inventory_group_host(run->options->inventory, host, mb_buf_str(&name), &parents, err);
}

/* A new reference. A value of another kind than the old one is dropped, as in Ansible. */
static json_t *aggregate(json_t *old, json_t *more)
{
    json_int_t sum;

    if (json_is_integer(old) && json_is_integer(more) &&
        !__builtin_add_overflow(json_integer_value(old), json_integer_value(more), &sum))
        return json_integer(sum);
    if (json_is_real(old) && json_is_real(more))
        return json_real(json_real_value(old) + json_real_value(more));
    if (mb_json_is_string(old) && mb_json_is_string(more))
        return mb_json_format("%s%s", json_string_value(old), json_string_value(more));
    if (json_typeof(old) != json_typeof(more) || !(json_is_object(old) || json_is_array(old)))
        return json_incref(old);

    json_auto_t *both = json_copy(old);
    int status =
        json_is_array(old) ? json_array_extend(both, more) : mb_json_combine(both, more, true);
    return status < 0 ? NULL : mb_take(&both);
}

static int add_stats_for(struct mb_run *run, const char *owner, const json_t *wanted)
{
    bool aggregates = mb_json_truthy(json_object_get(wanted, "aggregate"));
    const char *name;
    json_t *value;
    int failed = 0;

    if (!run->custom_stats)
        run->custom_stats = json_object();
    if (!json_object_get(run->custom_stats, owner))
        failed |= mb_json_set(run->custom_stats, owner, json_object());

    json_t *stats = json_object_get(run->custom_stats, owner);
    json_object_foreach(json_object_get(wanted, "data"), name, value) {
        json_t *old = aggregates ? json_object_get(stats, name) : NULL;

        failed |= mb_json_set(stats, name, old ? aggregate(old, value) : json_incref(value));
    }
    return failed;
}

static int add_stats(struct mb_run *run, const struct mb_task_plan *plan,
                     const struct mb_host_state *state, const json_t *wanted)
{
    const struct mb_host_set *batch = &run->vars->play_hosts.batch;
    const json_t *per_host = json_object_get(wanted, "per_host");
    int failed = 0;

    if (!json_object_size(json_object_get(wanted, "data")))
        return 0;
    if (per_host && !mb_json_truthy(per_host))
        return add_stats_for(run, WHOLE_RUN, wanted);
    if (!plan->run_once)
        return add_stats_for(run, state->name, wanted);
    for (size_t i = 0; i < batch->count; i++)
        failed |= add_stats_for(run, batch->items[i]->name, wanted);
    return failed;
}

mb_waits int mb_apply_effects(struct mb_run *run, const struct mb_task_plan *plan,
                              struct mb_host_state *state, struct mb_result *result,
                              struct mb_error *err)
{
    const json_t *host = json_object_get(result->effects, "add_host");

    if (add_stats(run, plan, state, json_object_get(result->effects, "ansible_stats")) < 0)
        return mb_fail_memory(err);
    if (!host && !json_object_get(result->effects, "add_group"))
        return 0;

    int changed =
        host ? add_host(run, host, err) : add_group(run, state->host, result->effects, err);
    if (changed < 0)
        return -1;
    result->status = changed ? MB_STATUS_CHANGED : MB_STATUS_OK;
    return mb_json_set(result->value, "changed", json_boolean(changed)) < 0 ? mb_fail_memory(err)
                                                                            : 0;
}
