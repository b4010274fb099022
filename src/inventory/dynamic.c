/* Hosts and groups that a run adds, as add_host and group_by do. */
#include "inventory/model.h"

/* Brings up to date all that is worked out from the graph. */
static int reconcile(struct mb_inventory *inventory, struct mb_error *err)
{
    json_decref(mb_take(&inventory->members));
    for (size_t i = 0; i < inventory->groups.count; i++)
        inventory->groups.items[i]->parents_ranked = 0;
    return mb_inventory_finish(inventory, err) < 0 ? -1 : mb_inventory_apply_limit(inventory, err);
}

/* The source of every added host is one that is no file. */
static int list_host(struct mb_inventory *inventory, struct mb_host *host, struct mb_error *err)
{
    struct mb_host **hosts = inventory->hosts.items;
    size_t place = inventory->listed;

    if (!inventory->sources ||
        !json_is_null(json_object_get(inventory->sources->variables, "inventory_file"))) {
        if (mb_inventory_begin(inventory, "", true, err) < 0)
            return -1;
        if (mb_json_set(inventory->sources->variables, "inventory_file", json_null()) < 0 ||
            mb_json_set(inventory->sources->variables, "inventory_dir", json_null()) < 0)
            return mb_fail_memory(err);
    }
    while (hosts[place] != host)
        place++;
    hosts[place] = hosts[inventory->listed];
    hosts[inventory->listed++] = host;
    host->source = inventory->sources;
    return 0;
}

/* Returns whether that is news, or -1. */
static int join(struct mb_host *host, struct mb_group *group, struct mb_error *err)
{
    if (!group)
        return -1;
    if (mb_groups_have(&host->groups, group))
        return 0;
    return mb_group_add_host(host->inventory, group, mb_host_name(host), 0, err) ? 1 : -1;
}

/* The old mapping is left as it is, since a task that waits may be reading it. */
static int add_variables(struct mb_host *host, json_t *variables, struct mb_error *err)
{
    bool differ = false;
    const char *name;
    json_t *value;

    json_object_foreach(variables, name, value) {
        const json_t *old = json_object_get(host->added, name);

        differ |= !json_equal(value, old ? old : json_object_get(host->variables.mapping, name));
    }
    if (!differ)
        return 0;

    json_t *merged = host->added ? json_copy(host->added) : json_object();
    if (json_object_update(merged, variables) < 0) {
        json_decref(merged);
        return mb_fail_memory(err);
    }
    json_decref(host->added);
    host->added = merged;
    return 1;
}

/* Below, `changed` gathers by OR what is 1, 0 or -1. Half a change must be reconciled too. Takes
 * over `change`, which says what was asked for. */
static int finish_change(struct mb_inventory *inventory, int changed, json_t *change,
                         struct mb_error *err)
{
    if (!inventory->changes)
        inventory->changes = json_array();
    if (changed <= 0)
        json_decref(change);
    else if (json_array_append_new(inventory->changes, change) < 0)
        changed = mb_fail_memory(err);
    return changed && reconcile(inventory, err) < 0 ? -1 : changed;
}

int mb_inventory_add_host(struct mb_inventory *inventory, const char *name,
                          const struct mb_strv *groups, json_t *variables, struct mb_error *err)
{
    struct mb_host *host = mb_inventory_host(inventory, name, err);
    int changed = host && !host->source;

    if (!host || (changed && list_host(inventory, host, err) < 0))
        return -1;
    if (changed)
        changed |= join(host, inventory->all, err);
    changed |= add_variables(host, variables, err);
    for (size_t i = 0; i < groups->count && changed >= 0; i++)
        changed |= join(host, mb_group_declare(inventory, groups->items[i], err), err);
    return finish_change(inventory, changed,
                         json_pack("{sO so sO*}", "host", host->name, "groups",
                                   mb_json_from_strv(groups), "vars", variables),
                         err);
}

int mb_inventory_group_host(struct mb_inventory *inventory, struct mb_host *host, const char *name,
                            const struct mb_strv *parents, struct mb_error *err)
{
    struct mb_group *group = mb_group_declare(inventory, name, err);
    int changed = join(host, group, err);

    for (size_t i = 0; i < parents->count && changed >= 0; i++) {
        struct mb_group *parent = mb_group_declare(inventory, parents->items[i], err);

        if (!parent)
            changed = -1;
        else if (parent != group && !mb_groups_have(&group->parents, parent))
            changed = mb_group_add_child(inventory, parent, group, err) < 0 ? -1 : 1;
    }
    return finish_change(inventory, changed,
                         json_pack("{sO so so}", "host", host->name, "group", mb_json_string(name),
                                   "groups", mb_json_from_strv(parents)),
                         err);
}
