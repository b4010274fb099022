/* Sources that one of Ansible's inventory plugins reads. It works on a copy of the inventory so
 * far, and what it adds there is added here. */
#include "inventory/sources/readers.h"

#include "inventory/tagged.h"
#include "inventory/worker.h"

static int add_hosts(struct mb_inventory *inventory, json_t *hosts, struct mb_error *err)
{
    const char *name;
    json_t *variables;

    json_object_foreach(hosts, name, variables) {
        struct mb_host *host = mb_listed_host(inventory, name);
        if ((!host && !(host = mb_group_add_host(inventory, inventory->ungrouped, name, 0, err))) ||
            mb_variables_merge(&host->variables, variables, err) < 0)
            return -1;
    }
    return 0;
}

static int add_groups(struct mb_inventory *inventory, json_t *groups, struct mb_error *err)
{
    mb_auto_hosts struct mb_hosts named = {0};
    const char *name;
    json_t *body;

    /* All are declared first, so that they keep their order. */
    json_object_foreach(groups, name, body)
        if (!mb_group_declare(inventory, name, err))
            return -1;
    json_object_foreach(groups, name, body)
        if (mb_inventory_read_listed_group(inventory, name, body, &named, err) < 0)
            return mb_fail_within(err, "the group '%s'", name);
    return 0;
}

int mb_inventory_read_by_plugin(struct mb_inventory *inventory, const char *source,
                                const struct mb_strv *plugins, struct mb_buf *failures,
                                struct mb_error *err)
{
    json_auto_t *reply =
        mb_inventory_call(inventory,
                          json_pack("[soob]", "parse", mb_json_string(source),
                                    mb_json_from_strv(plugins), !inventory->options.flush_cache),
                          err);

    if (!reply)
        return mb_fail_within(err, "%s", source);
    if (json_is_string(reply)) {
        mb_buf_printf(failures, "%s%s", failures->len && json_string_length(reply) ? "; " : "",
                      json_string_value(reply));
        return 0;
    }

    json_auto_t *added = mb_tagged_decode(reply, source);
    if (!added)
        return mb_fail_memory(err);
    if (add_hosts(inventory, json_object_get(added, "hosts"), err) < 0 ||
        add_groups(inventory, json_object_get(added, "groups"), err) < 0)
        return mb_fail_within(err, "%s", source);
    return 1;
}
