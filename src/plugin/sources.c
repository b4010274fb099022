#include "plugin/sources.h"

static const unsigned char action_py[] = {
#include "src/plugin/python/mb_action.py.inc"
};
static const unsigned char ansible_py[] = {
#include "src/plugin/python/mb_ansible.py.inc"
};
static const unsigned char cache_py[] = {
#include "src/plugin/python/mb_cache.py.inc"
};
static const unsigned char caching_channel_py[] = {
#include "src/plugin/python/mb_caching_channel.py.inc"
};
static const unsigned char callbacks_py[] = {
#include "src/plugin/python/mb_callbacks.py.inc"
};
static const unsigned char channel_py[] = {
#include "src/plugin/python/mb_channel.py.inc"
};
static const unsigned char connection_py[] = {
#include "src/plugin/python/mb_connection.py.inc"
};
static const unsigned char environment_py[] = {
#include "src/plugin/python/mb_environment.py.inc"
};
static const unsigned char inventory_py[] = {
#include "src/plugin/python/mb_inventory.py.inc"
};
static const unsigned char lookup_plugins_py[] = {
#include "src/plugin/python/mb_lookup_plugins.py.inc"
};
static const unsigned char lookups_py[] = {
#include "src/plugin/python/mb_lookups.py.inc"
};
static const unsigned char main_py[] = {
#include "src/plugin/python/mb_main.py.inc"
};
static const unsigned char model_py[] = {
#include "src/plugin/python/mb_model.py.inc"
};
static const unsigned char plugins_py[] = {
#include "src/plugin/python/mb_plugins.py.inc"
};
static const unsigned char prompt_py[] = {
#include "src/plugin/python/mb_prompt.py.inc"
};
static const unsigned char results_py[] = {
#include "src/plugin/python/mb_results.py.inc"
};
static const unsigned char rules_py[] = {
#include "src/plugin/python/mb_rules.py.inc"
};
static const unsigned char server_py[] = {
#include "src/plugin/python/mb_server.py.inc"
};
static const unsigned char task_vars_py[] = {
#include "src/plugin/python/mb_task_vars.py.inc"
};
static const unsigned char values_py[] = {
#include "src/plugin/python/mb_values.py.inc"
};
static const unsigned char variables_py[] = {
#include "src/plugin/python/mb_variables.py.inc"
};
static const unsigned char worker_py[] = {
#include "src/plugin/python/mb_worker.py.inc"
};

static const struct {
    const char *name;
    const unsigned char *source;
} modules[] = {
    {"mb_action", action_py},         {"mb_ansible", ansible_py},
    {"mb_cache", cache_py},           {"mb_caching_channel", caching_channel_py},
    {"mb_callbacks", callbacks_py},   {"mb_channel", channel_py},
    {"mb_connection", connection_py}, {"mb_environment", environment_py},
    {"mb_inventory", inventory_py},   {"mb_lookup_plugins", lookup_plugins_py},
    {"mb_lookups", lookups_py},       {"mb_main", main_py},
    {"mb_model", model_py},           {"mb_plugins", plugins_py},
    {"mb_prompt", prompt_py},         {"mb_rules", rules_py},
    {"mb_server", server_py},         {"mb_task_vars", task_vars_py},
    {"mb_values", values_py},         {"mb_variables", variables_py},
    {"mb_worker", worker_py},         {"mb_results", results_py},
};

json_t *mb_python_sources(void)
{
    json_auto_t *sources = json_object();
    int failed = 0;

    for (size_t i = 0; i < MB_COUNT(modules); i++)
        failed |=
            mb_json_set(sources, modules[i].name, mb_json_string((const char *)modules[i].source));
    return failed ? NULL : mb_take(&sources);
}
