#include "executor/task_params.h"

#include "action/target.h"
#include "config/config.h"
#include "executor/task_keywords.h"
#include "module/args.h"

/* Evaluates `source`, which must give a mapping, and lays it over `into`. */
static mb_waits int overlay(json_t *into, const json_t *source, const char *what,
                            const struct mb_scope *scope, struct mb_error *err)
{
    json_auto_t *value = mb_template(scope, source, err);

    if (!value)
        return -1;
    if (mb_template_omitted(scope, value) || json_is_null(value))
        return 0;
    if (!json_is_object(value))
        return mb_fail(err, MB_ERR_INPUT, "%s must be a mapping, not %s", what,
                       mb_json_kind(value));
    return json_object_update(into, value) < 0 ? mb_fail_memory(err) : 0;
}

/* The nearest entry for the task's module hides any further out. */
static const json_t *find_module_defaults(const struct mb_node *task)
{
    const char *module = mb_args_short_name(task->module);

    for (const struct mb_node *node = task; node; node = mb_node_above(node)) {
        json_t *written = mb_node_own(node, MB_KW_MODULE_DEFAULTS);
        const char *name;
        json_t *defaults;

        for (size_t i = mb_listed_count(written); i-- > 0;)
            json_object_foreach(mb_listed_get(written, i), name, defaults)
                if (mb_streq(mb_args_short_name(name), module) ||
                    (mb_node_gathers(task) && mb_streq(mb_args_short_name(name), "setup")))
                    return json_is_null(defaults) ? NULL : defaults;
    }
    return NULL;
}

/* The argument that is evaluated later, and so must not be now. */
static const char *deferred_argument(const struct mb_node *task)
{
    return mb_node_is_include(task) ? "apply" : mb_task_expression_argument(task->module);
}

static mb_waits int add_own_arguments(json_t *args, const struct mb_node *task,
                                      const struct mb_scope *scope, struct mb_error *err)
{
    const char *deferred = deferred_argument(task);
    json_t *kept = deferred ? json_object_get(task->args, deferred) : NULL;
    json_auto_t *rest = kept ? json_copy(task->args) : json_incref(task->args);

    if (!rest)
        return mb_fail_memory(err);
    if (deferred && json_object_get(args, deferred))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "'%s' is an expression, so it must be written in the task itself", deferred);
    if (kept)
        json_object_del(rest, deferred);
    if (kept && !mb_node_is_include(task) && mb_json_set(args, deferred, json_incref(kept)) < 0)
        return mb_fail_memory(err);
    return overlay(args, rest, "the arguments", scope, err);
}

mb_waits json_t *mb_task_params_arguments(const struct mb_node *task, const struct mb_scope *scope,
                                          struct mb_error *err)
{
    const json_t *defaults = task->kind == MB_NODE_TASK ? find_module_defaults(task) : NULL;
    json_auto_t *args = json_object();
    size_t index;
    json_t *template;

    if (!args)
        return mb_fail_memory_null(err);
    if (task->literal_args)
        return json_incref(task->args);
    if (defaults && overlay(args, defaults, "an entry of module_defaults", scope, err) < 0)
        return NULL;
    json_array_foreach(task->args_templates, index, template)
        if (overlay(args, template, "a template that stands for arguments", scope, err) < 0)
            return NULL;
    return add_own_arguments(args, task, scope, err) < 0 ? NULL : mb_take(&args);
}

/* Outer nodes first, so that inner ones win. */
static mb_waits int add_environment(struct mb_task_params *params, const struct mb_node *node,
                                    bool before_facts, struct mb_error *err)
{
    if (!node)
        return 0;
    if (add_environment(params, mb_node_above(node), before_facts, err) < 0)
        return -1;

    json_t *written = mb_node_own(node, MB_KW_ENVIRONMENT);
    for (size_t i = 0; i < mb_listed_count(written); i++) {
        if (!params->task.environment && !(params->task.environment = json_object()))
            return mb_fail_memory(err);
        /* A play's environment may build on ansible_env, which gathering has yet to bring. */
        if (overlay(params->task.environment, mb_listed_get(written, i), "it", params->task.scope,
                    err) < 0 &&
            !(before_facts && err->code == MB_ERR_UNDEFINED))
            return mb_fail_within(err, "in 'environment'");
    }
    return 0;
}

