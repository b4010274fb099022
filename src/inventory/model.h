/* The inventory as its own files see it: a graph of groups, with hosts hung on them. */
#ifndef MB_INVENTORY_MODEL_H
#define MB_INVENTORY_MODEL_H

#include "base/coroutine.h"
#include "base/table.h"
#include "inventory/inventory.h"

struct mb_groups {
    struct mb_group **items;
    size_t count;
};

/* A mapping that may be shared, with a range's other hosts say, until it has to change. */
struct mb_variables {
    json_t *mapping;
    bool owned;
    bool merges; /* mappings of one name are combined, as under hash_behaviour=merge */
};

struct mb_group {
    struct mb_hosts hosts; /* its own, without its children's */
    struct mb_groups parents, children;
    struct mb_variables variables;
    json_int_t priority;
    size_t depth; /* the longest way down from `all` */
    size_t parents_ranked;
    size_t stamp;
    char name[];
};

/* The file, script or list that first named a host. */
struct mb_inventory_source {
    struct mb_inventory_source *next;
    json_t *variables; /* inventory_file and inventory_dir */
};

struct mb_host {
    struct mb_inventory *inventory;
    json_t *name;
    struct mb_groups groups; /* those that name it, without their parents */
    struct mb_variables variables;
    json_t *added;                            /* add_host's variables, which are data; or NULL */
    const struct mb_inventory_source *source; /* NULL if it is not listed */
    size_t index;
    size_t stamp;
    unsigned port; /* from NAME:PORT, or 0 */
    bool within_limit;
};

/* A folder that may hold group_vars/ and host_vars/. */
struct mb_vars_root;

/* One step in the order of the variables of groups. */
struct mb_group_layer;

struct mb_inventory_worker;

struct mb_inventory {
    const struct mb_config *config;
    const struct mb_log *log;
    struct mb_hosts hosts; /* those that are listed come first */
    size_t listed;
    size_t entries;
    struct mb_groups groups;
    struct mb_table hosts_by_name, groups_by_name;
    struct mb_group *all, *ungrouped;
    struct mb_host *localhost;
    char *(*choose_local_python)(const struct mb_config *config);
    struct mb_inventory_source *sources; /* the one being read comes first */
    struct mb_vars_root *known_roots;
    struct mb_vars_root **roots; /* one for each source that is a path, and last the playbook's */
    size_t root_count;
    const struct mb_group_layer **precedence; /* weakest first */
    size_t precedence_count;
    json_t *members;      /* `groups`, once it is asked for */
    struct mb_strv limit; /* its terms */
    bool limited;
    struct mb_inventory_options options; /* less its lists */
    struct mb_strv plugin_dirs;          /* of playbooks and roles */
    struct mb_inventory_worker *worker;  /* NULL unless a plugin is in use */
    bool has_vars_plugins;
    struct mb_semaphore plugin_turn;        /* one coroutine at a time asks the vars plugins */
    struct mb_strv source_names, playbooks; /* the lists of `options` */
    json_t *changes;                /* what add_host and group_by have done, to do it again */
    struct mb_inventory *successor; /* from mb_inventory_refresh() */
    bool allows_mismatch;           /* for the selection in hand */
    /* Marks what one pass has visited: each pass takes the next number. */
    size_t stamp;
    /* The result of mb_group_walk(). It has room for every group. */
    struct mb_groups walk;
};

/* False when out of memory. */
bool mb_hosts_add(struct mb_hosts *hosts, struct mb_host *host);
bool mb_groups_add(struct mb_groups *groups, struct mb_group *group);

bool mb_groups_have(const struct mb_groups *groups, const struct mb_group *group);

/* A new list, or NULL when out of memory. */
json_t *mb_host_names(struct mb_host *const *hosts, size_t count);

/* Marks a host, and says whether this pass meets it for the first time. */
static inline bool mb_host_visit(struct mb_host *host)
{
    bool first = host->stamp != host->inventory->stamp;

    host->stamp = host->inventory->stamp;
    return first;
}

/* Holds only `all` and `ungrouped`. */
struct mb_inventory *mb_inventory_new(const struct mb_config *config, const struct mb_log *log,
                                      struct mb_error *err);

/* Takes the order of the variables of groups from the settings. */
int mb_inventory_read_precedence(struct mb_inventory *inventory, struct mb_error *err);

/* Starts a source. `file` is an absolute path, or with `is_list` the text of a comma list. */
int mb_inventory_begin(struct mb_inventory *inventory, const char *file, bool is_list,
                       struct mb_error *err);

/* After the last source: puts stray groups in `all` and stray hosts in `ungrouped`. */
int mb_inventory_finish(struct mb_inventory *inventory, struct mb_error *err);

/* Works out anew which hosts are within the limit, if there is one. */
int mb_inventory_apply_limit(struct mb_inventory *inventory, struct mb_error *err);

/* NULL unless a source has named it. */
struct mb_host *mb_listed_host(const struct mb_inventory *inventory, const char *name);
struct mb_group *mb_group_find(const struct mb_inventory *inventory, const char *name);

/* The name that force_valid_group_names makes of what was written. The caller frees it. */
char *mb_group_name(const struct mb_inventory *inventory, const char *written);

/* Finds or makes a group. */
struct mb_group *mb_group_declare(struct mb_inventory *inventory, const char *written,
                                  struct mb_error *err);
void mb_group_free(struct mb_group *group);

/* Gives each group its depth, once the graph is whole. */
void mb_groups_rank(struct mb_inventory *inventory);

/* Refuses to make a cycle. */
int mb_group_add_child(struct mb_inventory *inventory, struct mb_group *parent,
                       struct mb_group *child, struct mb_error *err);

/* Finds or makes a host, and puts it in `group`. Only a new host takes the `port`, unless 0. */
struct mb_host *mb_group_add_host(struct mb_inventory *inventory, struct mb_group *group,
                                  const char *name, unsigned port, struct mb_error *err);

/* Each takes its own reference to a mapping, whose members beat those set before. NULL is empty. */
int mb_group_set_variables(struct mb_group *group, json_t *mapping, struct mb_error *err);
int mb_variables_merge(struct mb_variables *variables, json_t *mapping, struct mb_error *err);

enum mb_direction {
    MB_UP,
    MB_DOWN,
};

/* `start` and every group above or below, nearest first, each once. Valid until the next walk. */
struct mb_groups *mb_group_walk(struct mb_inventory *inventory, const struct mb_groups *start,
                                enum mb_direction direction);

/* Every group that holds the host, and at least `all`. Valid until the next walk. */
struct mb_groups *mb_host_groups(struct mb_host *host);

/* Adds the hosts of a group and of all below it, each once. */
bool mb_group_members(struct mb_inventory *inventory, struct mb_group *group,
                      struct mb_hosts *hosts);

#endif
