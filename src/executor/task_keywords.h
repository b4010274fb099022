/* A task's keywords, inherited and evaluated for one host. */
#ifndef MB_EXECUTOR_TASK_KEYWORDS_H
#define MB_EXECUTOR_TASK_KEYWORDS_H

#include "playbook/model.h"
#include "template/template.h"

/* The value from the nearest node that gives one other than `omit`: a new reference, and JSON null
 * if there is none. */
mb_waits json_t *mb_evaluate_keyword(const struct mb_node *node, enum mb_keyword keyword,
                                     const struct mb_scope *scope, struct mb_error *err);

/* These leave the result as it is if the keyword is absent. */
mb_waits int mb_evaluate_flag(const struct mb_node *node, enum mb_keyword keyword,
                              const struct mb_scope *scope, bool *flag, struct mb_error *err);
mb_waits int mb_evaluate_number(const struct mb_node *node, enum mb_keyword keyword,
                                const struct mb_scope *scope, double *number, struct mb_error *err);

/* Every `when` from the outside in. Returns as mb_template_condition() does. */
mb_waits int mb_evaluate_when(const struct mb_node *node, const struct mb_scope *scope,
                              const json_t **culprit, struct mb_error *err);

/* The task's name, as written if it cannot be evaluated. The caller frees it. */
mb_waits char *mb_evaluate_name(const struct mb_node *task, const struct mb_scope *scope);

#endif
