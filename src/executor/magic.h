/* The variables that describe the run, the play and the role, which Ansible calls magic. */
#ifndef MB_EXECUTOR_MAGIC_H
#define MB_EXECUTOR_MAGIC_H

#include "executor/variable_manager.h"

/* Adds those that `hostvars` has too. */
void mb_magic_add_run(struct mb_scope *scope, struct mb_variable_manager *vars);

/* Adds those of the play and the role. A scope with no host also gets `groups` from here. */
void mb_magic_add_play(struct mb_scope *scope, struct mb_variable_manager *vars,
                       const struct mb_node *node, bool has_host);

/* Adds the ansible_connection of a host that does not set it. */
void mb_magic_add_connection(struct mb_scope *scope, const struct mb_variable_manager *vars,
                             const struct mb_node *node);

#endif
