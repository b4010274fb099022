/* A module under a debugger on its host, and the user's side of the dialogue.
 *
 * It is an ordinary run, but for MODBALL_CONSOLE in its environment. The payload then makes a FIFO
 * of that name and starts the debugger, which reads that and writes to stderr. Each line that the
 * user types goes there as a job of its own.
 */
#ifndef MB_ACTION_CONSOLE_H
#define MB_ACTION_CONSOLE_H

#include "action/job.h"
#include "action/traceback.h"

struct mb_debug_session;

/* Runs the job so, and returns the module's result. While it runs, `*current` is set for the two
 * functions below, which `hooks` must call. */
mb_waits json_t *mb_debug_run(struct mb_action_context *context, const struct mb_job *job,
                              const struct mb_job_hooks *hooks, const struct mb_placed_code *code,
                              struct mb_debug_session **current, struct mb_error *err);

/* Once the payload is known, and before it runs. */
int mb_debug_begin(struct mb_debug_session *session, struct mb_bundle *bundle,
                   const struct mb_buf *args, struct mb_error *err);
void mb_debug_output(struct mb_debug_session *session, const char *data, size_t len);

#endif
