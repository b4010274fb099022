/* A run in progress.
 *
 * All the hosts of a batch move through the play in step, so the run is one recursive walk of the
 * tree with a set of hosts (walk.c). At each task it plays a dispatch (dispatch.c), which runs the
 * event loop until every host has had its turn (executor.c, item.c). What a failure does is decided
 * in failure.c.
 */
#ifndef MB_STRATEGY_PLAY_H
#define MB_STRATEGY_PLAY_H

#include "playbook/loader.h"
#include "strategy/handlers.h"

/* Why no further batch or play will start. */
enum mb_halt {
    MB_HALT_NONE,
    MB_HALT_BATCH_LOST,
    MB_HALT_FATAL_ERROR,
    MB_HALT_FATAL_UNREACHABLE,
    MB_HALT_TOO_MANY_FAILED,
};

struct mb_run {
    struct mb_variable_manager *vars;
    struct mb_loader *loader;
    const struct mb_play_events *events;
    void *context;
    enum mb_halt halt;

    /* Of the play. */
    double max_fail_percentage;
    bool play_ended;

    /* Of the batch. */
    struct mb_handlers handlers;
    size_t failed, unreachable; /* hosts lost since it began */
    unsigned include_depth;
};

/* Runs a play, batch by batch. With `is_last`, a batch's connections close once it is done. */
int mb_run_play(struct mb_run *run, struct mb_node *play, bool is_last, struct mb_error *err);

/* Fills the empty `hosts` with the play's, and gives its name as a new reference. Once a play. */
json_t *mb_play_select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                             struct mb_hosts *hosts, struct mb_error *err);

/* Takes those of `set` that are active through `node`. */
int mb_run_node(struct mb_run *run, struct mb_node *node, const struct mb_host_set *set,
                struct mb_error *err);

static inline bool mb_run_cancelled(const struct mb_run *run)
{
    return mb_runtime_cancelled(run->vars->options.runtime);
}

#endif
