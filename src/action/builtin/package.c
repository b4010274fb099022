/* package, service, dnf and yum, which choose their module by a fact; and gather_facts. */
#include "action/registry.h"

#include "base/text.h"
#include "template/template.h"

#include <ctype.h>

struct manager {
    const char *option; /* the argument that overrides the fact */
    const char *fact;
    /* Sets choice->module, given the manager's name. */
    int (*choose)(struct mb_action_context *context, const char *name, struct mb_error *err);
};

struct choice {
    const struct manager *manager;
    char *module;
};

static int use(struct mb_action_context *context, const char *prefix, const char *name,
               struct mb_error *err)
{
    struct choice *choice = context->state;

    free(choice->module);
    if (!(choice->module = mb_format("%s%s", prefix, name)))
        return mb_fail_memory(err);
    return mb_module_check(context->runtime, choice->module, &context->task->search, err);
}

static int use_named(struct mb_action_context *context, const char *name, struct mb_error *err)
{
    return use(context, strchr(name, '.') ? "" : "ansible.legacy.", name, err);
}

static int choose_package(struct mb_action_context *context, const char *name, struct mb_error *err)
{
    if (use_named(context, name, err) < 0)
        return mb_fail_within(err, "no module for the package manager '%s' (name one with use=)",
                              name);
    return 0;
}

static int choose_service(struct mb_action_context *context, const char *given,
                          struct mb_error *err)
{
    static const char *const not_for_systemd[] = {"pattern", "runlevel", "sleep", "arguments",
                                                  "args"};
    mb_auto_free char *name = strdup(given);

    if (!name)
        return mb_fail_memory(err);
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (use_named(context, name, err) < 0)
        return use_named(context, "service", err);
    for (size_t i = 0; i < MB_COUNT(not_for_systemd) && mb_streq(name, "systemd"); i++) {
        if (json_object_del(context->args, not_for_systemd[i]) == 0)
            mb_log(context->runtime->hooks.log, MB_LOG_WARNING, context->task->host,
                   "ignoring '%s', which systemd does not use", not_for_systemd[i]);
    }
    return 0;
}

static int choose_dnf(struct mb_action_context *context, const char *name, struct mb_error *err)
{
    if (mb_one_of(name, (const char *const[]){"dnf", "dnf4", "yum4", NULL}))
        return use_named(context, "dnf", err);
    if (mb_streq(name, "dnf5") || mb_streq(name, "yum"))
        return use_named(context, name, err);
    return mb_fail(err, MB_ERR_HOST,
                   "the package manager is '%s', not dnf or yum; use_backend can name one", name);
}

static int run_chosen(struct mb_action_context *context, const char *name, struct mb_error *err)
{
    struct choice *choice = context->state;

    if (choice->manager->choose(context, name, err) < 0)
        return -1;
    struct mb_module_run run = {.name = choice->module, .args = json_incref(context->args)};
    return mb_execute_module(context, &run, mb_action_pass_on, err);
}

/* A fact is a host's word, so it may be a plain name and never a path. */
static int run_by_fact(struct mb_action_context *context, const char *fact, struct mb_error *err)
{
    const struct choice *choice = context->state;

    if (!fact || !*fact || fact[strspn(fact, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return mb_fail(err, MB_ERR_HOST,
                       "cannot tell the host's %s; name it with %s=", choice->manager->fact,
                       choice->manager->option);
    return run_chosen(context, fact, err);
}

static int on_facts(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    const struct choice *choice = context->state;
    mb_auto_free char *key = mb_format("ansible_%s", choice->manager->fact);

    if (!key)
        return mb_fail_memory(err);
    if (mb_status_of(result) == MB_STATUS_FAILED)
        return mb_action_pass_on(context, result, err);
    return run_by_fact(context, mb_json_get_string(json_object_get(result, "ansible_facts"), key),
                       err);
}

/* The scope's facts are of the task's own host, and so of no use under delegation. */
static json_t *known_variable(const struct mb_action_context *context, const char *name)
{
    const struct mb_task *task = context->task;
    struct mb_error unused;

    if (!task->scope || !mb_streq(task->host, task->target->endpoint.name))
        return NULL;
    return mb_template_variable(task->scope, name, &unused);
}

static int start(struct mb_action_context *context, const struct manager *manager,
                 struct mb_error *err)
{
    struct choice *choice = context->state;
    json_auto_t *given = json_incref(json_object_get(context->args, manager->option));
    json_auto_t *facts = known_variable(context, "ansible_facts");

    choice->manager = manager;
    json_object_del(context->args, manager->option);
    if (mb_json_is_string(given) && !mb_streq(json_string_value(given), "auto"))
        return run_chosen(context, json_string_value(given), err);
    if (json_object_get(facts, manager->fact))
        return run_by_fact(context, mb_json_get_string(facts, manager->fact), err);

    struct mb_module_run run = {
        .name = "ansible.legacy.setup",
        .args = json_pack("{s:[s,s,s], s:s+}", "gather_subset", "!all", "!min", manager->fact,
                          "filter", "ansible_", manager->fact),
        .is_probe = true,
    };
    return mb_execute_module(context, &run, on_facts, err);
}

static int start_package(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    static const struct manager packages = {"use", "pkg_mgr", choose_package};
    json_t *configured = json_object_get(context->args, "use")
                             ? none
                             : known_variable(context, "ansible_package_use");

    if (configured && mb_json_set(context->args, "use", configured) < 0)
        return mb_fail_memory(err);
    return start(context, &packages, err);
}

static int start_service(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    static const struct manager services = {"use", "service_mgr", choose_service};

    (void)none;
    return start(context, &services, err);
}

static int start_dnf(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    static const struct manager backends = {"use_backend", "pkg_mgr", choose_dnf};
    json_auto_t *alias = json_incref(json_object_get(context->args, "use"));

    (void)none;
    if (alias && json_object_get(context->args, "use_backend"))
        return mb_fail(err, MB_ERR_INPUT, "use and use_backend are mutually exclusive");
    json_object_del(context->args, "use");
    if (alias && mb_json_set(context->args, "use_backend", json_incref(alias)) < 0)
        return mb_fail_memory(err);
    /* To yum's users, "yum" has always meant whichever the host has. */
    if (mb_streq(mb_json_get_string(context->args, "use_backend"), "yum"))
        json_object_del(context->args, "use_backend");
    return start(context, &backends, err);
}

static int start_gather_facts(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    json_object_del(context->args, "parallel");
    struct mb_module_run run = {.name = "ansible.legacy.setup", .args = json_incref(context->args)};
    return mb_execute_module(context, &run, mb_action_pass_on, err);
}

static void release(void *state)
{
    free(((struct choice *)state)->module);
}

#define CHOOSING(function)                                                                         \
    {                                                                                              \
        .start = (function), .can_async = true, .state_size = sizeof(struct choice),               \
        .release = release                                                                         \
    }

const struct mb_action mb_action_package = CHOOSING(start_package);
const struct mb_action mb_action_service = CHOOSING(start_service);
const struct mb_action mb_action_dnf = CHOOSING(start_dnf);
const struct mb_action mb_action_gather_facts = {.start = start_gather_facts};
