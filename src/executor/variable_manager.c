#include "executor/variable_manager.h"

#include "config/config.h"
#include "executor/magic.h"
#include "plugin/worker.h"
#include "template/template.h"

/* The layers that a scope is stacked from, each added in turn. */
struct stack {
    struct mb_variable_manager *vars;
    struct mb_scope *scope;
    struct mb_host_state *state; /* or NULL */
    enum mb_view view;
    const struct mb_strv *dirs; /* of the task, or NULL */
};

static void add_source(const struct stack *stack, json_t *mapping)
{
    if (json_object_size(mapping) > 0)
        mb_scope_add(stack->scope, mapping, MB_LAYER_SOURCE);
}

/* Calls `add` for the node's ancestors, outermost first, and then for the node. */
static void add_lineage(const struct stack *stack, const struct mb_node *node,
                        void (*add)(const struct stack *, const struct mb_node *))
{
    if (!node || node->kind == MB_NODE_PLAY || node->kind == MB_NODE_PLAYBOOK)
        return;
    add_lineage(stack, node->parent, add);
    add(stack, node);
}

static void add_dependency_defaults(const struct stack *stack, const struct mb_node *node)
{
    if (node->role)
        add_source(stack, node->role->dependency_defaults);
}

static void add_role_defaults(const struct stack *stack, const struct mb_node *node)
{
    if (node->role)
        add_source(stack, node->role->defaults);
}

static void add_role_vars(const struct stack *stack, const struct mb_node *node)
{
    if (!node->role)
        return;
    add_source(stack, node->role->dependency_vars);
    add_source(stack, node->role->vars);
    add_source(stack, mb_node_own(node, MB_KW_VARS));
}

static void add_task_vars(const struct stack *stack, const struct mb_node *node)
{
    if (!node->role)
        add_source(stack, mb_node_own(node, MB_KW_VARS));
}

static void add_role_parameters(const struct stack *stack, const struct mb_node *node)
{
    if (node->role)
        add_source(stack, node->role->parameters);
}

static void add_include_parameters(const struct stack *stack, const struct mb_node *node)
{
    add_source(stack, mb_node_is_include(node) ? mb_node_own(node, MB_KW_VARS) : node->parameters);
    mb_scope_add(stack->scope, node->loop_vars, MB_LAYER_DATA);
}

static void add_facts(const struct stack *stack)
{
    if (!stack->state) {
        mb_scope_set(stack->scope, "ansible_facts", json_object());
        return;
    }

    struct mb_facts *facts = &stack->state->facts;
    mb_scope_set_view(stack->scope, "ansible_facts", &mb_facts_by_key, facts);
    if (!mb_config_bool(stack->vars->project->options.config, MB_CFG_INJECT_FACTS))
        return;
    if (stack->view == MB_VIEW_FULL)
        mb_scope_add_view(stack->scope, &mb_facts_by_name, facts);
    else
        mb_scope_add_view_beneath(stack->scope, &mb_prefixed_facts, facts);
}

/* These are added even while empty, since a loop may fill them. */
static void add_runtime_vars(const struct stack *stack)
{
    if (!stack->state)
        return;
    mb_scope_add(stack->scope, stack->state->included, MB_LAYER_SOURCE);
    mb_scope_add(stack->scope, stack->state->assigned, MB_LAYER_DATA);
}

static void add_extra_vars(const struct stack *stack)
{
    add_source(stack, stack->vars->project->options.extra_vars);
    mb_magic_add_run(stack->scope, stack->vars);
}

static void add_magic(const struct stack *stack, const struct mb_node *node)
{
    mb_magic_add_play(stack->scope, stack->vars, node, stack->state != NULL);
    mb_hostvars_push(&stack->vars->hostvars[stack->view], stack->scope);
}

/* Adds what `hostvars` has above the inventory. */
static void fill_host(struct mb_variable_manager *vars, struct mb_host *host,
                      struct mb_scope *scope, enum mb_view view)
{
    struct stack stack = {vars, scope, mb_host_states_find(&vars->host_states, host), view, NULL};

    add_facts(&stack);
    add_runtime_vars(&stack);
    add_extra_vars(&stack);
}

static void fill_full(void *vars, struct mb_host *host, struct mb_scope *scope)
{
    fill_host(vars, host, scope, MB_VIEW_FULL);
}

static void fill_guarded(void *vars, struct mb_host *host, struct mb_scope *scope)
{
    fill_host(vars, host, scope, MB_VIEW_GUARDED);
}

void mb_variable_manager_init(struct mb_variable_manager *vars, struct mb_project *project)
{
    const struct mb_run_options *options = &project->options;

    *vars = (struct mb_variable_manager){
        .project = project,
        .refresh_turn.free = 1,
        .hostvars[MB_VIEW_FULL] = {options->inventory, options->templar, fill_full, vars},
        .hostvars[MB_VIEW_GUARDED] = {options->inventory, options->templar, fill_guarded, vars},
    };
}

