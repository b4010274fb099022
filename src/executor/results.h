/* The results that a play makes up by itself. Each is a new reference, or NULL when out of memory.
 */
#ifndef MB_EXECUTOR_RESULTS_H
#define MB_EXECUTOR_RESULTS_H

#include "executor/executor.h"

json_t *mb_ok_result(void);
json_t *mb_failed_result(const char *message);

json_t *mb_interrupted_result(void);

/* Whether messages are those of an Ansible before 2.19, which playbooks compare as a whole. */
bool mb_uses_older_words(const struct mb_task_plan *plan);

/* A failed result whose message is the task's file and line, and then `cause`. With older words,
 * the place is under `origin` instead. */
json_t *mb_error_result(const struct mb_task_plan *plan, struct mb_error *cause);

/* An older Ansible has no `timedout`, so playbooks for it tell a timeout by its message. */
void mb_reword_timeout(const struct mb_task_plan *plan, const struct mb_task *task, json_t *value);

/* Takes over `value`, and returns it failed for that cause. Its own message stays, since that often
 * explains why a condition broke. */
json_t *mb_mark_failed(const struct mb_node *task, json_t *value, struct mb_error *cause);

/* `condition` is the one that was false, or NULL. */
json_t *mb_skipped_result(const char *reason, const json_t *condition);

/* Sums up the results of a loop's items. */
json_t *mb_loop_result(json_t *items);

#endif
