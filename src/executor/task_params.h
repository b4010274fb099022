/* Task parameters: what one host, or one item of its loop, asks of the action layer. */
#ifndef MB_EXECUTOR_TASK_PARAMS_H
#define MB_EXECUTOR_TASK_PARAMS_H

#include "executor/connection.h"

/* Begin `connection`, and leave the rest zero. */
struct mb_task_params {
    struct mb_task_connection connection;
    struct mb_task task; /* owns its mappings */
    json_t *module;      /* the name that a template gave, or NULL */
    unsigned retries;
    double delay; /* seconds between attempts */
};

/* Evaluates the task's arguments and keywords in `scope`, which must outlast the parameters. */
mb_waits int mb_task_params_prepare(struct mb_task_params *params, struct mb_scope *scope,
                                    struct mb_error *err);
void mb_task_params_free(struct mb_task_params *params);

/* A task's arguments alone, evaluated: a new mapping. */
mb_waits json_t *mb_task_params_arguments(const struct mb_node *task, const char *module,
                                          const struct mb_scope *scope, struct mb_error *err);

#endif
