/* A strategy decides how the hosts of a batch move through a play. */
#ifndef MB_STRATEGY_STRATEGY_H
#define MB_STRATEGY_STRATEGY_H

#include "strategy/run.h"

struct mb_strategy {
    const char *name;
    /* Whether all hosts end a task before any starts the next. Only then can one host's task stand
     * for all (run_once), or its failure stop them all. */
    bool in_step;
    /* Takes the run's batch through `play`, with mb_walk_play(). A failure is left in the run. */
    mb_waits void (*run_batch)(struct mb_run *run, struct mb_node *play);
};

extern const struct mb_strategy mb_strategy_linear, mb_strategy_free, mb_strategy_host_pinned;

#endif
