/* linear: one walk of the play, with all the hosts of the batch. */
#include "strategy/strategy.h"
#include "strategy/walk.h"

static mb_waits void run_batch(struct mb_run *run, struct mb_node *play)
{
    mb_walk_play(run, play, &run->vars->play_hosts.batch);
}

const struct mb_strategy mb_strategy_linear = {"linear", true, run_batch};
