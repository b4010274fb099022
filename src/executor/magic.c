#include "executor/magic.h"

#include "action/run_vars.h"
#include "config/config.h"
#include "template/template.h"

static json_t *run_tags(void *vars, struct mb_error *err)
{
    const struct mb_strv *tags =
        mb_config_list(((struct mb_variable_manager *)vars)->project->options.config, MB_CFG_TAGS);

    return mb_allocated(tags->count ? mb_json_from_strv(tags) : json_pack("[s]", "all"), err);
}

static json_t *skip_tags(void *vars, struct mb_error *err)
{
    const struct mb_config *config = ((struct mb_variable_manager *)vars)->project->options.config;

    return mb_allocated(mb_json_from_strv(mb_config_list(config, MB_CFG_SKIP_TAGS)), err);
}

void mb_magic_add_run(struct mb_scope *scope, struct mb_variable_manager *vars)
{
    mb_scope_add(scope, vars->project->options.run_vars, MB_LAYER_DATA);
    mb_scope_set(scope, "playbook_dir", json_incref(vars->project->playbook_dir));
    if (!vars->project->is_adhoc) {
        mb_scope_set_lazy(scope, "ansible_run_tags", run_tags, vars);
        mb_scope_set_lazy(scope, "ansible_skip_tags", skip_tags, vars);
    }
    if (vars->project->options.runtime)
        mb_add_installation_vars(scope, vars->project->options.runtime);
}

static json_t *names_of(const struct mb_host_set *set, bool with_the_lost, struct mb_error *err)
{
    json_auto_t *names = json_array();
    int failed = !names;

    for (size_t i = 0; i < set->count; i++) {
        const struct mb_host_state *state = set->items[i];

        if (with_the_lost || (mb_host_present(state) && !state->failed))
            failed |= json_array_append_new(names, mb_json_string(state->name));
    }
    return mb_allocated(failed ? NULL : mb_take(&names), err);
}

static json_t *shared_names(const struct mb_play_hosts *play_hosts, const char *key,
                            const struct mb_host_set *set, bool with_the_lost, struct mb_error *err)
{
    json_t *names = json_incref(json_object_get(play_hosts->lists, key));

    /* If it cannot be kept, it is made again. */
    if (!names && (names = names_of(set, with_the_lost, err)))
        json_object_set(play_hosts->lists, key, names);
    return names;
}

static json_t *all_hosts(void *play_hosts, struct mb_error *err)
{
    return shared_names(play_hosts, "all", &((struct mb_play_hosts *)play_hosts)->all, true, err);
}

static json_t *remaining_hosts(void *play_hosts, struct mb_error *err)
{
    return shared_names(play_hosts, "remaining", &((struct mb_play_hosts *)play_hosts)->all, false,
                        err);
}

static json_t *remaining_batch(void *play_hosts, struct mb_error *err)
{
    return shared_names(play_hosts, "batch", &((struct mb_play_hosts *)play_hosts)->batch, false,
                        err);
}

static json_t *all_role_names(void *context, struct mb_error *err)
{
    const struct mb_play *play = context;
    json_auto_t *names = json_copy(play->role_names);
    size_t index;
    json_t *name;
    int failed = !names;

    json_array_foreach(play->dependency_names, index, name)
        if (!mb_json_lists(play->role_names, json_string_value(name)))
            failed |= json_array_append(names, name);
    return mb_allocated(failed ? NULL : mb_take(&names), err);
}

/* The roles that include or import the one at `node`, nearest first. A role that merely depends on
 * it is the parent of its node, and does not count. */
static void add_parent_roles(struct mb_scope *scope, const struct mb_node *node)
{
    json_t *names = NULL, *paths = NULL;
    bool found = false;

    for (bool inside = false; node->parent; node = node->parent) {
        const struct mb_role *outer = node->parent->role;

        inside |= node->role != NULL;
        if (!inside || !outer || node->role)
            continue;
        if (!found) {
            names = json_array();
            paths = json_array();
            found = true;
        }
        if (json_array_append_new(names, mb_json_string(outer->name)) < 0 ||
            json_array_append_new(paths, mb_json_string(outer->dir)) < 0)
            json_decref(mb_take(&names));
    }
    if (found) {
        mb_scope_set(scope, "ansible_parent_role_names", names);
        mb_scope_set(scope, "ansible_parent_role_paths", paths);
    }
}

static json_t *collection_of(const struct mb_role *role)
{
    return role->in_collection ? mb_json_string(role->collections.items[0]) : json_null();
}

void mb_magic_add_play(struct mb_scope *scope, struct mb_variable_manager *vars,
                       const struct mb_node *node, bool has_host)
{
    const struct mb_role *role = mb_node_role(node);
    struct mb_play_hosts *play_hosts = &vars->play_hosts;

    if (!has_host)
        mb_inventory_push_groups(vars->project->options.inventory, scope);
    if (play_hosts->play_name) {
        mb_scope_set(scope, "ansible_play_name", json_incref(play_hosts->play_name));
        mb_scope_set_lazy(scope, "ansible_play_hosts_all", all_hosts, play_hosts);
        mb_scope_set_lazy(scope, "ansible_play_hosts", remaining_hosts, play_hosts);
        mb_scope_set_lazy(scope, "ansible_play_batch", remaining_batch, play_hosts);
        mb_scope_set_lazy(scope, "play_hosts", remaining_batch, play_hosts);
    }
    if (node->play) {
        mb_scope_set(scope, "ansible_play_role_names", json_incref(node->play->role_names));
        mb_scope_set(scope, "role_names", json_incref(node->play->role_names));
        mb_scope_set(scope, "ansible_dependent_role_names",
                     json_incref(node->play->dependency_names));
        mb_scope_set_lazy(scope, "ansible_role_names", all_role_names, node->play);
    }
    if (role) {
        mb_scope_set(scope, "ansible_role_name", mb_json_string(role->name));
        mb_scope_set(scope, "role_name", mb_json_string(mb_role_short_name(role)));
        mb_scope_set(scope, "role_uuid", mb_json_string(role->uuid));
        mb_scope_set(scope, "role_path", mb_json_string(role->dir));
        mb_scope_set(scope, "ansible_collection_name", collection_of(role));
        add_parent_roles(scope, node);
    }
}

void mb_magic_add_connection(struct mb_scope *scope, const struct mb_variable_manager *vars,
                             const struct mb_node *node)
{
    json_t *keyword = NULL;

    for (; node && !keyword; node = mb_node_above(node))
        keyword = mb_node_own(node, MB_KW_CONNECTION);
    if (keyword && mb_has_template(keyword))
        return;
    mb_scope_set(scope, "ansible_connection",
                 keyword ? json_incref(keyword)
                         : mb_json_string(
                               mb_config_string(vars->project->options.config, MB_CFG_CONNECTION)));
}
