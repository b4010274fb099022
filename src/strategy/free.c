/* free and host_pinned: a walk of the play for each host. */
#include "strategy/strategy.h"
#include "strategy/walk.h"

/* Each walk takes a stack, and Linux allows a process some 65,000 mappings. */
#define MAX_WALKS 4096

struct batch {
    struct mb_run *run;
    struct mb_node *play;
};

static mb_waits void walk_host(void *arg, size_t index)
{
    const struct batch *batch = arg;
    struct mb_host_set alone = {&batch->run->vars->play_hosts.batch.items[index], 1};

    mb_walk_play(batch->run, batch->play, &alone);
}

static mb_waits void walk_each(struct mb_run *run, struct mb_node *play, size_t width)
{
    mb_for_each_index(run->scheduler, run->vars->play_hosts.batch.count, width, walk_host,
                      &(struct batch){run, play});
}

/* The hosts take turns at the forks, task by task. */
static mb_waits void run_free(struct mb_run *run, struct mb_node *play)
{
    walk_each(run, play, run->forks > MAX_WALKS ? run->forks : MAX_WALKS);
}

/* A host starts the play only when it can have a fork to itself. */
static mb_waits void run_pinned(struct mb_run *run, struct mb_node *play)
{
    walk_each(run, play, run->forks);
}

const struct mb_strategy mb_strategy_free = {"free", false, run_free};
const struct mb_strategy mb_strategy_host_pinned = {"host_pinned", false, run_pinned};
