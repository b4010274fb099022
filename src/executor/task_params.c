#include "executor/task_params.h"

#include "action/defaults.h"
#include "config/config.h"
#include "executor/describe.h"
#include "executor/results.h"
#include "executor/task_keywords.h"
#include "module/args.h"

#define MODULE_NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static int lay_over(json_t *into, json_t *value, const char *what, const struct mb_scope *scope,
                    struct mb_error *err)
{
    if (mb_template_omitted(scope, value) || json_is_null(value))
        return 0;
    if (!json_is_object(value))
        return mb_fail(err, MB_ERR_INPUT, "%s must be a mapping, not %s", what,
                       mb_json_kind(value));
    return json_object_update(into, value) < 0 ? mb_fail_memory(err) : 0;
}

/* Evaluates `source`, which must give a mapping, and lays it over `into`. */
static mb_waits int overlay(json_t *into, const json_t *source, const char *what,
                            const struct mb_scope *scope, struct mb_error *err)
{
    json_auto_t *value = mb_template(scope, source, err);

    return value ? lay_over(into, value, what, scope, err) : -1;
}

/* Outer nodes first, so that the nearest entry for a module comes last, and hides the others. */
static int collect_defaults(json_t **entries, const struct mb_node *node)
{
    if (!node)
        return 0;

    json_t *written = mb_node_own(node, MB_KW_MODULE_DEFAULTS), *entry;
    int failed = collect_defaults(entries, mb_node_above(node));
    const char *name;

    for (size_t i = 0; i < mb_listed_count(written); i++) {
        if (!*entries)
            *entries = json_object();
        json_object_foreach(mb_listed_get(written, i), name, entry) {
            json_object_del(*entries, name);
            failed |= mb_json_set(*entries, name, json_incref(entry));
        }
    }
    return failed;
}

/* The names of set_fact's arguments may be templates too. */
static mb_waits json_t *evaluate_names(json_t *args, const struct mb_scope *scope,
                                       struct mb_error *err)
{
    json_auto_t *named = json_object();
    const char *key;
    json_t *value;

    json_object_foreach(args, key, value) {
        json_auto_t *written = mb_json_string(key);
        json_auto_t *name =
            mb_has_template(written) ? mb_template(scope, written, err) : json_null();

        if (!name)
            return NULL;
        if (mb_json_set(named, mb_json_is_string(name) ? json_string_value(name) : key,
                        json_incref(value)) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_allocated(mb_take(&named), err);
}

static mb_waits int add_own_arguments(json_t *args, const struct mb_node *task, const char *module,
                                      const struct mb_scope *scope, struct mb_error *err)
{
    /* This one is evaluated later, and so must not be now. */
    const char *deferred = mb_node_is_include(task) ? "apply" : mb_task_expression_argument(module);
    json_t *kept = deferred ? json_object_get(task->args, deferred) : NULL;
    bool sets_facts = mb_streq(mb_args_short_name(module), "set_fact");
    json_auto_t *rest =
        sets_facts ? evaluate_names(task->args, scope, err)
                   : mb_allocated(kept ? json_copy(task->args) : json_incref(task->args), err);

    if (!rest)
        return -1;
    if (deferred && json_object_get(args, deferred))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "'%s' is an expression, so it must be written in the task itself", deferred);
    if (kept)
        json_object_del(rest, deferred);
    if (kept && !mb_node_is_include(task) && mb_json_set(args, deferred, json_incref(kept)) < 0)
        return mb_fail_memory(err);
    /* What a lookup's item led to was never evaluated again. */
    json_auto_t *value =
        (sets_facts && !task->with ? mb_template_to_keep : mb_template)(scope, rest, err);
    return value ? lay_over(args, value, "the arguments", scope, err) : -1;
}

mb_waits json_t *mb_task_params_arguments(const struct mb_node *task, const char *module,
                                          const struct mb_scope *scope, struct mb_error *err)
{
    json_auto_t *args = json_object();
    size_t index;
    json_t *template;

    if (!args)
        return mb_fail_memory_null(err);
    if (task->literal_args)
        return json_incref(task->args);
    json_array_foreach(task->args_templates, index, template)
        if (overlay(args, template, "a template that stands for arguments", scope, err) < 0)
            return NULL;
    return add_own_arguments(args, task, module, scope, err) < 0 ? NULL : mb_take(&args);
}

/* A host's fact may choose among modules, as ansible_pkg_mgr does, but not among the things that
 * are done on the controller. */
static mb_waits int evaluate_module(struct mb_task_params *params, const struct mb_node *node,
                                    struct mb_error *err)
{
    struct mb_variable_manager *vars = params->connection.plan->vars;
    struct mb_runtime *runtime = vars->project->options.runtime;
    json_auto_t *written = mb_allocated(mb_json_string(node->module), err);
    struct mb_task *task = &params->task;
    struct mb_error ignored;