static mb_waits struct mb_scope *guarded_scope(const struct mb_task_plan *plan,
                                               struct mb_host_state *state, json_t *loop_vars,
                                               struct mb_error *err)
{
    struct mb_scope *scope =
        mb_variables(plan->vars, plan->task, state, MB_VIEW_GUARDED, &plan->dirs, err);

    mb_scope_add(scope, loop_vars, MB_LAYER_DATA);
    return scope;
}

static mb_waits int find_delegate(struct mb_task_params *params, const struct mb_task_plan *plan,
                                  const struct mb_scope *scope, struct mb_error *err)
{
    struct mb_variable_manager *vars = plan->vars;
    json_auto_t *value = mb_node_own(plan->task, MB_KW_LOCAL_ACTION)
                             ? mb_json_string("localhost")
                             : mb_evaluate_keyword(plan->task, MB_KW_DELEGATE_TO, scope, err);

    if (!value)
        return -1;
    /* A template that gives no name is a mistake, but an empty name that is written out is not. */
    if (json_is_null(value) ||
        mb_streq(json_string_value(mb_node_own(plan->task, MB_KW_DELEGATE_TO)), ""))
        return 0;
    if (!mb_json_is_string(value) || !*json_string_value(value))
        return mb_fail(err, MB_ERR_INPUT, "'delegate_to' must be the name of one host");

    struct mb_host *host =
        mb_inventory_host(vars->project->options.inventory, json_string_value(value), err);
    if (!host || !(params->delegate = mb_host_states_get(&vars->host_states, host, err)))
        return -1;
    params->delegated_to = json_incref(value);
    return mb_evaluate_flag(plan->task, MB_KW_DELEGATE_FACTS, scope, &params->delegate_facts, err);
}

/* The keywords are evaluated for the task's own host, and the variables for the one contacted. */
static mb_waits int resolve_target(struct mb_task_params *params, const struct mb_task_plan *plan,
                                   const struct mb_scope *own,
                                   const struct mb_host_state *contacted, struct mb_scope *theirs,
                                   struct mb_error *err)
{
    struct mb_target_keywords keywords = {0};
    const struct {
        enum mb_keyword keyword;
        const json_t **value;
    } wanted[] = {
        {MB_KW_CONNECTION, &keywords.connection},
        {MB_KW_REMOTE_USER, &keywords.remote_user},
        {MB_KW_PORT, &keywords.port},
        {MB_KW_BECOME, &keywords.become},
        {MB_KW_BECOME_USER, &keywords.become_user},
        {MB_KW_BECOME_METHOD, &keywords.become_method},
        {MB_KW_BECOME_FLAGS, &keywords.become_flags},
        {MB_KW_BECOME_EXE, &keywords.become_exe},
    };
    json_t *values[MB_COUNT(wanted)];
    size_t count = 0;

    while (count < MB_COUNT(wanted) &&
           (values[count] = mb_evaluate_keyword(plan->task, wanted[count].keyword, own, err))) {
        *wanted[count].value = values[count];
        count++;
    }
    if (count == MB_COUNT(wanted))
        params->target = mb_target_resolve(plan->vars->project->options.config, contacted->name,
                                           &keywords, theirs, err);
    while (count > 0)
        json_decref(values[--count]);
    params->task.target = params->target;
    return params->target ? 0 : -1;
}

static mb_waits int find_target(struct mb_task_params *params, const struct mb_task_plan *plan,
                                struct mb_host_state *state, json_t *loop_vars,
                                struct mb_error *err)
{
    mb_auto_scope struct mb_scope *own = guarded_scope(plan, state, loop_vars, err);

    if (!own || find_delegate(params, plan, own, err) < 0)
        return -1;
    if (!params->delegate)
        return resolve_target(params, plan, own, state, own, err);

    mb_auto_scope struct mb_scope *theirs = guarded_scope(plan, params->delegate, loop_vars, err);
    return theirs ? resolve_target(params, plan, own, params->delegate, theirs, err) : -1;
}

/* A task may use these variables even where the inventory does not set them. */
static const char *const target_variables[] = {"ansible_host", "ansible_user", "ansible_port"};

/* One of those: a new reference, and JSON null if it has no value. */
static json_t *describe(const struct mb_target *target, const char *name)
{
    const struct mb_endpoint *endpoint = mb_target_nominal(target);

    if (mb_streq(name, "ansible_host"))
        return mb_json_string(endpoint->address ? endpoint->address : endpoint->name);
    if (mb_streq(name, "ansible_user"))
        return mb_json_string(endpoint->user);
    return endpoint->port ? json_integer(endpoint->port) : json_null();
}

