#include "executor/connection.h"

#include "action/target.h"
#include "action/target_vars.h"
#include "executor/task_keywords.h"

static mb_waits struct mb_scope *guarded_scope(const struct mb_task_connection *connection,
                                               struct mb_host_state *state, struct mb_error *err)
{
    const struct mb_task_plan *plan = connection->plan;
    struct mb_scope *scope =
        mb_variables(plan->vars, plan->task, state, MB_VIEW_GUARDED, &plan->dirs, err);

    mb_scope_add(scope, connection->loop_vars, MB_LAYER_DATA);
    return scope;
}

static mb_waits int find_delegate(struct mb_task_connection *connection,
                                  const struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_task_plan *plan = connection->plan;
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
    if (!host || !(connection->delegate = mb_host_states_get(&vars->host_states, host, err)))
        return -1;
    connection->delegated_to = json_incref(value);
    return mb_evaluate_flag(plan->task, MB_KW_DELEGATE_FACTS, scope, &connection->delegate_facts,
                            err);
}

/* A Windows host, say, can still take part in `debug` or `set_fact`. */
static bool can_do_without_target(const struct mb_task_plan *plan, const struct mb_error *cause)
{
    struct mb_search search = mb_plan_search(plan);

    return cause->code == MB_ERR_UNSUPPORTED &&
           mb_module_contacts_no_host(plan->vars->project->options.runtime, plan->task->module,
                                      &search);
}

/* The keywords are evaluated for the task's own host, and the variables for the one contacted. */
static mb_waits int resolve_target(struct mb_task_connection *connection,
                                   const struct mb_scope *own,
                                   const struct mb_host_state *contacted, struct mb_scope *theirs,
                                   struct mb_error *err)
{
    const struct mb_task_plan *plan = connection->plan;
    struct mb_target_keywords keywords = {.dir = plan->task->play->dir};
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
    bool has_keywords = count == MB_COUNT(wanted);
    if (has_keywords)
        connection->target = mb_target_resolve(plan->vars->project->options.config, contacted->name,
                                               &keywords, theirs, err);
    while (count > 0)
        json_decref(values[--count]);
    return connection->target || (has_keywords && can_do_without_target(plan, err)) ? 0 : -1;
}

static mb_waits int find_target(struct mb_task_connection *connection, struct mb_error *err)
{
    mb_auto_scope struct mb_scope *own = guarded_scope(connection, connection->state, err);

    if (!own || find_delegate(connection, own, err) < 0)
        return -1;
    if (!connection->delegate)
        return resolve_target(connection, own, connection->state, own, err);

    mb_auto_scope struct mb_scope *theirs = guarded_scope(connection, connection->delegate, err);
    return theirs ? resolve_target(connection, own, connection->delegate, theirs, err) : -1;
}

/* As mb_target_var(). With no target, only the default address is known. */
static json_t *target_var(const struct mb_task_connection *connection, size_t index)
{
    if (connection->target)
        return mb_target_var(connection->target, index);
    if (!mb_streq(mb_target_var_name(index), "ansible_host"))
        return json_null();
    return mb_json_string((connection->delegate ? connection->delegate : connection->state)->name);
}

static int describe_target(const struct mb_task_connection *connection, struct mb_scope *scope,
                           struct mb_error *err)
{
    json_auto_t *variables = json_object();

    for (size_t i = 0; i < MB_TARGET_VAR_COUNT; i++) {
        const char *name = mb_target_var_name(i);
        json_t *value = mb_scope_has(scope, name) ? json_null() : target_var(connection, i);

        if (!json_is_null(value) && mb_json_set(variables, name, value) < 0)
            return mb_fail_memory(err);
    }
    mb_scope_add(scope, variables, MB_LAYER_DATA);
    return 0;
}

static json_t *delegate_names(void *context, struct mb_error *err)
{
    const struct mb_task_connection *connection = context;

    return mb_json_pack(err, "[O]", connection->delegated_to);
}

static mb_waits struct mb_scope *open_delegate(void *context, const char *name,
                                               struct mb_error *err)
{
    const struct mb_task_connection *connection = context;
    const struct mb_task_plan *plan = connection->plan;

    if (!mb_streq(name, json_string_value(connection->delegated_to)))
        return mb_fail_null(err, MB_ERR_NOT_FOUND, "the task is not delegated to '%s'", name);

    struct mb_scope *scope =
        mb_variables(plan->vars, plan->task, connection->delegate, MB_VIEW_FULL, &plan->dirs, err);
    mb_scope_set(scope, "inventory_hostname", mb_json_string(connection->state->name));
    return scope;
}

mb_waits int mb_task_connection_resolve(struct mb_task_connection *connection,
                                        struct mb_scope *scope, struct mb_error *err)
{
    static const struct mb_scope_map delegated_vars = {delegate_names, open_delegate};

    if (find_target(connection, err) < 0)
        return -1;
    if (connection->delegate)
        mb_scope_set_map(scope, "ansible_delegated_vars", &delegated_vars, connection);
    return describe_target(connection, scope, err);
}

void mb_task_connection_free(struct mb_task_connection *connection)
{
    json_decref(connection->delegated_to);
    mb_target_free(connection->target);
}

/* A condition comes before the target is known, and a task that it skips need not have one. */
struct early_var {
    const struct mb_task_connection *unresolved;
    size_t index;
};

static mb_waits json_t *read_early_var(void *context, struct mb_error *err)
{
    const struct early_var *variable = context;
    struct mb_task_connection trial = *variable->unresolved;
    json_t *value = NULL;

    if (find_target(&trial, err) == 0)
        value = mb_allocated(target_var(&trial, variable->index), err);
    mb_task_connection_free(&trial);
    if (!json_is_null(value))
        return value;
    return mb_fail_null(err, MB_ERR_UNDEFINED, "'%s' is undefined",
                        mb_target_var_name(variable->index));
}

static bool has_condition(const struct mb_node *node)
{
    while (node && !mb_node_own(node, MB_KW_WHEN))
        node = mb_node_above(node);
    return node;
}

mb_waits int mb_task_is_due(const struct mb_task_connection *unresolved,
                            const struct mb_scope *scope, const json_t **culprit,
                            struct mb_error *err)
{
    struct early_var variables[MB_TARGET_VAR_COUNT];

    if (!has_condition(unresolved->plan->task))
        return 1;

    mb_auto_scope struct mb_scope *inner = mb_scope_child(scope);
    for (size_t i = 0; i < MB_TARGET_VAR_COUNT; i++) {
        variables[i] = (struct early_var){unresolved, i};
        if (!mb_scope_has(scope, mb_target_var_name(i)))
            mb_scope_set_lazy(inner, mb_target_var_name(i), read_early_var, &variables[i]);
    }
    return mb_evaluate_when(unresolved->plan->task, inner, culprit, err);
}
