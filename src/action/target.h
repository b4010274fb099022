/* Where a task runs and as whom, from the settings, the task's keywords and the host's variables.
 * Each of those beats the one before, as in Ansible.
 */
#ifndef MB_ACTION_TARGET_H
#define MB_ACTION_TARGET_H

#include "base/coroutine.h"
#include "config/config.h"
#include "host/engine.h"

struct mb_scope;

#define MB_DISCOVERED_PYTHON "discovered_interpreter_python"

/* The templated keywords of a task, each as written: "2222" is as good a port as 2222. NULL and
 * JSON null mean that the keyword is absent. */
struct mb_target_keywords {
    const json_t *connection;
    const json_t *remote_user;
    const json_t *port;
    const json_t *become;
    const json_t *become_user;
    const json_t *become_method;
    const json_t *become_flags;
    const json_t *become_exe;
    const char *dir; /* the playbook's folder, in which a local task starts; or NULL */
};

/* `host` is the inventory's name for the host that is contacted, the delegate if there is one, and
 * `scope` holds that host's variables. `keywords` and `scope` may be NULL. The result borrows
 * nothing; free it with mb_target_free(). */
mb_waits struct mb_target *mb_target_resolve(const struct mb_config *config, const char *host,
                                             const struct mb_target_keywords *keywords,
                                             struct mb_scope *scope, struct mb_error *err);

/* The address, port and user that were given for a resolved target, even a local one, which does
 * not use them. Borrowed. */
const struct mb_endpoint *mb_target_nominal(const struct mb_target *target);

/* Wipes the passwords. */
void mb_target_free(struct mb_target *target);

/* Whether this variable decides where, as whom or with what program a task runs. A host must not
 * be able to set one through its facts. */
bool mb_steers_target(const char *variable);

#endif
