/* A host's variables, layer by layer. */
#include "inventory/model.h"

#include "inventory/hostvars.h"
#include "inventory/vars_root.h"

static json_t *list_names(struct mb_host *const *hosts, size_t count)
{
    json_auto_t *names = json_array();

    for (size_t i = 0; i < count; i++)
        if (json_array_append(names, hosts[i]->name) < 0)
            return NULL;
    return json_incref(names);
}

static json_t *list_members(struct mb_inventory *inventory)
{
    json_auto_t *members = json_object();

    for (size_t i = 0; i < inventory->groups.count; i++) {
        struct mb_group *group = inventory->groups.items[i];
        mb_auto_hosts struct mb_hosts hosts = {0};
        if (!mb_group_members(inventory, group, &hosts) ||
            mb_json_set(members, group->name, list_names(hosts.items, hosts.count)) < 0)
            return NULL;
    }
    return json_incref(members);
}

json_t *mb_inventory_groups(struct mb_inventory *inventory, struct mb_error *err)
{
    if (!inventory->members)
        inventory->members = list_members(inventory);
    return mb_allocated(inventory->members, err);
}

static json_t *compute_groups(void *inventory, struct mb_error *err)
{
    return json_incref(mb_inventory_groups(inventory, err));
}

static json_t *compute_group_names(void *context, struct mb_error *err)
{
    struct mb_host *host = context;
    const struct mb_groups *groups = mb_group_walk(host->inventory, &host->groups, MB_UP);
    mb_auto_strv struct mb_strv names = {0};

    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i] != host->inventory->all)
            mb_strv_add(&names, groups->items[i]->name);
    mb_strv_sort(&names);
    return mb_allocated(names.failed ? NULL : mb_json_from_strv(&names), err);
}

/* An address is not cut short. */
static json_t *compute_short_name(void *host, struct mb_error *err)
{
    const char *name = mb_host_name(host);
    bool is_address = strchr(name, ':') || !name[strspn(name, "0123456789.")];

    return mb_allocated(mb_json_bytes(name, is_address ? strlen(name) : strcspn(name, ".")), err);
}

static int compare_precedence(const void *left, const void *right)
{
    const struct mb_group *a = *(struct mb_group *const *)left,
                          *b = *(struct mb_group *const *)right;

    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Every group that holds the host, weakest first: so `all` leads. */
static const struct mb_groups *rank_groups(struct mb_host *host)
{
    struct mb_inventory *inventory = host->inventory;
    const struct mb_groups only_all = {&inventory->all, 1};
    struct mb_groups *groups =
        mb_group_walk(inventory, host->groups.count ? &host->groups : &only_all, MB_UP);

    qsort(groups->items, groups->count, sizeof(struct mb_group *), compare_precedence);
    return groups;
}

static int push_file(struct mb_vars_root *root, enum mb_vars_kind kind, const char *name,
                     struct mb_scope *scope, struct mb_error *err)
{
    json_t *mapping = mb_vars_root_get(root, kind, name, err);

    mb_scope_add(scope, mapping, MB_LAYER_SOURCE);
    return mapping ? 0 : -1;
}

static int push_group_files(const struct mb_inventory *inventory, struct mb_group *const *groups,
                            size_t count, struct mb_scope *scope, struct mb_error *err)
{
    for (size_t i = 0; i < inventory->root_count; i++)
        for (size_t j = 0; j < count; j++)
            if (push_file(inventory->roots[i], MB_GROUP_VARS, groups[j]->name, scope, err) < 0)
                return -1;
    return 0;
}

/* With no scope, this only reads the files. */
static int push_layers(const struct mb_inventory *inventory, struct mb_host *host,
                       struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_groups *groups = rank_groups(host);

    for (size_t i = 0; i < groups->count; i++)
        mb_scope_add(scope, groups->items[i]->variables.mapping, MB_LAYER_SOURCE);
    /* Any folder's file for a lesser group beats every folder's file for `all`. */
    if (push_group_files(inventory, groups->items, 1, scope, err) < 0 ||
        push_group_files(inventory, groups->items + 1, groups->count - 1, scope, err) < 0)
        return -1;
    if (host->source)
        mb_scope_add(scope, host->source->variables, MB_LAYER_DATA);
    if (host->port)
        mb_scope_set(scope, "ansible_port", json_integer(host->port));
    mb_scope_add(scope, host->variables.mapping, MB_LAYER_SOURCE);
    for (size_t i = 0; i < inventory->root_count; i++)
        if (push_file(inventory->roots[i], MB_HOST_VARS, mb_host_name(host), scope, err) < 0)
            return -1;
    return 0;
}

int mb_inventory_read_vars(struct mb_inventory *inventory, const struct mb_hosts *hosts,
                           struct mb_error *err)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (push_layers(inventory, hosts->items[i], NULL, err) < 0)
            return -1;
    return 0;
}

int mb_inventory_push_vars(struct mb_inventory *inventory, struct mb_host *host,
                           struct mb_scope *scope, struct mb_error *err)
{
    if (push_layers(inventory, host, scope, err) < 0)
        return -1;
    mb_scope_set(scope, "inventory_hostname", json_incref(host->name));
    mb_scope_set_lazy(scope, "inventory_hostname_short", compute_short_name, host);
    mb_scope_set_lazy(scope, "group_names", compute_group_names, host);
    mb_scope_set_lazy(scope, "groups", compute_groups, inventory);
    return 0;
}

static json_t *hostvars_names(void *context, struct mb_error *err)
{
    const struct mb_inventory *inventory = ((struct mb_hostvars *)context)->inventory;

    return mb_allocated(list_names(inventory->hosts.items, inventory->listed), err);
}

static struct mb_scope *hostvars_open(void *context, const char *name, struct mb_error *err)
{
    struct mb_hostvars *hostvars = context;
    struct mb_host *host = mb_inventory_find(hostvars->inventory, name);

    if (host)
        return mb_hostvars_open(hostvars, host, err);
    mb_fail(err, MB_ERR_NOT_FOUND, "the inventory has no host '%s'", name);
    return NULL;
}

void mb_hostvars_push(struct mb_hostvars *hostvars, struct mb_scope *scope)
{
    static const struct mb_scope_map map = {hostvars_names, hostvars_open};

    mb_scope_set_map(scope, "hostvars", &map, hostvars);
}

struct mb_scope *mb_hostvars_open(struct mb_hostvars *hostvars, struct mb_host *host,
                                  struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = mb_scope_new(hostvars->templar);

    if (!scope) {
        mb_fail_memory(err);
        return NULL;
    }
    if (mb_inventory_push_vars(hostvars->inventory, host, scope, err) < 0)
        return NULL;
    if (hostvars->fill)
        hostvars->fill(hostvars->context, host, scope);
    mb_hostvars_push(hostvars, scope);
    return mb_take(&scope);
}
