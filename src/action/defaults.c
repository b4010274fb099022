#include "action/defaults.h"

#include "action/runtime.h"
#include "base/text.h"
#include "module/args.h"
#include "template/template.h"

/* NULL if it cannot be found, which its task will say. */
static const struct mb_module *find(struct mb_runtime *runtime, const struct mb_task *task,
                                    const char *name)
{
    struct mb_error ignored;

    return mb_runtime_find_module(runtime, name, &task->search, &ignored);
}

/* Ansible knows a task by its action plugin, unless that is only borrowed. */
static const char *known_as(const struct mb_module *module)
{
    return module->action && !module->borrows_action ? module->action : module->name;
}

/* A short name covers the builtin and whatever hides it; the builtin's full name does not. */
static bool names_module(struct mb_runtime *runtime, const struct mb_task *task, const char *entry,
                         const char *module)
{
    bool is_namesake = mb_streq(mb_args_short_name(entry), mb_args_short_name(module));

    if (is_namesake && !mb_after(entry, "ansible.builtin."))
        return true;

    const struct mb_module *named = find(runtime, task, entry), *own = find(runtime, task, module);
    return named && own ? mb_streq(known_as(named), known_as(own)) : is_namesake;
}

static int names_its_group(struct mb_runtime *runtime, const struct mb_task *task,
                           const char *entry, const char *module, struct mb_error *err)
{
    const char *group = mb_after(entry, "group/");
    const struct mb_module *own = group ? find(runtime, task, module) : NULL;

    bool validates = mb_config_bool(runtime->config, MB_CFG_VALIDATE_ACTION_GROUPS);

    return own ? mb_module_in_group(runtime->finder, own, module, group, validates, err) : 0;
}

static mb_waits int add_entry(const struct mb_task *task, const json_t *entry, json_t *defaults,
                              struct mb_error *err)
{
    json_auto_t *value = mb_template(task->scope, entry, err);

    if (!value)
        return mb_fail_within(err, "in 'module_defaults'");
    if (json_is_null(value) || mb_template_omitted(task->scope, value))
        return 0;
    if (!json_is_object(value))
        return mb_fail(err, MB_ERR_INPUT, "an entry of module_defaults must be a mapping, not %s",
                       mb_json_kind(value));
    return json_object_update(defaults, value) < 0 ? mb_fail_memory(err) : 0;
}

mb_waits int mb_add_module_defaults(struct mb_runtime *runtime, const struct mb_task *task,
                                    const char *module, json_t *args, struct mb_error *err)
{
    json_auto_t *defaults = task->module_defaults ? json_object() : NULL;
    const json_t *own = NULL;
    const char *name;
    json_t *entry;

    if (!task->module_defaults)
        return 0;
    json_object_foreach(task->module_defaults, name, entry) {
        int in_group = names_its_group(runtime, task, name, module, err);

        if (in_group < 0 || (in_group && add_entry(task, entry, defaults, err) < 0))
            return -1;
        if (!mb_after(name, "group/") && names_module(runtime, task, name, module))
            own = entry;
    }
    if (own && add_entry(task, own, defaults, err) < 0)
        return -1;

    const char *expression = mb_task_expression_argument(module);
    if (expression && json_object_get(defaults, expression))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "'%s' is an expression, so it must be written in the task itself",
                       expression);
    return json_object_update_missing(args, defaults) < 0 ? mb_fail_memory(err) : 0;
}
