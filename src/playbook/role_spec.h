/* A role's argument_specs: what its variables must be, checked by a task at the role's start. */
#ifndef MB_PLAYBOOK_ROLE_SPEC_H
#define MB_PLAYBOOK_ROLE_SPEC_H

#include "playbook/loader.h"

/* Adds that task to the role's body, if `specs` has the entry point. */
void mb_load_role_spec(struct mb_loader *loader, struct mb_node *role, const json_t *specs,
                       const char *entry_point);

/* Most specifications are plain, and most checks pass, so those need not start Ansible's plugin.
 * The check knows required, type, elements, choices and nested options. */
bool mb_role_spec_is_plain(const struct mb_node *task);
mb_waits int mb_role_spec_check(const struct mb_node *task, const struct mb_scope *scope,
                                struct mb_error *err);

#endif
