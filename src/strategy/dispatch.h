/* A round: one task, on all the hosts that have come to it, at most `forks` at a time. */
#ifndef MB_STRATEGY_DISPATCH_H
#define MB_STRATEGY_DISPATCH_H

#include "base/list.h"
#include "strategy/failure.h"

struct mb_round {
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

    /* What the round leaves for the walk to do. */
    struct mb_players chosen; /* for a meta task: those whose condition held */
    json_t *inclusions;       /* see inclusion.c */
    bool no_log;              /* on any host */
};

/* Release the round with mb_round_free(), also after a failure. */
int mb_round_play(struct mb_round *round, struct mb_run *run, const struct mb_node *task,
                  const struct mb_players *players, struct mb_error *err);
void mb_round_free(struct mb_round *round);

/* The rest is for turns. */

/* Starts no more turns, and fails the run once those under way have ended. */
void mb_round_abort(struct mb_round *round, const struct mb_error *why);
void mb_round_out_of_memory(struct mb_round *round);

/* A turn has ended: reports and counts its result, and notifies those in `notify` on a change. */
void mb_round_conclude(struct mb_round *round, struct mb_player *player,
                       const struct mb_report *report, const struct mb_strv *notify);

/* A turn is gone, and another may start. */
void mb_round_vacate(struct mb_round *round);

#endif
