/* `debugger: on_failed` and --debug-failed: what the user may do about a task that has failed. */
#ifndef MB_EXECUTOR_DEBUGGER_H
#define MB_EXECUTOR_DEBUGGER_H

#include "executor/item.h"

/* Asks, one host at a time, if this item's failure is to stop for that. True to run it again. */
mb_waits bool mb_debugger_repeats(struct mb_item *item, const struct mb_result *failure);

/* Makes a task one that runs under a debugger, where the user takes as long as they like. */
void mb_debug_task(struct mb_task *task);

#endif
