/* A dispatch: one task, on all the hosts that have come to it, at most `forks` at a time. */
#ifndef MB_STRATEGY_DISPATCH_H
#define MB_STRATEGY_DISPATCH_H

#include "base/list.h"
#include "strategy/failure.h"

struct mb_dispatch {
    struct mb_run *run;
    const struct mb_node *task;
    struct mb_strv dirs, module_dirs, collections;
    size_t width; /* how many turns may be under way at once */
    struct mb_failures failures;

    size_t under_way;
    struct mb_list sleepers; /* turns that are waiting out a delay or a pause */
    bool waiting;            /* for the event loop */
    struct mb_error *err;
    bool aborted; /* `err` says why the whole run must end */

    /* What the dispatch leaves for the walk to do. */
    struct mb_host_set chosen; /* for a meta task: those whose condition held */
    json_t *includes;          /* see inclusion.c */
    bool no_log;               /* on any host */
};

/* Release the dispatch with mb_dispatch_free(), also after a failure. */
int mb_dispatch_run(struct mb_dispatch *dispatch, struct mb_run *run, const struct mb_node *task,
                    const struct mb_host_set *set, struct mb_error *err);
void mb_dispatch_free(struct mb_dispatch *dispatch);

/* The rest is for turns. */

/* Starts no more turns, and fails the run once those under way have ended. */
void mb_dispatch_abort(struct mb_dispatch *dispatch, const struct mb_error *why);
void mb_dispatch_out_of_memory(struct mb_dispatch *dispatch);

/* A turn has ended: reports and counts its result, and notifies those in `notify` on a change. */
void mb_dispatch_conclude(struct mb_dispatch *dispatch, struct mb_host_state *state,
                          const struct mb_report *report, const struct mb_strv *notify);

/* A turn is gone, and another may start. */
void mb_dispatch_vacate(struct mb_dispatch *dispatch);

#endif
