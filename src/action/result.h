/* From what a module printed to a result in the plain shape. */
#ifndef MB_ACTION_RESULT_H
#define MB_ACTION_RESULT_H

#include "host/engine.h"

/* A new mapping, or NULL when out of memory. Output that is no result gives a failed one. */
json_t *mb_result_of_module(const struct mb_outcome *outcome);

/* The same after a debugger, which has shown stderr already. */
json_t *mb_result_of_debugged_module(const struct mb_outcome *outcome);

/* The same for an async job, where what the module wrote to stderr is the result's `stderr`. */
json_t *mb_result_of_async_module(const struct mb_outcome *outcome);

/* The same for a job that did not run to its end. `limit` is the seconds that it had, if known. */
json_t *mb_result_of_failure(const struct mb_outcome *outcome, unsigned limit);

/* Takes back the advice to keep the payload, for a run that keeps it already. */
void mb_result_note_keeping(json_t *result);

/* Adds stdout_lines and stderr_lines where they are missing. -1 when out of memory. */
int mb_result_add_lines(json_t *result);

/* Turns the tagged objects of ansible-core 2.19 and later into plain values, in place. */
int mb_result_untag(json_t *result);

#endif
