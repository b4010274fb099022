/* What an action plugin's result asks of the run: a host, a group, or custom statistics. */
#ifndef MB_STRATEGY_EFFECTS_H
#define MB_STRATEGY_EFFECTS_H

#include "strategy/run.h"

/* Acts on the `effects` of a task's result on the host of `state`, and has the result say whether
 * the inventory changed. */
mb_waits int mb_apply_effects(struct mb_run *run, const struct mb_task_plan *plan,
                              struct mb_host_state *state, struct mb_result *result,
                              struct mb_error *err);

#endif
