/* What a host keeps from a task: facts, variables and the registered result. */
#ifndef MB_EXECUTOR_REGISTER_H
#define MB_EXECUTOR_REGISTER_H

#include "executor/item.h"

/* Takes in the facts and variables of an attempt. */
mb_waits int mb_store_variables(const struct mb_item *item, struct mb_result *result,
                                struct mb_error *err);

/* Gives a copy of `value` the name that `register` asks for, if any. */
int mb_register(const struct mb_progress *progress, json_t *value, bool is_loop,
                struct mb_error *err);

#endif
