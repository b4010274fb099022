/* The other side is plugin/python/mb_cache.py. */
#include "executor/fact_cache.h"

#include "config/config.h"
#include "executor/facts.h"
#include "plugin/worker.h"

/* Ansible's mark on the facts of a host that `gathering = smart` may pass over. */
#define GATHERED "_ansible_facts_gathered"

static void warn(const struct mb_variable_manager *vars, const struct mb_error *cause)
{
    const struct mb_run_options *options = &vars->project->options;

    if (!mb_runtime_cancelled(options->runtime))
        mb_log(options->log, MB_LOG_WARNING, NULL, "going on without the fact cache: %s",
               cause->message);
}

static bool is_open(const struct mb_variable_manager *vars)
{
    return vars->fact_cache && !vars->fact_cache_failed;
}

/* Takes over `request`. Gives a new reference, or NULL if there is no cache or it failed. */
static mb_waits json_t *ask(struct mb_variable_manager *vars, json_t *request)
{
    json_auto_t *owned = request;
    struct mb_error err;
    json_t *reply = is_open(vars) ? mb_worker_call(vars->fact_cache, mb_take(&owned), &err) : NULL;

    if (!reply && is_open(vars)) {
        vars->fact_cache_failed = true;
        warn(vars, &err);
    }
    return reply;
}

/* Cached facts are a host's word, so they are filtered as fresh ones are. */
mb_waits int mb_fact_cache_load(struct mb_variable_manager *vars, const char *name,
                                struct mb_error *err)
{
    struct mb_host *host = mb_inventory_find(vars->project->options.inventory, name);
    json_auto_t *facts = host ? ask(vars, json_pack("[so]", "get", mb_json_string(name))) : NULL;

    if (!json_object_size(facts))
        return 0;

    struct mb_host_state *state = mb_host_states_get(&vars->host_states, host, err);
    if (!state || mb_host_state_open(state) < 0)
        return mb_fail_memory(err);
    state->gathered |= json_is_true(json_object_get(facts, GATHERED));
    json_object_del(facts, GATHERED);
    return mb_facts_add(state, facts, NULL, err);
}

mb_waits void mb_fact_cache_store(struct mb_variable_manager *vars, struct mb_host_state *state)
{
    struct mb_error ignored; /* ask() reports the want of memory */

    if (is_open(vars))
        json_decref(ask(vars, json_pack("[soo{sb}]", "update", mb_json_string(state->name),
                                        mb_view_mapping(&mb_facts_by_name, &state->facts, &ignored),
                                        GATHERED, state->gathered)));
}

static mb_waits void forget(struct mb_variable_manager *vars, const char *host)
{
    json_decref(ask(vars, json_pack("[so]", "delete", mb_json_string(host))));
}

mb_waits void mb_fact_cache_clear(struct mb_variable_manager *vars, struct mb_host_state *state)
{
    mb_facts_clear(state);
    forget(vars, state->name);
}

static mb_waits int flush(struct mb_variable_manager *vars, struct mb_error *err)
{
    mb_auto_hosts struct mb_hosts hosts = {0};

    if (mb_inventory_select(vars->project->options.inventory, "all", &hosts, err) < 0)
        return -1;
    for (size_t i = 0; i < hosts.count; i++)
        forget(vars, mb_host_name(hosts.items[i]));
    forget(vars, "localhost");
    return 0;
}

mb_waits int mb_fact_cache_open(struct mb_variable_manager *vars, const struct mb_strv *dirs,
                                struct mb_error *err)
{
    const struct mb_run_options *options = &vars->project->options;
    const char *plugin = mb_config_string(options->config, MB_CFG_FACT_CACHING);
    struct mb_worker_options worker = {
        .program = "mb_cache", .name = "the cache plugin", .dirs = dirs};
    size_t index;
    json_t *name;

    if (mb_streq(plugin, "memory") || mb_streq(plugin, "ansible.builtin.memory"))
        return 0;
    if (!(vars->fact_cache = mb_worker_start(mb_runtime_plugins(options->runtime), &worker, err)))
        warn(vars, err);

    json_t *hosts = json_object_get(mb_inventory_groups(options->inventory, err), "all");
    json_auto_t *names = ask(vars, json_pack("[soO]", "open", mb_json_string(plugin), hosts));
    if (options->flush_cache && flush(vars, err) < 0)
        return -1;
    json_array_foreach(names, index, name)
        if (json_is_string(name) && mb_fact_cache_load(vars, json_string_value(name), err) < 0)
            return -1;
    return 0;
}
