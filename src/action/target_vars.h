/* The connection variables that a task can read even where the inventory does not set them, or sets
 * them under another name.
 */
#ifndef MB_ACTION_TARGET_VARS_H
#define MB_ACTION_TARGET_VARS_H

#include "host/engine.h"

#define MB_TARGET_VAR_COUNT 16

const char *mb_target_var_name(size_t index);

/* The value in force: a new reference, JSON null if there is none, or NULL when out of memory. */
json_t *mb_target_var(const struct mb_target *target, size_t index);

#endif
