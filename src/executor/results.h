/* The results that a play makes up by itself. Each is a new reference, or NULL when out of memory.
 */
#ifndef MB_EXECUTOR_RESULTS_H
#define MB_EXECUTOR_RESULTS_H

#include "data/json.h"

json_t *mb_ok_result(void);
json_t *mb_failed_result(const char *message);

/* `condition` is the one that was false, or NULL. */
json_t *mb_skipped_result(const char *reason, const json_t *condition);

/* Sums up the results of a loop's items. */
json_t *mb_loop_result(json_t *items);

#endif
