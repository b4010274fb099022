/* The order of a play's hosts, and how `serial` cuts them into batches. */
#ifndef MB_PLAYBOOK_BATCHES_H
#define MB_PLAYBOOK_BATCHES_H

#include "inventory/inventory.h"

/* Rearranges hosts that are in the inventory's order, as the evaluated `order` keyword asks. */
int mb_order_hosts(struct mb_hosts *hosts, const json_t *order, struct mb_error *err);

/* The size of batch number `index` in a play of `total` hosts: at least 1, and perhaps more than
 * are left. `serial` is evaluated, or NULL. */
int mb_batch_size(json_t *serial, size_t index, size_t total, size_t *size, struct mb_error *err);

#endif
