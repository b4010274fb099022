/* What an action is written with. An action is the controller's half of a task: a chain of steps,
 * each of which ends by asking for the next or by finishing the call.
 */
#ifndef MB_ACTION_ACTION_H
#define MB_ACTION_ACTION_H

#include "action/runtime.h"
#include "module/finder.h"

struct mb_action_context;

/* `result` is borrowed. A step that returns -1 fails the task with `err`; otherwise it has called
 * exactly one of mb_execute_module(), mb_action_job(), mb_action_sleep() and mb_action_finish(). */
typedef int mb_step(struct mb_action_context *context, json_t *result, struct mb_error *err);

struct mb_action {
    mb_step *start;             /* with a NULL result */
    const char *const *options; /* all that it takes, NULL-terminated; NULL to leave that open */
    bool ignores_others;        /* than those, as its twin in Ansible does; they get a warning */
    bool can_async;
    bool reads_names;             /* it takes paths or commands from its arguments, as C strings */
    size_t state_size;            /* of context->state, which starts zeroed */
    void (*release)(void *state); /* may be NULL */
};

/* One module to run on the host. */
struct mb_module_run {
    const char *name; /* NULL for the task's own module; else as in ansible.legacy.NAME */
    json_t *args;     /* taken over; NULL counts as a failed allocation */
    /* Files to put beside the payload, borrowed until the next step. `place` then writes their
     * paths under `dir` into the arguments; without it, the one upload becomes `src`. */
    const struct mb_upload *uploads;
    size_t upload_count;
    int (*place)(struct mb_action_context *context, json_t *args, const char *dir);
    bool needs_exec;
    bool is_probe; /* it only gathers what the task needs: never async, never the payload shown */
};

struct mb_action_context {
    struct mb_runtime *runtime;
    const struct mb_task *task;
    json_t *args;      /* the task's, in a shallow copy that the action may change */
    void *state;       /* the action's own */
    json_t *variables; /* for set_fact and include_vars to fill in; the call releases it */

    /* The rest belongs to task.c, job.c, module.c and async.c. */
    struct mb_list node;
    const struct mb_action *action;
    void (*done)(void *owner, const struct mb_result *result);
    void *owner;
    uv_timer_t timer; /* for sleeping; closing it delivers the result */
    mb_step *next, *after_job;
    double started_ms, async_started_ms;
    double spent_ms; /* in jobs, against the time limit */
    json_t *result, *environment;
    const char *runner;
    char *kept;
    struct mb_module_run run;
    const struct mb_module *module; /* what `run` names, if it is installed */
    const char *native;             /* and the stub's own version, if that can serve */
    struct mb_job job;
    int (*download)(struct mb_action_context *context, const char *data, size_t len,
                    struct mb_error *err);
    json_t *(*interpret)(struct mb_action_context *context, const struct mb_outcome *outcome);
    bool survives_loss; /* an unreachable host goes to the next step, and does not end the task */
};

/* Takes over `result`; NULL counts as a failed allocation. Returns 0, as a step does. */
int mb_action_finish(struct mb_action_context *context, json_t *result);

/* A step that finishes with the result that it is given. */
mb_step mb_action_pass_on;

/* `next` gets the module's result, failed or not. If the module could not be run at all, the task
 * ends there. */
int mb_execute_module(struct mb_action_context *context, const struct mb_module_run *run,
                      mb_step *next, struct mb_error *err);

/* Submits `job`, with the task's target, time limit and environment filled in. `interpret` makes
 * the result, a new reference, of a job that ran to its end or a look that was answered. */
int mb_action_job(struct mb_action_context *context, const struct mb_job *job,
                  json_t *(*interpret)(struct mb_action_context *context,
                                       const struct mb_outcome *outcome),
                  mb_step *next, struct mb_error *err);

/* `next` runs after that long, or as soon as mb_action_wake() is called. */
int mb_action_sleep(struct mb_action_context *context, uint64_t ms, mb_step *next);
void mb_action_wake(struct mb_action_context *context);

/* Runs the step that was asked for. Takes over `result`. */
void mb_action_resume(struct mb_action_context *context, json_t *result);

/* An argument as text, borrowed: numbers and the like are converted in place. NULL if it is absent
 * or null. */
const char *mb_action_text(struct mb_action_context *context, const char *name);

/* Leaves *value alone if the argument is absent or null. */
int mb_action_bool(const struct mb_action_context *context, const char *name, bool *value,
                   struct mb_error *err);

/* Whether this module can be run: it is installed, or the stub has it. */
int mb_module_check(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                    struct mb_error *err);

/* Fills in the job's code and arguments. For job.c. */
struct mb_bundle *mb_module_prepare(void *owner, const struct mb_runner *runner, const char *dir,
                                    struct mb_buf *args, struct mb_error *err);

/* Starts `job`, which runs a module, as an async job, and polls it as the task says. */
int mb_async_start(struct mb_action_context *context, struct mb_job *job, mb_step *next,
                   struct mb_error *err);

#endif
