/* Hosts, groups and their variables, read and matched as Ansible does. */
#ifndef MB_INVENTORY_INVENTORY_H
#define MB_INVENTORY_INVENTORY_H

#include "data/json.h"

struct mb_config;
struct mb_log;
struct mb_python_setup;
struct mb_scheduler;
struct mb_scope;

struct mb_inventory;

/* A host lasts as long as its inventory. */
struct mb_host;

/* `{0}` is valid and empty. */
struct mb_hosts {
    struct mb_host **items;
    size_t count;
};

#define mb_auto_hosts __attribute__((cleanup(mb_hosts_free)))

void mb_hosts_free(struct mb_hosts *hosts);

/* `{0}` is valid. */
struct mb_inventory_options {
    /* Each is a comma list, a file, a script or a folder. With none, those of the settings. */
    const struct mb_strv *sources;
    bool may_be_missing;      /* then one that is not there only brings a warning */
    const struct mb_log *log; /* borrowed */

    /* The rest is for inventory and vars plugins. */
    const struct mb_strv *playbooks; /* files, beside which there may be some */
    json_t *extra_vars;
    void (*locate_python)(void *config, struct mb_python_setup *setup);
    bool flush_cache;
    struct mb_scheduler *scheduler; /* see mb_inventory_set_scheduler() */
};

/* Reads each source in turn. `config` is borrowed. */
struct mb_inventory *mb_inventory_load(const struct mb_config *config,
                                       const struct mb_inventory_options *options,
                                       struct mb_error *err);
void mb_inventory_free(struct mb_inventory *inventory);

/* For the time of a run, and NULL after it. Until then, whatever may run a script or a plugin must
 * be called from one of the run's coroutines, and waits as they do. Otherwise it blocks. */
void mb_inventory_set_scheduler(struct mb_inventory *inventory, struct mb_scheduler *scheduler);

/* Reads the sources again, into a new inventory that has this one's limit and added hosts, and that
 * is freed with it. */
struct mb_inventory *mb_inventory_refresh(struct mb_inventory *inventory, struct mb_error *err);

/* Names the playbook's folder, whose group_vars/ and host_vars/ beat those of the sources. It takes
 * the place of the one named before, which at first is the working directory. */
int mb_inventory_set_playbook_dir(struct mb_inventory *inventory, const char *dir,
                                  struct mb_error *err);

/* Offers the vars_plugins/ of a playbook's or role's folder, if it has any. */
int mb_inventory_add_plugins(struct mb_inventory *inventory, const char *dir, struct mb_error *err);

/* Lets the caller choose the Python of a localhost that is not listed, unless the caller set one or
 * the setting is "stub".
 * `choose` is called when that host is made, and returns a string to be freed, or NULL. */
void mb_inventory_on_local_python(struct mb_inventory *inventory,
                                  char *(*choose)(const struct mb_config *config));

/* Narrows every later selection, as -l does. `pattern` may hold @FILE. */
int mb_inventory_limit(struct mb_inventory *inventory, const char *pattern, struct mb_error *err);

/* Fills the empty `hosts` with those that match, in Ansible's order. To match none is no error. */
int mb_inventory_select(struct mb_inventory *inventory, const char *pattern, struct mb_hosts *hosts,
                        struct mb_error *err);

/* The same for a play's `hosts` when that is a list of patterns. */
int mb_inventory_select_list(struct mb_inventory *inventory, const struct mb_strv *patterns,
                             struct mb_hosts *hosts, struct mb_error *err);

/* The same before the run, which may yet add what a pattern names. */
int mb_inventory_select_ahead(struct mb_inventory *inventory, const struct mb_strv *patterns,
                              struct mb_hosts *hosts, struct mb_error *err);

/* The host of that name. One that is not listed (localhost, or a delegate) is made, in no group. */
struct mb_host *mb_inventory_host(struct mb_inventory *inventory, const char *name,
                                  struct mb_error *err);

/* Like mb_inventory_host(), but NULL unless the host is listed or is localhost. */
struct mb_host *mb_inventory_find(struct mb_inventory *inventory, const char *name);

/* As add_host does: lists the host if it is new, puts it in `groups`, and gives it `variables`,
 * which are never evaluated and may be NULL. Returns whether anything changed, or -1. */
int mb_inventory_add_host(struct mb_inventory *inventory, const char *name,
                          const struct mb_strv *groups, json_t *variables, struct mb_error *err);

/* As group_by does: puts the host in the group `name`, and that in `parents`. Returns likewise. */
int mb_inventory_group_host(struct mb_inventory *inventory, struct mb_host *host, const char *name,
                            const struct mb_strv *parents, struct mb_error *err);

const char *mb_host_name(const struct mb_host *host);

/* Hosts are numbered from 0 as they are made, so that a caller can keep their state in an array. */
size_t mb_host_index(const struct mb_host *host);

/* How many hosts the sources list. */
size_t mb_inventory_listed(const struct mb_inventory *inventory);

/* The `groups` variable: each group's name, and a list of its hosts' names. Borrowed. */
json_t *mb_inventory_groups(struct mb_inventory *inventory, struct mb_error *err);

/* Gives `scope` that variable. */
void mb_inventory_push_groups(struct mb_inventory *inventory, struct mb_scope *scope);

/* Reads the group_vars/ and host_vars/ of these hosts now, to find a bad file before work starts.
 */
int mb_inventory_read_vars(struct mb_inventory *inventory, const struct mb_hosts *hosts,
                           struct mb_error *err);

/* Pushes a host's variables, weakest first: its groups', group_vars/, its own, host_vars/, and then
 * inventory_hostname, group_names, groups, inventory_dir and their like. The scope must not outlast
 * the inventory. Files are read on first need. `dirs` are the task's folders, nearest first, for
 * playbook_vars_root; or NULL. */
int mb_inventory_push_vars(struct mb_inventory *inventory, struct mb_host *host,
                           const struct mb_strv *dirs, struct mb_scope *scope,
                           struct mb_error *err);

#endif
