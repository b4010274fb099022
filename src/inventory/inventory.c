/* The inventory's life, and its hosts. */
#include "inventory/model.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "config/config.h"
#include "inventory/vars_root.h"
#include "inventory/worker.h"

bool mb_hosts_add(struct mb_hosts *hosts, struct mb_host *host)
{
    if (!mb_grow(&hosts->items, hosts->count, sizeof(struct mb_host *)))
        return false;
    hosts->items[hosts->count++] = host;
    return true;
}

void mb_hosts_free(struct mb_hosts *hosts)
{
    free(hosts->items);
    *hosts = (struct mb_hosts){0};
}

const char *mb_host_name(const struct mb_host *host)
{
    return json_string_value(host->name);
}

json_t *mb_host_names(struct mb_host *const *hosts, size_t count)
{
    json_auto_t *names = json_array();

    for (size_t i = 0; i < count; i++)
        if (json_array_append(names, hosts[i]->name) < 0)
            return NULL;
    return json_incref(names);
}

size_t mb_host_index(const struct mb_host *host)
{
    return host->index;
}

size_t mb_inventory_listed(const struct mb_inventory *inventory)
{
    return inventory->listed;
}

static bool names_localhost(const char *name)
{
    return mb_one_of(name, (const char *const[]){"localhost", "127.0.0.1", "::1", NULL});
}

/* Any host that has been made, or NULL. */
static struct mb_host *known_host(const struct mb_inventory *inventory, const char *name)
{
    return mb_table_get(&inventory->hosts_by_name, name);
}

struct mb_host *mb_listed_host(const struct mb_inventory *inventory, const char *name)
{
    struct mb_host *host = known_host(inventory, name);

    return host && host->source ? host : NULL;
}

static int check_name(const char *name, struct mb_error *err)
{
    if (!*name)
        return mb_fail(err, MB_ERR_INPUT, "a host's name is empty");
    if (strlen(name) > MB_MAX_HOST_NAME)
        return mb_fail(err, MB_ERR_LIMIT, "the host name '%.40s...' is longer than %d bytes", name,
                       MB_MAX_HOST_NAME);
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            return mb_fail(err, MB_ERR_INPUT, "the host name '%s' holds a control character", name);
    return 0;
}

static struct mb_host *make_host(struct mb_inventory *inventory, const char *name,
                                 struct mb_error *err)
{
    if (check_name(name, err) < 0)
        return NULL;
    struct mb_host *host = calloc(1, sizeof *host);
    if (!host || !mb_hosts_add(&inventory->hosts, host)) {
        free(host);
        return mb_fail_memory_null(err);
    }
    host->inventory = inventory;
    host->variables.merges = mb_config_merges_hashes(inventory->config);
    host->index = inventory->hosts.count - 1;
    host->name = mb_json_string(name);
    return mb_table_set(&inventory->hosts_by_name, mb_host_name(host), host, err) < 0 ? NULL : host;
}

static struct mb_host *list_host(struct mb_inventory *inventory, const char *name, unsigned port,
                                 struct mb_error *err)
{
    if (inventory->listed == MB_MAX_HOSTS)
        return mb_fail_null(err, MB_ERR_LIMIT, "the inventory has more than %d hosts",
                            MB_MAX_HOSTS);
    struct mb_host *host = make_host(inventory, name, err);
    if (!host)
        return NULL;
    inventory->listed++;
    host->source = inventory->sources;
    host->port = port;
    if (!inventory->localhost && names_localhost(name))
        inventory->localhost = host;
    return host;
}

/* Looks through the shorter list, since either may be very long. */
static bool is_member(const struct mb_host *host, const struct mb_group *group)
{
    if (host->groups.count <= group->hosts.count)
        return mb_groups_have(&host->groups, group);
    for (size_t i = 0; i < group->hosts.count; i++)
        if (group->hosts.items[i] == host)
            return true;
    return false;
}

static bool join(struct mb_host *host, struct mb_group *group)
{
    return is_member(host, group) ||
           (mb_groups_add(&host->groups, group) && mb_hosts_add(&group->hosts, host));
}

struct mb_host *mb_group_add_host(struct mb_inventory *inventory, struct mb_group *group,
                                  const char *name, unsigned port, struct mb_error *err)
{
    struct mb_host *host = known_host(inventory, name);

    if (++inventory->entries > MB_MAX_HOST_ENTRIES)
        return mb_fail_null(err, MB_ERR_LIMIT, "the inventory names hosts more than %d times",
                            MB_MAX_HOST_ENTRIES);
    if (!host && !(host = list_host(inventory, name, port, err)))
        return NULL;
    if (port && port != host->port)
        mb_log(inventory->log, MB_LOG_WARNING, NULL,
               "ignoring the port in %s:%u, since that host was named before; "
               "give each host a name of its own, with ansible_host and ansible_port",
               name, port);
    if (join(host, group))
        return host;
    return mb_fail_memory_null(err);
}

void mb_inventory_on_local_python(struct mb_inventory *inventory,
                                  char *(*choose)(const struct mb_config *config))
{
    inventory->choose_local_python = choose;
}

/* The interpreter is the host's own variable so that one meant for `all` does not reach it. */
static struct mb_host *make_localhost(struct mb_inventory *inventory, const char *name,
                                      struct mb_error *err)
{
    const char *interpreter = mb_config_string(inventory->config, MB_CFG_INTERPRETER);
    mb_auto_free char *chosen = NULL;
    json_auto_t *mapping = json_object();