mb_waits int mb_variable_manager_refresh(struct mb_variable_manager *vars, struct mb_error *err)
{
    mb_semaphore_acquire(mb_runtime_scheduler(vars->project->options.runtime), &vars->refresh_turn);
    struct mb_inventory *fresh = mb_inventory_refresh(vars->project->options.inventory, err);
    mb_semaphore_release(&vars->refresh_turn);

    if (!fresh || mb_host_states_move(&vars->host_states, fresh, err) < 0)
        return -1;
    vars->project->options.inventory = fresh;
    for (size_t i = 0; i < MB_VIEW_COUNT; i++)
        vars->hostvars[i].inventory = fresh;
    return 0;
}

void mb_variable_manager_free(struct mb_variable_manager *vars)
{
    mb_worker_free(vars->fact_cache);
    mb_host_states_free(&vars->host_states);
}

/* A name may use any variable below it, and those that later layers will put above it. */
static mb_waits int add_vars_file(const struct stack *stack, const struct mb_node *play,
                                  json_t *entry, struct mb_error *err)
{
    struct stack naming = *stack;
    mb_auto_scope struct mb_scope *scope = NULL;

    if (mb_has_template(entry)) {
        if (!(naming.scope = scope = mb_scope_child(stack->scope)))
            return mb_fail_memory(err);
        add_runtime_vars(&naming);
        add_extra_vars(&naming);
        add_magic(&naming, play);
    }

    json_t *variables = mb_vars_file(stack->vars->project, play->play, entry, scope, err);
    /* Until facts are in, a name may well depend on one that is not. */
    if (!variables && (err->code != MB_ERR_UNDEFINED || (stack->state && stack->state->gathered)))
        return -1;
    add_source(stack, variables);
    return 0;
}

static mb_waits int add_play(const struct stack *stack, const struct mb_node *node,
                             struct mb_error *err)
{
    const struct mb_node *play = node;

    while (play->kind != MB_NODE_PLAY && play->kind != MB_NODE_PLAYBOOK)
        play = play->parent;
    /* Variables given to an import_playbook beat the play's own. */
    for (const struct mb_node *outer = play; outer; outer = outer->parent)
        add_source(stack, mb_node_own(outer, MB_KW_VARS));

    add_source(stack, play->play ? play->play->answers : NULL);

    json_t *files = mb_node_own(play, MB_KW_VARS_FILES);
    for (size_t i = 0; i < mb_listed_count(files); i++)
        if (add_vars_file(stack, play, mb_listed_get(files, i), err) < 0)
            return -1;
    return 0;
}

/* This is the order of precedence, weakest first. */
static mb_waits int add_all(const struct stack *stack, const struct mb_node *node,
                            struct mb_error *err)
{
    if (stack->view == MB_VIEW_FULL)
        mb_magic_add_connection(stack->scope, stack->vars, node);
    add_source(stack, node->play ? node->play->role_defaults : NULL);
    add_lineage(stack, node, add_dependency_defaults);
    add_lineage(stack, node, add_role_defaults);
    if (stack->state &&
        mb_inventory_push_vars(stack->vars->project->options.inventory, stack->state->host,
                               stack->dirs, stack->scope, err) < 0)
        return -1;
    add_facts(stack);
    if (add_play(stack, node, err) < 0)
        return -1;
    add_source(stack, node->play ? node->play->role_vars : NULL);
    add_lineage(stack, node, add_role_vars);
    add_lineage(stack, node, add_task_vars);
    add_runtime_vars(stack);
    add_lineage(stack, node, add_role_parameters);
    add_lineage(stack, node, add_include_parameters);
    add_extra_vars(stack);
    add_magic(stack, node);
    return 0;
}

mb_waits struct mb_scope *mb_variables(struct mb_variable_manager *vars, const struct mb_node *node,
                                       struct mb_host_state *state, enum mb_view view,
                                       const struct mb_strv *dirs, struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = mb_scope_new(vars->project->options.templar);
    struct stack stack = {vars, scope, state, view, dirs};

    if (!scope || (state && mb_host_state_open(state) < 0))
        return mb_fail_memory_null(err);
    mb_scope_set_origin(scope, node->origin);
    if (dirs)
        mb_scope_set_search_path(scope, dirs);
    return add_all(&stack, node, err) < 0 ? NULL : mb_take(&scope);
}

mb_waits json_t *mb_evaluate_without_host(struct mb_variable_manager *vars,
                                          const struct mb_node *node, json_t *source,
                                          struct mb_error *err)
{
    mb_auto_strv struct mb_strv dirs = {0};

    if (!mb_has_template(source))
        return json_incref(source);
    mb_node_search_dirs(node, &dirs);
    if (mb_strv_check(&dirs, err) < 0)
        return NULL;

    mb_auto_scope struct mb_scope *scope = mb_variables(vars, node, NULL, MB_VIEW_FULL, &dirs, err);
    json_t *value = scope ? mb_template(scope, source, err) : NULL;
    if (!value || !mb_template_omitted(scope, value))
        return value;
    json_decref(value);
    return json_null();
}

static mb_waits json_t *evaluate_for_loader(void *vars, const struct mb_node *node, json_t *source,
                                            struct mb_error *err)
{
    return mb_evaluate_without_host(vars, node, source, err);
}

struct mb_loader mb_loader_for(struct mb_variable_manager *vars)
{
    return (struct mb_loader){
        .project = vars->project, .evaluate = evaluate_for_loader, .vars = vars};
}
