/* Which host a task contacts and how: delegation, and the connection's keywords and variables. */
#ifndef MB_EXECUTOR_CONNECTION_H
#define MB_EXECUTOR_CONNECTION_H

#include "executor/executor.h"

/* Set the first three, which are borrowed, and leave the rest zero. */
struct mb_task_connection {
    const struct mb_task_plan *plan;
    struct mb_host_state *state;
    json_t *loop_vars; /* the item's, or NULL */

    struct mb_target *target; /* NULL for a host out of our reach, if the task has no need of it */
    struct mb_host_state *delegate; /* or NULL */
    json_t *delegated_to;           /* its name, as the task gave it */
    bool delegate_facts;
};

/* Finds the target, and gives `scope` the variables that describe it. The connection must last as
 * long as the scope is used. Free it also after a failure. */
mb_waits int mb_task_connection_resolve(struct mb_task_connection *connection,
                                        struct mb_scope *scope, struct mb_error *err);
void mb_task_connection_free(struct mb_task_connection *connection);

/* mb_evaluate_when() for the plan's task, with ansible_host and its like in sight. */
mb_waits int mb_task_is_due(const struct mb_task_connection *unresolved,
                            const struct mb_scope *scope, const json_t **culprit,
                            struct mb_error *err);

#endif
