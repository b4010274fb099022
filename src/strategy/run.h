/* A run in progress, for the strategy's own files. */
#ifndef MB_STRATEGY_RUN_H
#define MB_STRATEGY_RUN_H

#include "base/list.h"
#include "base/table.h"
#include "executor/executor.h"
#include "strategy/callbacks.h"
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
    const struct mb_run_options *options;
    struct mb_scheduler *scheduler;
    const struct mb_play_events *events;
    void *context;
    struct mb_callbacks *callbacks; /* or NULL */
    size_t forks;
    struct mb_semaphore free_forks;
    bool keeps_links; /* for a later run */
    bool stepping;
    struct mb_semaphore step_turn;
    const char *start_at; /* the option, until a task has matched it */
    enum mb_halt halt;
    struct mb_stop stop;
    struct mb_error error; /* why `stop` was raised */
    json_t *custom_stats;  /* from set_stats, by host or under "_run"; or NULL */

    /* Of the play. */
    const struct mb_node *play;
    const struct mb_strategy *strategy;
    double max_fail_percentage;
    const struct mb_node *first_task; /* where its first batch is to start, or NULL */
    bool play_ended;
    bool is_last; /* so a batch's links close once it is done */

    /* Of the batch. */
    struct mb_handlers handlers;
    size_t failed, unreachable; /* hosts lost since it began */

    /* Of the batch, where hosts are not in step. */
    struct mb_table included;         /* trees, held, so that hosts which come later share them */
    struct mb_list throttled;         /* the dispatches that are running under a `throttle` */
    struct mb_wait_queue unthrottled; /* woken as each of those ends */
    const struct mb_node *headed;     /* the task of the last heading */
    char *heading;                    /* and its name */
};

/* Gives an event to the run's caller and then to its callback plugins, for which it may wait. */
#define mb_run_emit(run, event, ...)                                                               \
    do {                                                                                           \
        if ((run)->events->event)                                                                  \
            (run)->events->event((run)->context, __VA_ARGS__);                                     \
        if ((run)->callbacks && mb_callback_events.event)                                          \
            mb_callback_events.event((run)->callbacks, __VA_ARGS__);                               \
    } while (0)

/* Runs a play on `hosts`, batch by batch. */
mb_waits int mb_run_play(struct mb_run *run, struct mb_node *play, json_t *name,
                         const struct mb_hosts *hosts, struct mb_error *err);

/* Fills the empty `hosts` with the play's, and gives its name as a new reference. */
mb_waits json_t *mb_play_select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                                      struct mb_hosts *hosts, struct mb_error *err);

/* Starts no more tasks, and fails the run once those under way have ended. The first cause stands.
 */
void mb_run_abort(struct mb_run *run, const struct mb_error *cause);

static inline bool mb_run_cancelled(const struct mb_run *run)
{
    return mb_scheduler_cancelled(run->scheduler);
}

static inline bool mb_run_stopping(const struct mb_run *run)
{
    return run->stop.raised || mb_run_cancelled(run);
}

#endif
