/* A dispatch: one task, given to the hosts that have come to it together. */
#ifndef MB_STRATEGY_DISPATCH_H
#define MB_STRATEGY_DISPATCH_H

#include "strategy/failure.h"

struct mb_dispatch {
    struct mb_run *run;
    const struct mb_host_set *hosts;
    struct mb_task_plan plan;
    struct mb_heading heading;
    size_t throttle;         /* 0 for none */
    bool bypasses_host_loop; /* its action plugin runs for the first host alone */
    struct mb_list throttled;
    struct mb_failures failures;

    /* What is left for the walk to do: for each of `hosts`, whether the condition of a meta task
     * held, or the outcome's `includes`. NULL for other tasks. */
    json_t *requests;
    bool no_log; /* on any host */
};

#define mb_auto_dispatch __attribute__((cleanup(mb_dispatch_free)))

/* Fills in the zeroed `dispatch`, and returns once the task has ended on every host. */
mb_waits int mb_dispatch_run(struct mb_dispatch *dispatch, struct mb_run *run,
                             const struct mb_node *task, const struct mb_host_set *hosts,
                             struct mb_error *err);
void mb_dispatch_free(struct mb_dispatch *dispatch);

/* Gives the task's heading, unless it was the last one given. */
mb_waits void mb_dispatch_announce(struct mb_dispatch *dispatch);

#endif
