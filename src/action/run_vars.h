/* What a run takes from its surroundings, whether the command or the library makes it. */
#ifndef MB_ACTION_RUN_VARS_H
#define MB_ACTION_RUN_VARS_H

#include "action/task.h"
#include "config/config.h"
#include "data/json.h"
#include "template/scope.h"

/* A new mapping of the variables that describe a run: playbook_dir, ansible_check_mode and their
 * like. Empty `sources` mean those of the settings. `limit` may be NULL. */
json_t *mb_run_vars(const struct mb_config *config, const struct mb_strv *sources,
                    const char *limit, bool check_mode, struct mb_error *err);

/* Adds ansible_version and ansible_playbook_python. Ansible is sought only if they are used. */
void mb_add_installation_vars(struct mb_scope *scope, struct mb_runtime *runtime);

/* For mb_inventory_on_local_python(): the Python that Ansible runs under, or NULL. */
char *mb_python_beside_ansible(const struct mb_config *config);

#endif
