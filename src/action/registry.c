#include "action/registry.h"

#include "action/module.h"
#include "base/text.h"
#include "module/args.h"
#include "payload/contents.h"
#include "payload/packer.h"

/* Ansible's own action plugins that have a counterpart here. */
static const struct {
    const char *name;
    const struct mb_action *action;
} builtins[] = {
    {"assert", &mb_action_assert},
    {"async_status", &mb_action_async_status},
    {"command", &mb_action_command},
    {"copy", &mb_action_copy},
    {"debug", &mb_action_debug},
    {"dnf", &mb_action_dnf},
    {"fail", &mb_action_fail},
    {"fetch", &mb_action_fetch},
    {"gather_facts", &mb_action_gather_facts},
    {"include_vars", &mb_action_include_vars},
    {"package", &mb_action_package},
    {"raw", &mb_action_raw},
    {"script", &mb_action_script},
    {"service", &mb_action_service},
    {"set_fact", &mb_action_set_fact},
    {"shell", &mb_action_shell},
    {"template", &mb_action_template},
    {"unarchive", &mb_action_unarchive},
    {"uri", &mb_action_uri},
    {"yum", &mb_action_dnf},
};

static const struct mb_action *builtin_action(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(builtins); i++)
        if (mb_streq(name, builtins[i].name))
            return builtins[i].action;
    return NULL;
}

static const struct mb_action *plugin_action(struct mb_runtime *runtime,
                                             const struct mb_module *module, struct mb_error *err)
{
    if (module->style == MB_STYLE_POWERSHELL || mb_after(module->short_name, "win_"))
        return mb_fail_null(err, MB_ERR_UNSUPPORTED, "%s is for Windows, which is out of scope",
                            module->name);
    if (!mb_finder_installation(runtime->finder, err))
        return mb_fail_null(
            err, MB_ERR_UNSUPPORTED,
            "the action plugin %s needs Ansible; install it, or give --ansible-root",
            module->action);
    return &mb_action_plugin;
}

static int check_options(const struct mb_action *action, const char *name, const json_t *args,
                         struct mb_error *err)
{
    const char *key;
    json_t *value;

    if (!action->options || action->ignores_others)
        return 0;
    json_object_foreach((json_t *)args, key, value) {
        struct mb_suggestion suggestion = {.typed = key};
        if (mb_one_of(key, action->options))
            continue;
        for (const char *const *option = action->options; *option; option++)
            mb_suggest(&suggestion, *option);
        if (suggestion.best[0])
            return mb_fail(err, MB_ERR_INPUT, "Invalid options for %s: %s; did you mean '%s'?",
                           name, key, suggestion.best);
        return mb_fail(err, MB_ERR_INPUT, "Invalid options for %s: %s", name, key);
    }
    return 0;
}

static const struct mb_action *find_action(struct mb_runtime *runtime, const char *name,
                                           const struct mb_search *search, struct mb_error *err)
{
    const struct mb_module *module = mb_runtime_find_module(runtime, name, search, err);
    const struct mb_action *action;

    /* With no Ansible installed there are still our own actions, and the stub's modules. */
    if (!module && err->code == MB_ERR_NOT_FOUND &&
        (action = builtin_action(mb_args_short_name(name))))
        return action;
    if (module && module->action)
        return (action = builtin_action(mb_after(module->action, "ansible.builtin.")))
                   ? action
                   : plugin_action(runtime, module, err);
    return mb_module_check(runtime, name, search, err) < 0 ? NULL : &mb_action_module;
}

/* What stands in place of a module for modball's own commands. */
static const struct mb_action *own_action(const char *name)
{
    static const struct {
        const char *name;
        const struct mb_action *action;
    } own[] = {
        {MB_CLEAN_ACTION, &mb_action_clean},
        {MB_KEPT_ACTION, &mb_action_kept},
        {MB_FETCH_KEPT_ACTION, &mb_action_fetch_kept},
        {MB_REPLAY_KEPT_ACTION, &mb_action_replay_kept},
    };

    for (size_t i = 0; i < MB_COUNT(own); i++)
        if (mb_streq(name, own[i].name))
            return own[i].action;
    return NULL;
}

const struct mb_action *mb_action_for(struct mb_runtime *runtime, const char *module,
                                      const json_t *args, const struct mb_search *search,
                                      struct mb_error *err)
{
    const struct mb_action *action = own_action(module);

    if (mb_names_payload(module))
        return mb_packer_open(runtime->packer, module, err) ? &mb_action_replay : NULL;
    if (!action)
        action = find_action(runtime, module, search, err);
    return action && check_options(action, module, args, err) == 0 ? action : NULL;
}

void mb_action_warn_of_ignored(const struct mb_action *action, const char *module,
                               const json_t *args, const struct mb_log *log)
{
    const char *key;
    json_t *value;

    json_object_foreach((json_t *)args, key, value)
        if (action->ignores_others && !mb_one_of(key, action->options))
            mb_log(log, MB_LOG_WARNING, NULL, "%s has no option '%s', so it is ignored", module,
                   key);
}

bool mb_module_exists(struct mb_runtime *runtime, const char *module,
                      const struct mb_search *search)
{
    struct mb_error err;

    return mb_runtime_find_module(runtime, module, search, &err) ||
           builtin_action(mb_args_short_name(module));
}

bool mb_module_stays_on_host(struct mb_runtime *runtime, const char *module,
                             const struct mb_search *search)
{
    struct mb_error err;
    const struct mb_action *action = mb_action_for(runtime, module, NULL, search, &err);

    return action == &mb_action_module || action == &mb_action_command ||
           action == &mb_action_shell || action == &mb_action_package ||
           action == &mb_action_service || action == &mb_action_dnf;
}

bool mb_module_contacts_no_host(struct mb_runtime *runtime, const char *module,
                                const struct mb_search *search)
{
    struct mb_error err;
    const struct mb_action *action = mb_action_for(runtime, module, NULL, search, &err);

    return action && action->contacts_no_host;
}

const char *mb_task_resolve(struct mb_runtime *runtime, const char *module,
                            const struct mb_search *search)
{
    struct mb_error unused;
    const struct mb_module *found = mb_runtime_find_module(runtime, module, search, &unused);

    return found ? found->name : module;
}

const char *mb_task_expression_argument(const char *module)
{
    const char *name = mb_args_short_name(module);

    return mb_streq(name, "assert") ? "that" : mb_streq(name, "debug") ? "var" : NULL;
}

int mb_task_check(struct mb_runtime *runtime, const char *module, const json_t *args,
                  const struct mb_search *search, struct mb_error *err)
{
    const struct mb_action *action =
        mb_action_for(runtime, module, args, search ? search : &(struct mb_search){0}, err);

    if (!action)
        return -1;
    mb_action_warn_of_ignored(action, module, args, runtime->hooks.log);
    return 0;
}
