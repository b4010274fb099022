/* What an action is written with. An action is the controller's half of a task: one function, run
 * in the task's coroutine, that waits for modules and other jobs on the host and returns the
 * result.
 */
#ifndef MB_ACTION_ACTION_H
#define MB_ACTION_ACTION_H

#include "action/runtime.h"

struct mb_action_context {
    struct mb_runtime *runtime;
    const struct mb_task *task;
    json_t *args;             /* the task's, in a shallow copy that the action may change */
    struct mb_result *result; /* all but its value, which the action returns */

    /* For job.c. */
    json_t *environment;
    struct mb_request *request; /* of the last job */
    json_t *failure;            /* the result that says why that job did not run to its end */
    double spent_ms;            /* in jobs, against the time limit */
};

struct mb_action {
    /* A new mapping. NULL fails the task: with the last job's failure if it had one, or `err`. */
    mb_waits json_t *(*run)(struct mb_action_context *context, struct mb_error *err);
    const char *const *options; /* all that it takes, NULL-terminated; NULL to leave that open */
    bool ignores_others;        /* than those, as its twin in Ansible does; they get a warning */
    bool can_async;
    bool contacts_no_host; /* so its task may lack a target */
    bool reads_names;      /* it takes paths or commands from its arguments, as C strings */
};

/* An argument as text, borrowed: numbers and the like are converted in place. NULL if it is absent
 * or null. */
const char *mb_action_text(struct mb_action_context *context, const char *name);

/* Leaves *value alone if the argument is absent or null. */
int mb_action_bool(const struct mb_action_context *context, const char *name, bool *value,
                   struct mb_error *err);

#endif
