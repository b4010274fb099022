/* Jobs that outlive the connection. */
#ifndef MB_ACTION_ASYNC_H
#define MB_ACTION_ASYNC_H

#include "action/job.h"

/* Starts `job`, which runs a module, as an async job, and polls it as the task says. */
mb_waits json_t *mb_async_run(struct mb_action_context *context, struct mb_job *job,
                              const struct mb_job_hooks *hooks, struct mb_error *err);

/* How the job `id` stands, as a result. With `erase`, one that has ended is removed. */
mb_waits json_t *mb_async_status(struct mb_action_context *context, const char *id, bool erase,
                                 struct mb_error *err);

#endif
