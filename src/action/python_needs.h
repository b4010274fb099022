/* Telling ahead of time which tasks a host without Python cannot run. */
#ifndef MB_ACTION_PYTHON_NEEDS_H
#define MB_ACTION_PYTHON_NEEDS_H

#include "action/task.h"

/* If the stub cannot run this task, adds why. `args` may be NULL or hold templates. */
bool mb_task_needs_python(struct mb_runtime *runtime, const char *module, const json_t *args,
                          const struct mb_search *search, struct mb_buf *why);

/* Names the tasks to warn of once a host turns out to have no Python: an object whose keys are
 * their messages, and whose values become true as they are told. It is borrowed, and may grow; NULL
 * ends that. */
void mb_runtime_set_python_tasks(struct mb_runtime *runtime, json_t *python_tasks);

/* For the action layer, before the first payload goes to such a host. */
void mb_warn_of_python_tasks(struct mb_runtime *runtime, const char *host);

#endif
