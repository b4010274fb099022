/* package, service, dnf and yum, which choose their module by a fact. */
#include "action/defaults.h"
#include "action/module.h"
#include "action/registry.h"

#include "base/text.h"
#include "template/template.h"

struct backends {
    const char *option; /* the argument that overrides the fact */
    const char *fact;
    /* The module for the package or service manager of this name. The caller frees it. */
    char *(*module_for)(struct mb_action_context *context, const char *name, struct mb_error *err);
};

static char *installed_module(struct mb_action_context *context, const char *name,
                              struct mb_error *err)
{
    mb_auto_free char *module = mb_format("%s%s", strchr(name, '.') ? "" : "ansible.legacy.", name);

    if (!module)
        return mb_fail_memory_null(err);
    if (mb_module_check(context->runtime, module, &context->task->search, err) < 0)
        return NULL;
    return mb_take(&module);
}

static char *package_module(struct mb_action_context *context, const char *name,
                            struct mb_error *err)
{
    char *module = installed_module(context, name, err);

    if (!module)
        mb_fail_within(err, "no module for the package manager '%s' (name one with use=)", name);
    return module;
}

static char *service_module(struct mb_action_context *context, const char *given,
                            struct mb_error *err)
{
    static const char *const not_for_systemd[] = {"pattern", "runlevel", "sleep", "arguments",
                                                  "args"};
    mb_auto_free char *name = strdup(given);

    if (!name)
        return mb_fail_memory_null(err);
    mb_lower(name);

    char *module = installed_module(context, name, err);
    if (!module)
        return installed_module(context, "service", err);
    for (size_t i = 0; i < MB_COUNT(not_for_systemd) && mb_streq(name, "systemd"); i++) {
        if (json_object_del(context->args, not_for_systemd[i]) == 0)
            mb_log(context->runtime->hooks.log, MB_LOG_WARNING, context->task->host,
                   "ignoring '%s', which systemd does not use", not_for_systemd[i]);
    }
    return module;
}

static char *dnf_module(struct mb_action_context *context, const char *name, struct mb_error *err)
{
    if (mb_one_of(name, (const char *const[]){"dnf", "dnf4", "yum4", NULL}))
        return installed_module(context, "dnf", err);
    if (mb_streq(name, "dnf5") || mb_streq(name, "yum"))
        return installed_module(context, name, err);
    return mb_fail_null(err, MB_ERR_HOST,
                        "the package manager is '%s', not dnf or yum; use_backend can name one",
                        name);
}

static mb_waits json_t *run_backend(struct mb_action_context *context,
                                    const struct backends *backends, const char *name,
                                    struct mb_error *err)
{
    mb_auto_free char *module = backends->module_for(context, name, err);

    if (!module ||
        mb_add_module_defaults(context->runtime, context->task, module, context->args, err) < 0)
        return NULL;
    return mb_execute_named(context, module, json_incref(context->args), err);
}

/* A fact is a host's word, so it may be a plain name and never a path. */
static mb_waits json_t *run_by_fact(struct mb_action_context *context,
                                    const struct backends *backends, const char *fact,
                                    struct mb_error *err)
{
    if (!fact || !*fact || fact[strspn(fact, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return mb_fail_null(err, MB_ERR_HOST,
                            "cannot tell the host's %s; name it with %s=", backends->fact,
                            backends->option);
    return run_backend(context, backends, fact, err);
}

static mb_waits json_t *gather_and_run(struct mb_action_context *context,
                                       const struct backends *backends, struct mb_error *err)
{
    mb_auto_free char *key = mb_format("ansible_%s", backends->fact);
    struct mb_module_run setup = {
        .name = "ansible.legacy.setup",
        .args = json_pack("{s:[s,s,s], s:s}", "gather_subset", "!all", "!min", backends->fact,
                          "filter", key),
        .is_probe = true,
    };
    json_auto_t *result = mb_execute_module(context, &setup, err);

    if (!result || mb_status_of(result) == MB_STATUS_FAILED)
        return mb_take(&result);
    return run_by_fact(context, backends,
                       mb_json_get_string(json_object_get(result, "ansible_facts"), key), err);
}

/* The scope's facts are of the task's own host, and so of no use under delegation. */
static mb_waits json_t *known_variable(const struct mb_action_context *context, const char *name)
{
    const struct mb_task *task = context->task;
    struct mb_error unused;

    if (!mb_streq(task->host, task->target->endpoint.name))
        return NULL;
    return mb_template_variable(task->scope, name, &unused);
}

static mb_waits json_t *choose_and_run(struct mb_action_context *context,
                                       const struct backends *backends, struct mb_error *err)
{
    json_auto_t *given = json_incref(json_object_get(context->args, backends->option));
    json_auto_t *facts = known_variable(context, "ansible_facts");

    json_object_del(context->args, backends->option);
    if (mb_json_is_string(given) && !mb_streq(json_string_value(given), "auto"))
        return run_backend(context, backends, json_string_value(given), err);
    if (json_object_get(facts, backends->fact))
        return run_by_fact(context, backends, mb_json_get_string(facts, backends->fact), err);
    return gather_and_run(context, backends, err);
}

static mb_waits json_t *run_package(struct mb_action_context *context, struct mb_error *err)
{
    static const struct backends packages = {"use", "pkg_mgr", package_module};
    json_t *configured = json_object_get(context->args, "use")
                             ? NULL
                             : known_variable(context, "ansible_package_use");

    if (configured && mb_json_set(context->args, "use", configured) < 0)
        return mb_fail_memory_null(err);
    return choose_and_run(context, &packages, err);
}

static mb_waits json_t *run_service(struct mb_action_context *context, struct mb_error *err)
{
    static const struct backends services = {"use", "service_mgr", service_module};

    return choose_and_run(context, &services, err);
}

static mb_waits json_t *run_dnf(struct mb_action_context *context, struct mb_error *err)
{
    static const struct backends backends = {"use_backend", "pkg_mgr", dnf_module};
    json_auto_t *alias = json_incref(json_object_get(context->args, "use"));

    if (alias && json_object_get(context->args, "use_backend"))
        return mb_fail_null(err, MB_ERR_INPUT, "use and use_backend are mutually exclusive");
    json_object_del(context->args, "use");
    if (alias && mb_json_set(context->args, "use_backend", json_incref(alias)) < 0)
        return mb_fail_memory_null(err);
    /* To yum's users, "yum" has always meant whichever the host has. */
    if (mb_streq(mb_json_get_string(context->args, "use_backend"), "yum"))
        json_object_del(context->args, "use_backend");
    return choose_and_run(context, &backends, err);
}

const struct mb_action mb_action_package = {.run = run_package, .can_async = true};
const struct mb_action mb_action_service = {.run = run_service, .can_async = true};
const struct mb_action mb_action_dnf = {.run = run_dnf, .can_async = true};
