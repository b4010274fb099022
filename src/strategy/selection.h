/* Which tasks the user lets run: by tags, from --start-at-task on, and one by one under --step. */
#ifndef MB_STRATEGY_SELECTION_H
#define MB_STRATEGY_SELECTION_H

#include "strategy/run.h"

/* Calls `visit` for each task that the user wrote at or below `node`, and that its tags let run,
 * but for those in a `rescue`. Stops at, and returns, the first value that is not 0. */
mb_waits int mb_each_task(struct mb_run *run, const struct mb_node *node,
                          int (*visit)(void *arg, const struct mb_node *task,
                                       const struct mb_strv *tags),
                          void *arg, struct mb_error *err);

/* Before a play: returns 0 if the task to start at is yet to come after it, and else 1, or -1. */
mb_waits int mb_select_play(struct mb_run *run, const struct mb_node *play, struct mb_error *err);

/* Before a task that `set` has come to: returns whether it is to run, or -1. */
mb_waits int mb_select_task(struct mb_run *run, const struct mb_node *task,
                            const struct mb_host_set *set, struct mb_error *err);

#endif
