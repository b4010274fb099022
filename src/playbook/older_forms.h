/* Ways of writing that ansible-core 2.14 takes and later releases do not, as today's. */
#ifndef MB_PLAYBOOK_OLDER_FORMS_H
#define MB_PLAYBOOK_OLDER_FORMS_H

#include "playbook/loader.h"

/* Rewrites `vars` as a list, and a play's `user`, in the node's source. */
void mb_modernize_keywords(struct mb_loader *loader, const struct mb_node *node);

/* For a task whose action is `include`: the same as an import_tasks or include_tasks, a new
 * mapping.
 */
json_t *mb_modernize_include(const struct mb_node *task, struct mb_error *err);

#endif
