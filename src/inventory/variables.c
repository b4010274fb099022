/* A host's variables, layer by layer. */
#include "inventory/model.h"

#include "config/config.h"
#include "inventory/vars_plugins.h"
#include "inventory/vars_root.h"
#include "template/scope.h"

static const struct mb_group_layer {
    const char *name;
    bool of_all; /* or else of every other group */
    enum {
        IN_SOURCES,
        BESIDE_SOURCES,
        BESIDE_PLAYBOOK
    } place;
} group_layers[] = {
    {"all_inventory", true, IN_SOURCES},
    {"groups_inventory", false, IN_SOURCES},
    {"all_plugins_inventory", true, BESIDE_SOURCES},
    {"all_plugins_play", true, BESIDE_PLAYBOOK},
    {"groups_plugins_inventory", false, BESIDE_SOURCES},
    {"groups_plugins_play", false, BESIDE_PLAYBOOK},
};

int mb_inventory_read_precedence(struct mb_inventory *inventory, struct mb_error *err)
{
    const struct mb_strv *names = mb_config_list(inventory->config, MB_CFG_PRECEDENCE);

    if (!(inventory->precedence = calloc(names->count + 1, sizeof(struct mb_group_layer *))))
        return mb_fail_memory(err);
    for (size_t i = 0; i < names->count; i++) {
        const struct mb_group_layer *layer = group_layers;
        while (!mb_streq(layer->name, names->items[i]))
            if (++layer == group_layers + MB_COUNT(group_layers))
                return mb_fail(err, MB_ERR_INPUT, "precedence: there is no step '%s'",
                               names->items[i]);
        inventory->precedence[inventory->precedence_count++] = layer;
    }
    return 0;
}

static json_t *list_members(struct mb_inventory *inventory)
{
    json_auto_t *members = json_object();

    for (size_t i = 0; i < inventory->groups.count; i++) {
        struct mb_group *group = inventory->groups.items[i];
        mb_auto_hosts struct mb_hosts hosts = {0};
        if (!mb_group_members(inventory, group, &hosts) ||
            mb_json_set(members, group->name, mb_host_names(hosts.items, hosts.count)) < 0)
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

void mb_inventory_push_groups(struct mb_inventory *inventory, struct mb_scope *scope)
{
    mb_scope_set_lazy(scope, "groups", compute_groups, inventory);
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
    return mb_allocated(mb_json_from_strv(&names), err);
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
    struct mb_groups *groups = mb_host_groups(host);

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

/* The folders whose group_vars/ and host_vars/ count: the sources', and then the playbook's. */
struct roots {
    struct mb_vars_root **items;
    size_t count;
};

static int push_group_layer(const struct mb_inventory *inventory, const struct roots *roots,
                            const struct mb_group_layer *layer, const struct mb_groups *ranked,
                            struct mb_scope *scope, struct mb_error *err)
{
    size_t first = layer->of_all ? 0 : 1, end = layer->of_all ? 1 : ranked->count;

    for (size_t j = first; j < end && layer->place == IN_SOURCES; j++)
        mb_scope_add(scope, ranked->items[j]->variables.mapping, MB_LAYER_SOURCE);
    for (size_t i = 0; i < roots->count; i++) {
        if (layer->place != (i + 1 < inventory->root_count ? BESIDE_SOURCES : BESIDE_PLAYBOOK))
            continue;
        for (size_t j = first; j < end; j++)
            if (push_file(roots->items[i], MB_GROUP_VARS, ranked->items[j]->name, scope, err) < 0)
                return -1;
    }
    return 0;
}

/* With no scope, this only reads the files. */
static int push_layers(const struct mb_inventory *inventory, const struct roots *roots,
                       struct mb_host *host, struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_groups *groups = rank_groups(host);

    for (size_t i = 0; i < inventory->precedence_count; i++)
        if (push_group_layer(inventory, roots, inventory->precedence[i], groups, scope, err) < 0)
            return -1;
    if (host->source)
        mb_scope_add(scope, host->source->variables, MB_LAYER_DATA);
    if (host->port)
        mb_scope_set(scope, "ansible_port", json_integer(host->port));
    mb_scope_add(scope, host->variables.mapping, MB_LAYER_SOURCE);
    mb_scope_add(scope, host->added, MB_LAYER_DATA);
    for (size_t i = 0; i < roots->count; i++)
        if (push_file(roots->items[i], MB_HOST_VARS, mb_host_name(host), scope, err) < 0)
            return -1;
    return 0;
}

/* Under playbook_vars_root, the task's nearest folder, or all of them, take the playbook's place.
 */
static int push_beside_task(struct mb_inventory *inventory, struct mb_host *host,
                            const struct mb_strv *dirs, size_t count, struct mb_scope *scope,
                            struct mb_error *err)
{
    size_t of_sources = inventory->root_count - 1;
    mb_auto_free struct mb_vars_root **items =
        calloc(of_sources + count, sizeof(struct mb_vars_root *));

    if (!items)
        return mb_fail_memory(err);
    memcpy(items, inventory->roots, of_sources * sizeof(struct mb_vars_root *));
    for (size_t i = 0; i < count; i++)
        if (!(items[of_sources + i] = mb_vars_root_open(&inventory->known_roots, inventory->config,
                                                        dirs->items[i], err)))
            return -1;
    return push_layers(inventory, &(struct roots){items, of_sources + count}, host, scope, err);
}

int mb_inventory_read_vars(struct mb_inventory *inventory, const struct mb_hosts *hosts,
                           struct mb_error *err)
{
    if (mb_vars_plugins_fetch(inventory, hosts, err) < 0)
        return -1;
    for (size_t i = 0; i < hosts->count; i++)
        if (push_layers(inventory, &(struct roots){inventory->roots, inventory->root_count},
                        hosts->items[i], NULL, err) < 0)
            return -1;
    return 0;
}

int mb_inventory_push_vars(struct mb_inventory *inventory, struct mb_host *host,
                           const struct mb_strv *dirs, struct mb_scope *scope, struct mb_error *err)
{
    const char *root = mb_config_string(inventory->config, MB_CFG_PLAYBOOK_VARS_ROOT);
    struct roots usual = {inventory->roots, inventory->root_count};

    if (mb_vars_plugins_fetch(inventory, &(struct mb_hosts){&host, 1}, err) < 0 ||
        (dirs && dirs->count > 0 && !mb_streq(root, "top")
             ? push_beside_task(inventory, host, dirs, mb_streq(root, "all") ? dirs->count : 1,
                                scope, err)
             : push_layers(inventory, &usual, host, scope, err)) < 0)
        return -1;
    mb_scope_set(scope, "inventory_hostname", json_incref(host->name));
    mb_scope_set_lazy(scope, "inventory_hostname_short", compute_short_name, host);
    mb_scope_set_lazy(scope, "group_names", compute_group_names, host);
    mb_inventory_push_groups(inventory, scope);
    return 0;
}
