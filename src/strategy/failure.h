/* The one place that decides what a failure does, whatever caused it: a module, failed_when, an
 * undefined variable, an include that would not load, a handler or a lost connection.
 */
#ifndef MB_STRATEGY_FAILURE_H
#define MB_STRATEGY_FAILURE_H

#include "strategy/playbook_executor.h"
#include "strategy/run.h"

/* The failures of one task, across its hosts. */
struct mb_failures {
    const struct mb_node *task;
    bool any_errors_fatal;
    bool run_once;
    json_t *first;   /* the result of the first host to fail, or else to be unreachable */
    bool any_failed; /* and was not merely unreachable */
};

/* A result of the task is failed or unreachable. With `ignored`, it is only counted. */
int mb_failure_record(struct mb_run *run, struct mb_failures *failures, struct mb_host_state *state,
                      const struct mb_result *result, bool ignored, struct mb_error *err);

/* The task is over on every host: passes its failures on to the rest of the batch, if
 * any_errors_fatal, run_once or max_fail_percentage says so. Releases what `failures` holds. */
int mb_failure_propagate(struct mb_run *run, struct mb_failures *failures, struct mb_error *err);

/* The batch is over: decides whether the run goes on. */
mb_waits void mb_failure_close_batch(struct mb_run *run);

enum mb_play_outcome mb_failure_outcome(const struct mb_run *run);

#endif
