/* Jobs on the task's host, as calls that wait for them. */
#ifndef MB_ACTION_JOB_H
#define MB_ACTION_JOB_H

#include "action/action.h"

/* What a job needs from its action while it runs. */
struct mb_job_hooks {
    /* If set, it is called while a runner starts, to do then what `prepare` is likely to need. */
    void (*get_ready)(void *arg);
    /* For MB_JOB_RUN, once the runner and the task directory are known: returns the code to run,
     * borrowed, and fills in `args`. */
    mb_waits struct mb_bundle *(*prepare)(void *arg, const struct mb_runner *runner,
                                          const char *dir, struct mb_buf *args,
                                          struct mb_error *err);
    /* For MB_JOB_GET, the file's bytes. It is called from the loop, and a failure ends the job. */
    int (*download)(void *arg, const char *data, size_t len, struct mb_error *err);
    /* If set, it takes the job's stderr as that comes, from the loop. */
    void (*output)(void *arg, const char *data, size_t len);
    void *arg;
    json_t **found; /* for a payload with a listing to compare: gets a new reference, or NULL */
    bool is_probe;  /* it only gathers what the task needs, so its payload is not the one shown */
};

/* Runs `job` with the task's target, time limit and environment. `hooks` may be NULL. The outcome
 * is borrowed until the next job. NULL if the job did not run to its end. */
mb_waits const struct mb_outcome *mb_run_job(struct mb_action_context *context,
                                             const struct mb_job *job,
                                             const struct mb_job_hooks *hooks,
                                             struct mb_error *err);

/* Runs a job on a task's host that is no part of its work, and so has neither its time limit nor
 * its environment. It must end with status 0. */
mb_waits int mb_run_job_aside(struct mb_runtime *runtime, const struct mb_task *task,
                              const struct mb_job *job, struct mb_error *err);

/* Releases the last job's outcome and failure, as an action must that goes on after a failure. */
void mb_forget_job(struct mb_action_context *context);

#endif
