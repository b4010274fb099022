/* Which tasks --tags and --skip-tags leave to run. */
#ifndef MB_PLAYBOOK_TAGS_H
#define MB_PLAYBOOK_TAGS_H

#include "base/coroutine.h"
#include "playbook/model.h"

struct mb_config;
struct mb_scope;

/* Whether any tag that the task has or inherits is a template. */
bool mb_tags_need_scope(const struct mb_node *task);

/* For a task that needs no scope: returns 1 if it is to run, 0 if not, or -1. */
int mb_tags_select(const struct mb_config *config, const struct mb_node *task,
                   struct mb_error *err);

/* For any task: adding its tags, and judging those. `scope` may be NULL if it needs none. */
mb_waits int mb_tags_of(const struct mb_node *task, const struct mb_scope *scope,
                        struct mb_strv *tags, struct mb_error *err);
bool mb_tags_wanted(const struct mb_config *config, const struct mb_strv *tags);

#endif
