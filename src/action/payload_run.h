/* One run of a payload, with all that debugging adds to it: keeping, a debugger, and tracebacks
 * that name the sources.
 */
#ifndef MB_ACTION_PAYLOAD_RUN_H
#define MB_ACTION_PAYLOAD_RUN_H

#include "action/job.h"

/* Runs an MB_JOB_RUN, whose `keep` this sets before `hooks->prepare` is called. Returns as
 * mb_execute_module() does. */
mb_waits json_t *mb_run_payload(struct mb_action_context *context, struct mb_job *job,
                                const struct mb_job_hooks *hooks, struct mb_error *err);

#endif
