/* Reading the sources again in the middle of a run. */
#include "inventory/model.h"

#include "inventory/vars_root.h"

/* `change` is as dynamic.c notes it. A host that is gone joins no group. */
static int replay_change(struct mb_inventory *inventory, const json_t *change, struct mb_error *err)
{
    const char *name = mb_json_get_string(change, "host");
    const char *group = mb_json_get_string(change, "group");
    struct mb_host *host = mb_listed_host(inventory, name);
    mb_auto_strv struct mb_strv groups = {0};

    mb_json_to_strv(json_object_get(change, "groups"), &groups);
    if (mb_strv_check(&groups, err) < 0)
        return -1;
    if (!group)
        return mb_inventory_add_host(inventory, name, &groups, json_object_get(change, "vars"),
                                     err);
    return host ? mb_inventory_group_host(inventory, host, group, &groups, err) : 0;
}

static int carry_over(struct mb_inventory *fresh, const struct mb_inventory *old,
                      struct mb_error *err)
{
    fresh->choose_local_python = old->choose_local_python;
    fresh->limited = old->limited;
    mb_strv_add_all(&fresh->limit, &old->limit);
    if (mb_strv_check(&fresh->limit, err) < 0 ||
        mb_inventory_set_playbook_dir(fresh, mb_vars_root_dir(old->roots[old->root_count - 1]),
                                      err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(old->changes); i++)
        if (replay_change(fresh, json_array_get(old->changes, i), err) < 0)
            return -1;
    return mb_inventory_apply_limit(fresh, err);
}

struct mb_inventory *mb_inventory_refresh(struct mb_inventory *inventory, struct mb_error *err)
{
    struct mb_inventory_options options = inventory->options;

    options.sources = &inventory->source_names;
    options.playbooks = &inventory->playbooks;
    options.flush_cache = true;

    struct mb_inventory *fresh = mb_inventory_load(inventory->config, &options, err);
    if (!fresh || carry_over(fresh, inventory, err) < 0) {
        mb_inventory_free(fresh);
        return NULL;
    }
    mb_inventory_free(inventory->successor);
    return inventory->successor = fresh;
}
