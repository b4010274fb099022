/* Takes a set of hosts through a play's tree, in which `block`, `rescue` and `always` read as they
 * do in the playbook. A host that has failed is "unwinding": it stays in the set, but sits out
 * every task until a rescue or an always section takes it back.
 */
#ifndef MB_STRATEGY_WALK_H
#define MB_STRATEGY_WALK_H

#include "strategy/run.h"

/* A failure aborts the run. */
mb_waits void mb_walk_play(struct mb_run *run, struct mb_node *play, const struct mb_host_set *set);

/* Takes those of `set` that are active through `node`. */
mb_waits int mb_walk_node(struct mb_run *run, struct mb_node *node, const struct mb_host_set *set,
                          struct mb_error *err);

#endif
