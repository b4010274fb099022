/* module_defaults: the arguments that a task's module gets unless the task gives them. */
#ifndef MB_ACTION_DEFAULTS_H
#define MB_ACTION_DEFAULTS_H

#include "action/task.h"

/* Gives `args` what it lacks of the task's defaults for `module`, evaluated: those of the module's
 * groups, and over them its own. */
mb_waits int mb_add_module_defaults(struct mb_runtime *runtime, const struct mb_task *task,
                                    const char *module, json_t *args, struct mb_error *err);

#endif
