/* The forms that an inventory comes in. Each reader adds to the inventory's current source. */
#ifndef MB_INVENTORY_SOURCES_READERS_H
#define MB_INVENTORY_SOURCES_READERS_H

#include "inventory/model.h"

/* What a reader returns for YAML that only names an inventory plugin, and configures it. */
#define MB_NAMES_PLUGIN 1

struct mb_source_reader {
    const char *form; /* the plugin that would read it in Ansible; NULL if that is not known */
    /* Returns 0, -1 or MB_NAMES_PLUGIN. NULL if modball does not read the form. */
    int (*read)(struct mb_inventory *inventory, void *arg, struct mb_error *err);
    void *arg;
};

/* A file, a script, or each of those in a folder; and hosts with commas between them. */
int mb_inventory_read_path(struct mb_inventory *inventory, const char *path, struct mb_error *err);
int mb_inventory_read_list(struct mb_inventory *inventory, const char *list, struct mb_error *err);

/* Begins a source as mb_inventory_begin() does, and has `reader` or a plugin read it. */
int mb_inventory_read_source(struct mb_inventory *inventory, const char *source, bool is_list,
                             const struct mb_source_reader *reader, struct mb_error *err);

/* Returns 1 if one of `plugins` read the source; 0 if none did, adding any reason to `failures`; or
 * -1. */
int mb_inventory_read_by_plugin(struct mb_inventory *inventory, const char *source,
                                const struct mb_strv *plugins, struct mb_buf *failures,
                                struct mb_error *err);

/* INI or YAML, whichever the cleaned `text` is. It may be cut up. `path` is for messages. */
int mb_inventory_read_text(struct mb_inventory *inventory, char *text, const char *path,
                           struct mb_error *err);

int mb_inventory_read_ini(struct mb_inventory *inventory, char *text, const char *path,
                          struct mb_error *err);
int mb_inventory_read_yaml(struct mb_inventory *inventory, const char *text, const char *path,
                           struct mb_error *err);
int mb_inventory_read_script(struct mb_inventory *inventory, const char *path,
                             struct mb_error *err);

/* One group as a script lists it. Adds its hosts to `named`. */
int mb_inventory_read_listed_group(struct mb_inventory *inventory, const char *name, json_t *body,
                                   struct mb_hosts *named, struct mb_error *err);

/* Puts the hosts that `entry` stands for (db1, web[01:20]:2222, [::1]:22) in `group`, and gives
 * each the `variables`, which may be NULL. */
int mb_inventory_add_entry(struct mb_inventory *inventory, struct mb_group *group,
                           const char *entry, json_t *variables, struct mb_error *err);

/* Whether the colons in `text` are those of an IPv6 address or of a port. */
bool mb_is_address(const char *text);

#endif
