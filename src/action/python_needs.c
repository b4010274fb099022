#include "action/python_needs.h"

#include "action/module.h"
#include "base/text.h"
#include "payload/stubs.h"
#include "template/template.h"

/* Other actions take options of their own, and make up their modules' arguments. */
static bool passes_options_on(const struct mb_module *module)
{
    static const char *const actions[] = {"ansible.builtin.service", "ansible.builtin.unarchive",
                                          "ansible.builtin.uri", NULL};

    return !module->action || mb_one_of(module->action, actions);
}

static const char *lacking_option(struct mb_runtime *runtime, const char *native,
                                  const json_t *args)
{
    const char *name;
    json_t *value;

    json_object_foreach((json_t *)args, name, value)
        if (!mb_has_template(value) && mb_stubs_lack(runtime->stubs, native, name, value))
            return name;
    return NULL;
}

bool mb_task_needs_python(struct mb_runtime *runtime, const char *name, const json_t *args,
                          const struct mb_search *search, struct mb_buf *why)
{
    const struct mb_module *module;
    const char *native, *option;
    struct mb_error ignored;

    if (mb_module_find(runtime, name, search, &module, &native, &ignored) < 0 || !module ||
        module->style != MB_STYLE_PYTHON)
        return false;
    if (!native)
        mb_buf_printf(why, "%s needs Python", name);
    else if (passes_options_on(module) && (option = lacking_option(runtime, native, args)))
        mb_buf_printf(why, "%s needs Python for its option '%s'", name, option);
    else
        return false;
    return true;
}

void mb_runtime_set_python_tasks(struct mb_runtime *runtime, json_t *python_tasks)
{
    runtime->python_tasks = python_tasks;
    runtime->python_tasks_told = 0;
}

void mb_warn_of_python_tasks(struct mb_runtime *runtime, const char *host)
{
    const char *message;
    json_t *told;

    if (runtime->python_tasks_told == json_object_size(runtime->python_tasks))
        return;
    runtime->python_tasks_told = json_object_size(runtime->python_tasks);
    json_object_foreach(runtime->python_tasks, message, told) {
        if (json_is_true(told))
            continue;
        mb_log(runtime->hooks.log, MB_LOG_WARNING, host,
               "%s, so it will fail here without --carry-python", message);
        mb_json_set(runtime->python_tasks, message, json_true());
    }
}
