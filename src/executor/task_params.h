/* Task parameters: what one host, or one item of its loop, asks of the action layer. */
#ifndef MB_EXECUTOR_TASK_PARAMS_H
#define MB_EXECUTOR_TASK_PARAMS_H

#include "executor/executor.h"

/* `{0}` is valid and empty. */
struct mb_task_params {
    const struct mb_task_plan *plan;
    struct mb_task task; /* owns its args and environment */
    struct mb_target *target;
    struct mb_host_state *delegate; /* or NULL */
    json_t *delegated_to;           /* its name, as the task gave it */
    bool delegate_facts;
    unsigned retries;
    double delay; /* seconds between attempts */
};

/* mb_evaluate_when() for the plan's task, with ansible_host and its like in sight. */
mb_waits int mb_task_is_due(const struct mb_task_plan *plan, struct mb_host_state *state,
                            const struct mb_scope *scope, json_t *loop_vars, const json_t **culprit,
                            struct mb_error *err);

/* Evaluates the task's arguments and keywords in `scope`, which must outlast the parameters.
 * `loop_vars` are the item's, which `scope` has too, or NULL. */
mb_waits int mb_task_params_prepare(struct mb_task_params *params, const struct mb_task_plan *plan,
                                    struct mb_host_state *state, struct mb_scope *scope,
                                    json_t *loop_vars, struct mb_error *err);

/* Leaves the parameters valid and empty. */
void mb_task_params_free(struct mb_task_params *params);

/* A task's arguments alone, evaluated: a new mapping. */
mb_waits json_t *mb_task_params_arguments(const struct mb_node *task, const struct mb_scope *scope,
                                          struct mb_error *err);

#endif
