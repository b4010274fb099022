/* gather_facts: runs the modules that find a host's facts, one after another. */
#include "action/defaults.h"
#include "action/module.h"
#include "action/registry.h"

#include "base/text.h"
#include "data/json_merge.h"
#include "module/args.h"
#include "template/template.h"

#define SETUP "ansible.legacy.setup"

static mb_waits int list_modules(const struct mb_action_context *context, struct mb_strv *names,
                                 struct mb_error *err)
{
    static const char variable[] = "ansible_facts_modules";
    json_auto_t *value = NULL;

    if (!mb_scope_has(context->task->scope, variable))
        mb_strv_add_all(names, mb_config_list(context->runtime->config, MB_CFG_FACTS_MODULES));
    else if (!(value = mb_template_variable(context->task->scope, variable, err)))
        return -1;
    for (size_t i = 0; value && i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const json_t *entry = json_is_array(value) ? json_array_get(value, i) : value;

        if (!mb_json_is_string(entry))
            return mb_fail(err, MB_ERR_INPUT, "%s must name modules", variable);
        mb_strv_split(names, json_string_value(entry), ", ");
    }
    return mb_strv_check(names, err);
}

static mb_waits json_t *run_one(struct mb_action_context *context, const char *name,
                                struct mb_error *err)
{
    static const char *const only_for_setup[] = {"gather_subset", "gather_timeout", "filter",
                                                 "fact_path"};
    const char *module = mb_streq(name, "smart") ? SETUP : name;
    json_auto_t *args = json_copy(context->args);

    json_object_del(args, "parallel");
    for (size_t i = 0; i < MB_COUNT(only_for_setup); i++)
        if (!mb_streq(mb_args_short_name(module), "setup"))
            json_object_del(args, only_for_setup[i]);
    if (mb_add_module_defaults(context->runtime, context->task, module, args, err) < 0)
        return NULL;
    return mb_execute_named(context, module, mb_take(&args), err);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};
    json_auto_t *all = json_object();

    if (list_modules(context, &names, err) < 0)
        return NULL;
    for (size_t i = 0; i < names.count; i++) {
        json_auto_t *result = run_one(context, names.items[i], err);

        if (!result || names.count == 1 || mb_status_of(result) == MB_STATUS_FAILED)
            return mb_take(&result);
        if (mb_status_of(result) != MB_STATUS_SKIPPED && mb_json_combine(all, result, true) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_allocated(mb_take(&all), err);
}

const struct mb_action mb_action_gather_facts = {.run = run};