static void describe_target(const struct mb_target *target, struct mb_scope *scope)
{
    for (size_t i = 0; i < MB_COUNT(target_variables); i++) {
        if (mb_scope_has(scope, target_variables[i]))
            continue;

        json_t *value = describe(target, target_variables[i]);
        if (!json_is_null(value))
            mb_scope_set(scope, target_variables[i], value);
    }
}

/* A condition comes before the target is known, and a task that it skips need not have one. */
struct forecast {
    const struct mb_task_plan *plan;
    struct mb_host_state *state;
    json_t *loop_vars;
    const char *name;
};

static mb_waits json_t *foresee(void *context, struct mb_error *err)
{
    const struct forecast *forecast = context;
    struct mb_task_params params = {0};
    json_t *value = NULL;

    if (find_target(&params, forecast->plan, forecast->state, forecast->loop_vars, err) == 0)
        value = mb_allocated(describe(params.target, forecast->name), err);
    mb_task_params_free(&params);
    if (!json_is_null(value))
        return value;
    mb_fail(err, MB_ERR_UNDEFINED, "'%s' is undefined", forecast->name);
    return NULL;
}

mb_waits int mb_task_is_due(const struct mb_task_plan *plan, struct mb_host_state *state,
                            const struct mb_scope *scope, json_t *loop_vars, const json_t **culprit,
                            struct mb_error *err)
{
    mb_auto_scope struct mb_scope *inner = mb_scope_child(scope);
    struct forecast forecasts[MB_COUNT(target_variables)];

    for (size_t i = 0; i < MB_COUNT(target_variables); i++) {
        forecasts[i] = (struct forecast){plan, state, loop_vars, target_variables[i]};
        if (!mb_scope_has(scope, target_variables[i]))
            mb_scope_set_lazy(inner, target_variables[i], foresee, &forecasts[i]);
    }
    return mb_evaluate_when(plan->task, inner, culprit, err);
}

static json_t *delegate_names(void *context, struct mb_error *err)
{
    const struct mb_task_params *params = context;

    return mb_allocated(json_pack("[O]", params->delegated_to), err);
}

static mb_waits struct mb_scope *open_delegate(void *context, const char *name,
                                               struct mb_error *err)
{
    const struct mb_task_params *params = context;
    const struct mb_task_plan *plan = params->plan;

    if (!mb_streq(name, json_string_value(params->delegated_to))) {
        mb_fail(err, MB_ERR_NOT_FOUND, "the task is not delegated to '%s'", name);
        return NULL;
    }

    struct mb_scope *scope =
        mb_variables(plan->vars, plan->task, params->delegate, MB_VIEW_FULL, &plan->dirs, err);
    mb_scope_set(scope, "inventory_hostname", mb_json_string(params->task.host));
    return scope;
}

static void describe_delegate(struct mb_task_params *params, struct mb_scope *scope)
{
    static const struct mb_scope_map map = {delegate_names, open_delegate};

    if (params->delegate)
        mb_scope_set_map(scope, "ansible_delegated_vars", &map, params);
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

static mb_waits int read_manner(struct mb_task_params *params, const struct mb_node *node,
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

mb_waits int mb_task_params_prepare(struct mb_task_params *params, const struct mb_task_plan *plan,
                                    struct mb_host_state *state, struct mb_scope *scope,
                                    json_t *loop_vars, struct mb_error *err)
{
    const struct mb_node *node = plan->task;

    params->plan = plan;
    params->task = (struct mb_task){
        .host = state->name,
        .module = node->module,
        .scope = scope,
        .search = {node->play->dir, &plan->dirs, &plan->module_dirs, &plan->collections},
    };
    if (find_target(params, plan, state, loop_vars, err) < 0)
        return -1;
    describe_target(params->target, scope);
    describe_delegate(params, scope);
    if (read_manner(params, node, &plan->vars->project->options, err) < 0 ||
        add_environment(params, node, mb_node_gathers(node), err) < 0)
        return -1;
    params->task.args = mb_task_params_arguments(node, scope, err);
    return params->task.args ? 0 : -1;
}

void mb_task_params_free(struct mb_task_params *params)
{
    json_decref(params->task.args);
    json_decref(params->task.environment);
    json_decref(params->delegated_to);
    mb_target_free(params->target);
    *params = (struct mb_task_params){0};
}
