/* Plays and tasks as plugins are told of them: see plugin/python/mb_model.py. */
#ifndef MB_EXECUTOR_DESCRIBE_H
#define MB_EXECUTOR_DESCRIBE_H

#include "action/task.h"
#include "playbook/model.h"

/* Each gives a new reference, or NULL when out of memory. `name` is the node's, evaluated; the
 * arguments and keywords are as written. */
json_t *mb_describe_play(const struct mb_node *play, const char *name);
json_t *mb_describe_task(struct mb_runtime *runtime, const struct mb_node *task, const char *name);

#endif