    if (!written || !(params->module = mb_template(task->scope, written, err)))
        return mb_fail_within(err, "in the module's name");
    task->module = mb_json_is_string(params->module) ? json_string_value(params->module) : "";
    if (!*task->module || task->module[strspn(task->module, MODULE_NAME_BYTES)] ||
        !mb_module_exists(runtime, task->module, &task->search))
        return mb_fail(err, MB_ERR_INPUT, "%s does not give the name of a module ('%.100s')",
                       node->module, task->module);
    if (mb_module_stays_on_host(runtime, task->module, &task->search))
        return 0;

    json_auto_t *for_any_host = mb_evaluate_without_host(vars, node, written, &ignored);
    if (json_equal(for_any_host, params->module))
        return 0;
    return mb_fail(err, MB_ERR_UNSUPPORTED,
                   "%s works on the controller, so its name may not depend on a host's variables",
                   task->module);
}

/* A play's environment may build on ansible_env, which gathering has yet to bring. Only the
 * variables that need it are left out then. */
static mb_waits int add_variables(json_t *environment, json_t *written,
                                  const struct mb_scope *scope, bool before_facts,
                                  struct mb_error *err)
{
    json_auto_t *value = mb_template(scope, written, err);
    const char *name;
    json_t *part;

    if (!value && before_facts && err->code == MB_ERR_UNDEFINED) {
        json_object_foreach(written, name, part)
            if ((part = mb_template(scope, part, err)) && !mb_template_omitted(scope, part))
                mb_json_set(environment, name, part);
            else
                json_decref(part);
        return 0;
    }
    if (!value)
        return -1;
    return mb_json_truthy(value) ? lay_over(environment, value, "it", scope, err) : 0;
}

/* Outer nodes first, so that inner ones win. */
static mb_waits int add_environment(struct mb_task *task, const struct mb_node *node,
                                    bool before_facts, struct mb_error *err)
{
    if (!node)
        return 0;
    if (add_environment(task, mb_node_above(node), before_facts, err) < 0)
        return -1;

    json_t *written = mb_node_own(node, MB_KW_ENVIRONMENT);
    for (size_t i = 0; i < mb_listed_count(written); i++) {
        if (!task->environment && !(task->environment = json_object()))
            return mb_fail_memory(err);
        if (add_variables(task->environment, mb_listed_get(written, i), task->scope, before_facts,
                          err) < 0)
            return mb_fail_within(err, "in 'environment'");
    }
    return 0;
}

/* A count of seconds or tries, of which less than none is none. */
static mb_waits int read_count(const struct mb_node *task, enum mb_keyword keyword,
                               const struct mb_scope *scope, unsigned *count, struct mb_error *err)
{
    double number = *count;

    if (mb_evaluate_number(task, keyword, scope, &number, err) < 0)
        return -1;
    *count = number > 0 ? (unsigned)number : 0;
    return 0;
}

static mb_waits int read_keywords(struct mb_task_params *params, const struct mb_node *node,
                                  const struct mb_run_options *options, struct mb_error *err)
{
    struct mb_task *task = &params->task;
    const struct mb_scope *scope = task->scope;

    task->check_mode = options->check_mode;
    task->diff = mb_config_bool(options->config, MB_CFG_DIFF);
    task->no_log = mb_config_bool(options->config, MB_CFG_NO_LOG);
    task->timeout = mb_config_number(options->config, MB_CFG_TASK_TIMEOUT);
    task->poll = mb_config_number(options->config, MB_CFG_POLL_INTERVAL);
    params->retries = mb_node_own(node, MB_KW_UNTIL) ? 3 : 0;
    params->delay = 5;
    if (mb_evaluate_flag(node, MB_KW_CHECK_MODE, scope, &task->check_mode, err) < 0 ||
        mb_evaluate_flag(node, MB_KW_DIFF, scope, &task->diff, err) < 0 ||
        mb_evaluate_flag(node, MB_KW_NO_LOG, scope, &task->no_log, err) < 0 ||
        read_count(node, MB_KW_TIMEOUT, scope, &task->timeout, err) < 0 ||
        read_count(node, MB_KW_ASYNC, scope, &task->async, err) < 0 ||
        read_count(node, MB_KW_POLL, scope, &task->poll, err) < 0 ||
        read_count(node, MB_KW_RETRIES, scope, &params->retries, err) < 0)
        return -1;
    return mb_evaluate_number(node, MB_KW_DELAY, scope, &params->delay, err);
}

static mb_waits json_t *describe_task(const struct mb_task *task, struct mb_error *err)
{
    const struct mb_task_plan *plan =
        MB_CONTAINER(task, struct mb_task_params, task)->connection.plan;
    struct mb_runtime *runtime = plan->vars->project->options.runtime;
    mb_auto_free char *name = mb_evaluate_name(plan->task, task->scope);

    return mb_allocated(name ? mb_describe_task(runtime, plan->task, name) : NULL, err);
}

/* An argument that is `omit` has no default either. */
static mb_waits int add_defaults(struct mb_task *task, const struct mb_task_plan *plan,
                                 struct mb_error *err)
{
    if (collect_defaults(&task->module_defaults, plan->task) < 0)
        return mb_fail_memory(err);
    if (!task->module_defaults)
        return 0;

