/* The task executor: one task on one host, through each item of its loop and each attempt at an
 * item. `modball run`, `modball play` and the library all come here.
 */
#ifndef MB_EXECUTOR_EXECUTOR_H
#define MB_EXECUTOR_EXECUTOR_H

#include "executor/variable_manager.h"

/* Once raised, tasks under way start no further item or attempt. `{0}` is valid. */
struct mb_stop {
    bool raised;
    struct mb_wait_queue sleepers; /* to be woken then */
};

/* A task, with what all its hosts share. */
struct mb_task_plan {
    struct mb_variable_manager *vars;
    const struct mb_node *task;
    struct mb_strv dirs, module_dirs, collections;
    bool run_once; /* so its facts and result are for the whole batch */
    struct mb_stop *stop;

    void (*polled)(void *owner, const struct mb_report *report, bool has_ended);
    void (*retry)(void *owner, const struct mb_report *report, unsigned retries_left);
    void (*item)(void *owner, const struct mb_report *report);
    /* For a result that has `effects`, before it is judged. */
    mb_waits int (*apply)(void *owner, struct mb_host_state *state, struct mb_result *result,
                          struct mb_error *err);
    void *owner;
};

/* Where the task's module and files are sought. It borrows from the plan. */
static inline struct mb_search mb_plan_search(const struct mb_task_plan *plan)
{
    return (struct mb_search){plan->task->play->dir, &plan->dirs, &plan->module_dirs,
                              &plan->collections};
}

/* What became of a task on a host. `{0}` is valid and empty. */
struct mb_task_outcome {
    struct mb_report report; /* points into the members below */
    struct mb_result result;
    char *name;
    struct mb_strv notify; /* the handlers that a change means */
    json_t *includes;      /* for each item of an include, {"args", "loop_vars"} or null */
};

#define mb_auto_outcome __attribute__((cleanup(mb_task_outcome_free)))

void mb_task_outcome_free(struct mb_task_outcome *outcome);

/* Fills in the empty `outcome`. This fails only for want of memory: every other failure is a
 * result. A meta task or an include only finds out what is wanted, and leaves that to the caller.
 */
mb_waits int mb_execute_task(const struct mb_task_plan *plan, struct mb_host_state *state,
                             struct mb_task_outcome *outcome, struct mb_error *err);

#endif
