/* The variables that a task sees, in Ansible's order of precedence. */
#ifndef MB_EXECUTOR_VARIABLE_MANAGER_H
#define MB_EXECUTOR_VARIABLE_MANAGER_H

#include "executor/host_state.h"
#include "inventory/hostvars.h"
#include "playbook/documents.h"
#include "playbook/model.h"

enum mb_view {
    MB_VIEW_FULL,
    /* For deciding where a task runs and as whom. Facts hide no other variable here, and only those
     * that start with ansible_ are variables at all. So a host cannot steer a connection through
     * `ansible_host: "{{ address }}"` by reporting a fact named `address`. */
    MB_VIEW_GUARDED,
    MB_VIEW_COUNT
};

/* The hosts of the play that is running. */
struct mb_play_hosts {
    struct mb_host_set all;
    struct mb_host_set batch; /* a window onto `all` */
    json_t *play_name;
    json_t *lists; /* during a dispatch: ansible_play_hosts and its like, each made once for all
                      hosts */
};

/* All that variables come from, which the loader and the run share. */
struct mb_variable_manager {
    struct mb_play_options options;
    struct mb_documents documents;
    struct mb_host_states host_states;
    struct mb_play_hosts play_hosts;
    struct mb_hostvars hostvars[MB_VIEW_COUNT];
    json_t *playbook_dir;
};

void mb_variable_manager_init(struct mb_variable_manager *vars,
                              const struct mb_play_options *options);
void mb_variable_manager_free(struct mb_variable_manager *vars);

/* Makes `dir` the playbook's folder, so that the group_vars/, host_vars/ and plugins in it count.
 */
int mb_variable_manager_enter(struct mb_variable_manager *vars, const char *dir,
                              struct mb_error *err);

/* A new scope for `node` on `state`, or with no host's variables if that is NULL. `dirs` are from
 * mb_node_search_dirs(), and are borrowed; they may be NULL. */
struct mb_scope *mb_variables(struct mb_variable_manager *vars, const struct mb_node *node,
                              struct mb_host_state *state, enum mb_view view,
                              const struct mb_strv *dirs, struct mb_error *err);

/* Evaluates `source` as it stands at `node`, with no host's variables: a new reference. */
json_t *mb_evaluate_without_host(struct mb_variable_manager *vars, const struct mb_node *node,
                                 json_t *source, struct mb_error *err);

/* The variables of one entry of a play's vars_files, borrowed: a name, or a list of names of which
 * the first that exists counts. `scope` may be NULL if they hold no template. */
json_t *mb_vars_file(struct mb_variable_manager *vars, const struct mb_play *play, json_t *entry,
                     const struct mb_scope *scope, struct mb_error *err);

#endif