    if (inventory->choose_local_python &&
        mb_config_origin(inventory->config, MB_CFG_INTERPRETER) != MB_FROM_CALLER &&
        !mb_streq(interpreter, "stub") &&
        (chosen = inventory->choose_local_python(inventory->config)))
        interpreter = chosen;
    if (mb_json_set(mapping, "ansible_connection", mb_json_string("local")) < 0 ||
        mb_json_set(mapping, "ansible_python_interpreter", mb_json_string(interpreter)) < 0)
        return mb_fail_memory_null(err);
    if ((inventory->localhost = make_host(inventory, name, err)))
        inventory->localhost->variables.mapping = json_incref(mapping);
    return inventory->localhost;
}

struct mb_host *mb_inventory_host(struct mb_inventory *inventory, const char *name,
                                  struct mb_error *err)
{
    struct mb_host *host = known_host(inventory, name);

    if (host)
        return host;
    if (!names_localhost(name))
        return make_host(inventory, name, err);
    return inventory->localhost ? inventory->localhost : make_localhost(inventory, name, err);
}

struct mb_host *mb_inventory_find(struct mb_inventory *inventory, const char *name)
{
    struct mb_error ignored;

    return names_localhost(name) ? mb_inventory_host(inventory, name, &ignored)
                                 : mb_listed_host(inventory, name);
}

struct mb_inventory *mb_inventory_new(const struct mb_config *config, const struct mb_log *log,
                                      struct mb_error *err)
{
    struct mb_inventory *inventory = calloc(1, sizeof *inventory);

    if (inventory) {
        *inventory = (struct mb_inventory){.config = config, .log = log, .plugin_turn.free = 1};
        inventory->hosts_by_name.borrows_names = inventory->groups_by_name.borrows_names = true;
        if ((inventory->all = mb_group_declare(inventory, "all", err)) &&
            (inventory->ungrouped = mb_group_declare(inventory, "ungrouped", err)) &&
            mb_group_add_child(inventory, inventory->all, inventory->ungrouped, err) == 0)
            return inventory;
    }
    mb_inventory_free(inventory);
    return mb_fail_memory_null(err);
}

int mb_inventory_begin(struct mb_inventory *inventory, const char *file, bool is_list,
                       struct mb_error *err)
{
    mb_auto_free char *dir = is_list ? strdup("None") : mb_dirname(file);
    struct mb_inventory_source *source = dir ? malloc(sizeof *source) : NULL;

    if (!source)
        return mb_fail_memory(err);
    *source = (struct mb_inventory_source){inventory->sources, json_object()};
    inventory->sources = source;
    if (mb_json_set(source->variables, "inventory_file", mb_json_string(file)) < 0 ||
        mb_json_set(source->variables, "inventory_dir", mb_json_string(dir)) < 0)
        return mb_fail_memory(err);
    return 0;
}

static bool is_grouped(const struct mb_host *host)
{
    for (size_t i = 0; i < host->groups.count; i++)
        if (host->groups.items[i] != host->inventory->all &&
            host->groups.items[i] != host->inventory->ungrouped)
            return true;
    return false;
}

static void leave(struct mb_host *host, const struct mb_group *group)
{
    for (size_t i = 0; i < host->groups.count; i++)
        if (host->groups.items[i] == group)
            host->groups.items[i] = host->groups.items[--host->groups.count];
}

int mb_inventory_finish(struct mb_inventory *inventory, struct mb_error *err)
{
    struct mb_hosts *strays = &inventory->ungrouped->hosts;
    size_t kept = 0;

    for (size_t i = 0; i < inventory->groups.count; i++) {
        struct mb_group *group = inventory->groups.items[i];
        if (group != inventory->all && !group->parents.count &&
            mb_group_add_child(inventory, inventory->all, group, err) < 0)
            return -1;
    }
    mb_groups_rank(inventory);

    for (size_t i = 0; i < strays->count; i++) {
        if (is_grouped(strays->items[i]))
            leave(strays->items[i], inventory->ungrouped);
        else
            strays->items[kept++] = strays->items[i];
    }
    strays->count = kept;
    for (size_t i = 0; i < inventory->listed; i++) {
        struct mb_host *host = inventory->hosts.items[i];
        if (!is_grouped(host) && !join(host, inventory->ungrouped))
            return mb_fail_memory(err);
    }
    return 0;
}

void mb_inventory_free(struct mb_inventory *inventory)
{
    if (!inventory)
        return;
    for (size_t i = 0; i < inventory->hosts.count; i++) {
        struct mb_host *host = inventory->hosts.items[i];
        json_decref(host->name);
        json_decref(host->variables.mapping);
        json_decref(host->added);
        free(host->groups.items);
        free(host);
    }
    for (size_t i = 0; i < inventory->groups.count; i++)
        mb_group_free(inventory->groups.items[i]);
    while (inventory->sources) {
        mb_auto_free struct mb_inventory_source *source = inventory->sources;
        inventory->sources = source->next;
        json_decref(source->variables);
    }
    mb_inventory_worker_free(inventory->worker);
    mb_inventory_free(inventory->successor);
    mb_strv_free(&inventory->source_names);
    mb_strv_free(&inventory->playbooks);
    json_decref(inventory->changes);
    mb_strv_free(&inventory->plugin_dirs);
    json_decref(inventory->options.extra_vars);
    mb_vars_roots_free(inventory->known_roots);
    free(inventory->roots);
    free(inventory->precedence);
    free(inventory->hosts.items);
    free(inventory->groups.items);
    free(inventory->walk.items);
    mb_table_free(&inventory->hosts_by_name, NULL);
    mb_table_free(&inventory->groups_by_name, NULL);
    json_decref(inventory->members);
    mb_strv_free(&inventory->limit);
    free(inventory);
}
