#include "play/magic.h"

#include "inventory/config.h"
#include "module/installation.h"
#include "vars/template.h"

static json_t *or_fail(json_t *value, struct mb_error *err)
{
    if (!value)
        mb_fail_memory(err);
    return value;
}

static json_t *run_tags(void *world, struct mb_error *err)
{
    const struct mb_strv *tags =
        mb_config_list(((struct mb_world *)world)->options.config, MB_CFG_TAGS);

    return or_fail(tags->count ? mb_json_from_strv(tags) : json_pack("[s]", "all"), err);
}

static json_t *skip_tags(void *world, struct mb_error *err)
{
    const struct mb_config *config = ((struct mb_world *)world)->options.config;

    return or_fail(mb_json_from_strv(mb_config_list(config, MB_CFG_SKIP_TAGS)), err);
}

static json_t *ansible_version(void *runtime, struct mb_error *err)
{
    const struct mb_installation *ansible = mb_runtime_installation(runtime, err);
    json_int_t parts[3];

    if (!ansible)
        return NULL;

    char *rest = ansible->version;
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        parts[i] = strtol(rest + (*rest == '.'), &rest, 10);
    return or_fail(json_pack("{so so sI sI sI}", "full", mb_json_string(ansible->version), "string",
                             mb_json_string(ansible->version), "major", parts[0], "minor", parts[1],
                             "revision", parts[2]),
                   err);
}

static json_t *ansible_python(void *runtime, struct mb_error *err)
{
    const struct mb_installation *ansible = mb_runtime_installation(runtime, err);

    return or_fail(mb_json_string(ansible && ansible->python ? ansible->python : "python3"), err);
}

void mb_magic_add_run(struct mb_scope *scope, struct mb_world *world)
{
    mb_scope_add(scope, world->options.run_vars, MB_LAYER_DATA);
    mb_scope_set(scope, "playbook_dir", json_incref(world->playbook_dir));
    mb_scope_set_lazy(scope, "ansible_run_tags", run_tags, world);
    mb_scope_set_lazy(scope, "ansible_skip_tags", skip_tags, world);
    if (world->options.runtime) {
        mb_scope_set_lazy(scope, "ansible_version", ansible_version, world->options.runtime);
        mb_scope_set_lazy(scope, "ansible_playbook_python", ansible_python, world->options.runtime);
    }
}

static json_t *names_of(const struct mb_players *players, bool with_the_lost, struct mb_error *err)
{
    json_auto_t *names = json_array();
    int failed = !names;

    for (size_t i = 0; i < players->count; i++) {
        const struct mb_player *player = players->items[i];

        if (with_the_lost || (mb_player_present(player) && !player->failed))
            failed |= json_array_append_new(names, mb_json_string(player->name));
    }
    return or_fail(failed ? NULL : mb_take(&names), err);
}

static json_t *all_hosts(void *cast, struct mb_error *err)
{
    return names_of(&((struct mb_cast *)cast)->all, true, err);
}

static json_t *remaining_hosts(void *cast, struct mb_error *err)
{
    return names_of(&((struct mb_cast *)cast)->all, false, err);
}

static json_t *remaining_batch(void *cast, struct mb_error *err)
{
    return names_of(&((struct mb_cast *)cast)->batch, false, err);
}

static json_t *groups(void *inventory, struct mb_error *err)
{
    return json_incref(mb_inventory_groups(inventory, err));
}

void mb_magic_add_play(struct mb_scope *scope, struct mb_world *world, const struct mb_node *node,
                       bool has_host)
{
    const struct mb_role *role = mb_node_role(node);
    struct mb_cast *cast = &world->cast;

    if (!has_host)
        mb_scope_set_lazy(scope, "groups", groups, world->options.inventory);
    if (cast->play_name) {
        mb_scope_set(scope, "ansible_play_name", json_incref(cast->play_name));
        mb_scope_set_lazy(scope, "ansible_play_hosts_all", all_hosts, cast);
        mb_scope_set_lazy(scope, "ansible_play_hosts", remaining_hosts, cast);
        mb_scope_set_lazy(scope, "ansible_play_batch", remaining_batch, cast);
        mb_scope_set_lazy(scope, "play_hosts", remaining_batch, cast);
    }
    if (node->play) {
        mb_scope_set(scope, "ansible_play_role_names", json_incref(node->play->role_names));
        mb_scope_set(scope, "role_names", json_incref(node->play->role_names));
    }
    if (role) {
        mb_scope_set(scope, "ansible_role_name", mb_json_string(role->name));
        mb_scope_set(scope, "role_name", mb_json_string(mb_role_short_name(role)));
        mb_scope_set(scope, "role_path", mb_json_string(role->dir));
    }
}

void mb_magic_add_connection(struct mb_scope *scope, const struct mb_world *world,
                             const struct mb_node *node)
{
    json_t *keyword = NULL;

    for (; node && !keyword; node = mb_node_above(node))
        keyword = mb_node_own(node, MB_KW_CONNECTION);
    if (keyword && mb_has_template(keyword))
        return;
    mb_scope_set(scope, "ansible_connection",
                 keyword
                     ? json_incref(keyword)
                     : mb_json_string(mb_config_string(world->options.config, MB_CFG_CONNECTION)));
}
