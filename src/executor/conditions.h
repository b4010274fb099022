/* changed_when, failed_when and until. */
#ifndef MB_EXECUTOR_CONDITIONS_H
#define MB_EXECUTOR_CONDITIONS_H

#include "executor/item.h"

/* Applies them to the result of attempt number `attempt`, changing `value`. Returns 1 if that is
 * the item's result, 0 if it is to be tried again, or -1. */
mb_waits int mb_judge_attempt(const struct mb_item *item, unsigned attempt, json_t *value,
                              struct mb_error *err);

#endif
