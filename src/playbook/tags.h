/* Which tasks --tags and --skip-tags leave to run. */
#ifndef MB_PLAYBOOK_TAGS_H
#define MB_PLAYBOOK_TAGS_H

#include "playbook/model.h"

struct mb_config;
struct mb_scope;

/* Returns 1 if the task is to run, 0 if not, or -1. `scope` is for tags that are templates. */
int mb_tags_select(const struct mb_config *config, const struct mb_node *task,
                   const struct mb_scope *scope, struct mb_error *err);

/* Its two halves: adding the tags that the task has or inherits, and judging those. */
int mb_tags_of(const struct mb_node *task, const struct mb_scope *scope, struct mb_strv *tags,
               struct mb_error *err);
bool mb_tags_wanted(const struct mb_config *config, const struct mb_strv *tags);

/* Whether mb_tags_select() needs a scope for this task. */
bool mb_tags_need_scope(const struct mb_node *task);

#endif
