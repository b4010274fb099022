/* Which action serves a task. */
#ifndef MB_ACTION_REGISTRY_H
#define MB_ACTION_REGISTRY_H

#include "action/action.h"

extern const struct mb_action mb_action_assert, mb_action_async_status, mb_action_clean,
    mb_action_command, mb_action_copy, mb_action_debug, mb_action_dnf, mb_action_fail,
    mb_action_fetch, mb_action_gather_facts, mb_action_include_vars, mb_action_module,
    mb_action_package, mb_action_plugin, mb_action_raw, mb_action_script, mb_action_service,
    mb_action_set_fact, mb_action_shell, mb_action_template, mb_action_unarchive, mb_action_uri;

/* modball's own, for debugging. */
extern const struct mb_action mb_action_fetch_kept, mb_action_kept, mb_action_replay,
    mb_action_replay_kept;

/* One of our own, or else the one that runs Ansible's plugin. Refuses options that it does not
 * take. */
const struct mb_action *mb_action_for(struct mb_runtime *runtime, const char *module,
                                      const json_t *args, const struct mb_search *search,
                                      struct mb_error *err);

void mb_action_warn_of_ignored(const struct mb_action *action, const char *module,
                               const json_t *args, const struct mb_log *log);

#endif
