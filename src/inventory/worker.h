/* The worker in which inventory and vars plugins run: see plugin/python/mb_inventory.py.
 *
 * An inventory is read before a run has a loop, and outlasts a library's runs. So the worker has a
 * loop and a helper of its own, which start on first need, and in a run that loop turns within the
 * run's.
 */
#ifndef MB_INVENTORY_WORKER_H
#define MB_INVENTORY_WORKER_H

#include "inventory/model.h"

/* Runs `request`, which is [job, arguments...], once the worker has a copy of the inventory as it
 * now is. Takes over `request`. Returns a new reference. */
json_t *mb_inventory_call(struct mb_inventory *inventory, json_t *request, struct mb_error *err);

/* The next call starts a new worker, which sees the plugin folders that there then are. */
void mb_inventory_retire_worker(struct mb_inventory *inventory);

/* Takes NULL. */
void mb_inventory_worker_free(struct mb_inventory_worker *worker);

#endif
