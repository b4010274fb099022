#include "action/registry.h"

#include "action/module.h"
#include "base/text.h"
#include "module/args.h"

#include <fnmatch.h>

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

/* Modules that are safe to run without their action plugin, but for the options that the plugin
 * handles on the controller: some always, and some when they hold a relative path to look up. */
static const struct {
    const char *pattern;
    const char *refused[2];
    const char *looked_up[4];
} safe_when_bare[] = {
    {"kubernetes.core.k8s*", {"template"}, {"src", "kubeconfig", "local_path"}},
    {"kubernetes.core.helm*", {NULL}, {"kubeconfig"}},
};

static const struct mb_action *builtin_action(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(builtins); i++)
        if (mb_streq(name, builtins[i].name))
            return builtins[i].action;
    return NULL;
}

static int check_bare(const struct mb_module *module, const json_t *args, struct mb_error *err)
{
    for (size_t i = 0; i < MB_COUNT(safe_when_bare); i++) {
        if (fnmatch(safe_when_bare[i].pattern, module->name, 0) != 0)
            continue;
        for (const char *const *option = safe_when_bare[i].refused; *option; option++)
            if (json_object_get(args, *option))
                return mb_fail(err, MB_ERR_UNSUPPORTED,
                               "the option '%s' of %s needs its action plugin, which modball lacks",
                               *option, module->name);
        for (const char *const *option = safe_when_bare[i].looked_up; *option; option++) {
            const char *path = mb_json_get_string(args, *option);
            if (path && !strchr("/~{", path[0]) && !strstr(path, "://"))
                return mb_fail(err, MB_ERR_UNSUPPORTED,
                               "a relative '%s' for %s needs its action plugin, which modball "
                               "lacks; give an absolute path on the host",
                               *option, module->name);
        }
        return 0;
    }
    return mb_fail(err, MB_ERR_UNSUPPORTED,
                   "%s needs the action plugin %s on the controller, which modball does not have",
                   module->name, module->action);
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
            return mb_fail(err, MB_ERR_INPUT, "%s has no option '%s'; did you mean '%s'?", name,
                           key, suggestion.best);
        return mb_fail(err, MB_ERR_INPUT, "%s has no option '%s'", name, key);
    }
    return 0;
}

static const struct mb_action *find_action(struct mb_runtime *runtime, const char *name,
                                           const json_t *args, const struct mb_search *search,
                                           struct mb_error *err)
{
    const struct mb_module *module =
        mb_find_module(runtime->finder, name, search->module_dirs, search->collections, err);
    const struct mb_action *action;

    /* With no Ansible installed there are still our own actions, and the stub's modules. */
    if (!module && err->code == MB_ERR_NOT_FOUND &&
        (action = builtin_action(mb_args_short_name(name))))
        return action;
    if (module && module->action) {
        if ((action = builtin_action(mb_after(module->action, "ansible.builtin."))))
            return action;
        if (check_bare(module, args, err) < 0)
            return NULL;
    }
    return mb_module_check(runtime, name, search, err) < 0 ? NULL : &mb_action_module;
}

const struct mb_action *mb_action_for(struct mb_runtime *runtime, const char *module,
                                      const json_t *args, const struct mb_search *search,
                                      struct mb_error *err)
{
    const struct mb_action *action = mb_streq(module, MB_CLEAN_ACTION)
                                         ? &mb_action_clean
                                         : find_action(runtime, module, args, search, err);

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
