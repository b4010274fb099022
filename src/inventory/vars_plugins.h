/* Vars plugins. Once there is any but host_group_vars, Ansible runs them all, that one too, so that
 * they come in its order. What they give takes the place of a root's files. */
#ifndef MB_INVENTORY_VARS_PLUGINS_H
#define MB_INVENTORY_VARS_PLUGINS_H

#include "inventory/model.h"

/* After the last source: sees whether the settings call for any, and runs those whose stage is
 * "inventory". */
int mb_vars_plugins_start(struct mb_inventory *inventory, struct mb_error *err);

/* Makes sure that each root has the variables of these hosts and of their groups. */
int mb_vars_plugins_fetch(struct mb_inventory *inventory, const struct mb_hosts *hosts,
                          struct mb_error *err);

#endif
