/* The forms that an inventory comes in. Each reader adds to the inventory's current source. */
#ifndef MB_INVENTORY_SOURCES_READERS_H
#define MB_INVENTORY_SOURCES_READERS_H

#include "inventory/model.h"

/* INI or YAML, whichever the cleaned `text` is. It may be cut up. `path` is for messages. */
int mb_inventory_read_text(struct mb_inventory *inventory, char *text, const char *path,
                           struct mb_error *err);

int mb_inventory_read_ini(struct mb_inventory *inventory, char *text, const char *path,
                          struct mb_error *err);
int mb_inventory_read_yaml(struct mb_inventory *inventory, const char *text, const char *path,
                           struct mb_error *err);
int mb_inventory_read_script(struct mb_inventory *inventory, const char *path,
                             struct mb_error *err);

/* Puts the hosts that `entry` stands for (db1, web[01:20]:2222, [::1]:22) in `group`, and gives
 * each the `variables`, which may be NULL. */
int mb_inventory_add_entry(struct mb_inventory *inventory, struct mb_group *group,
                           const char *entry, json_t *variables, struct mb_error *err);

/* Whether the colons in `text` are those of an IPv6 address or of a port. */
bool mb_is_address(const char *text);

#endif
