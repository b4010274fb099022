/* The variables that a task sees, in Ansible's order of precedence. */
#ifndef MB_EXECUTOR_VARIABLE_MANAGER_H
#define MB_EXECUTOR_VARIABLE_MANAGER_H

#include "executor/host_state.h"
#include "inventory/hostvars.h"
#include "playbook/loader.h"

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
    json_t *lists; /* ansible_play_hosts and its like, made once for the hosts of a task */
};

/* All that variables come from. */
struct mb_variable_manager {
    struct mb_project *project;
    struct mb_host_states host_states;
    struct mb_play_hosts play_hosts;
    struct mb_hostvars hostvars[MB_VIEW_COUNT];
    struct mb_worker *fact_cache; /* or NULL: see fact_cache.h */
    bool fact_cache_failed;
    struct mb_semaphore refresh_turn;
};

/* `project` is borrowed. */
void mb_variable_manager_init(struct mb_variable_manager *vars, struct mb_project *project);
void mb_variable_manager_free(struct mb_variable_manager *vars);

/* Reads the inventory again. Hosts keep their state. */
mb_waits int mb_variable_manager_refresh(struct mb_variable_manager *vars, struct mb_error *err);

/* A new scope for `node` on the host of `state`, or with no host's variables if that is NULL.
 * `dirs` are from mb_node_search_dirs(), and are borrowed; they may be NULL. */
mb_waits struct mb_scope *mb_variables(struct mb_variable_manager *vars, const struct mb_node *node,
                                       struct mb_host_state *state, enum mb_view view,
                                       const struct mb_strv *dirs, struct mb_error *err);

/* Evaluates `source` as it stands at `node`, with no host's variables: a new reference. `omit`
 * gives JSON null. */
mb_waits json_t *mb_evaluate_without_host(struct mb_variable_manager *vars,
                                          const struct mb_node *node, json_t *source,
                                          struct mb_error *err);

/* A loader that evaluates names with these variables. */
struct mb_loader mb_loader_for(struct mb_variable_manager *vars);

#endif
