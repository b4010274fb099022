#include "inventory/hostvars.h"

#include "inventory/model.h"

static json_t *hostvars_names(void *context, struct mb_error *err)
{
    const struct mb_inventory *inventory = ((struct mb_hostvars *)context)->inventory;

    return mb_allocated(mb_host_names(inventory->hosts.items, inventory->listed), err);
}

/* The host's inventory variables, what `fill` adds, and `hostvars` itself. */
static struct mb_scope *open_scope(struct mb_hostvars *hostvars, struct mb_host *host,
                                   struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = mb_scope_new(hostvars->templar);

    if (!scope)
        return mb_fail_memory_null(err);
    if (mb_inventory_push_vars(hostvars->inventory, host, NULL, scope, err) < 0)
        return NULL;
    if (hostvars->fill)
        hostvars->fill(hostvars->context, host, scope);
    mb_hostvars_push(hostvars, scope);
    return mb_take(&scope);
}

static struct mb_scope *hostvars_open(void *context, const char *name, struct mb_error *err)
{
    struct mb_hostvars *hostvars = context;
    struct mb_host *host = mb_inventory_find(hostvars->inventory, name);

    if (host)
        return open_scope(hostvars, host, err);
    return mb_fail_null(err, MB_ERR_NOT_FOUND, "the inventory has no host '%s'", name);
}

void mb_hostvars_push(struct mb_hostvars *hostvars, struct mb_scope *scope)
{
    static const struct mb_scope_map map = {hostvars_names, hostvars_open};

    mb_scope_set_map(scope, "hostvars", &map, hostvars);
}