    json_auto_t *given = mb_allocated(json_copy(task->args), err);
    const char *key;
    json_t *value;
    if (!given || mb_add_module_defaults(plan->vars->project->options.runtime, task, task->module,
                                         task->args, err) < 0)
        return -1;
    json_object_foreach(plan->task->args, key, value)
        if (!json_object_get(given, key))
            json_object_del(task->args, key);
    return 0;
}

static int fail_in_arguments(const struct mb_task_plan *plan, struct mb_error *err)
{
    if (err->code != MB_ERR_UNDEFINED || !mb_uses_older_words(plan))
        return -1;
    return mb_fail_within(err,
                          "The task includes an option with an undefined variable. The error was");
}

mb_waits int mb_task_params_prepare(struct mb_task_params *params, struct mb_scope *scope,
                                    struct mb_error *err)
{
    const struct mb_task_plan *plan = params->connection.plan;
    const struct mb_node *node = plan->task;

    if (mb_task_connection_resolve(&params->connection, scope, err) < 0)
        return -1;
    params->task = (struct mb_task){
        .host = params->connection.state->name,
        .delegate = json_string_value(params->connection.delegated_to),
        .module = node->module,
        .target = params->connection.target,
        .scope = scope,
        .describe = describe_task,
        .search = mb_plan_search(plan),
    };
    if ((mb_names_module_by_template(node) && evaluate_module(params, node, err) < 0) ||
        read_keywords(params, node, &plan->vars->project->options, err) < 0 ||
        add_environment(&params->task, node, mb_node_gathers(node), err) < 0)
        return -1;
    if (!(params->task.args = mb_task_params_arguments(node, params->task.module, scope, err)))
        return fail_in_arguments(plan, err);
    return add_defaults(&params->task, plan, err);
}

void mb_task_params_free(struct mb_task_params *params)
{
    json_decref(params->task.args);
    json_decref(params->task.environment);
    json_decref(params->task.module_defaults);
    json_decref(params->module);
    mb_task_connection_free(&params->connection);
}
