/* What a run remembers about each host. */
#ifndef MB_EXECUTOR_HOST_STATE_H
#define MB_EXECUTOR_HOST_STATE_H

#include "executor/events.h"
#include "executor/fact_store.h"
#include "inventory/inventory.h"
#include "playbook/model.h"

/* Where a host stands in the batch that is running. */
struct mb_batch_state {
    size_t position;               /* its index in the batch */
    unsigned rescuers;             /* how many of the blocks that it is in would rescue it */
    bool unwinding;                /* it failed, and skips ahead to a rescue or an always */
    bool before_start;             /* it has yet to come to the task that --start-at-task names */
    const struct mb_node *leaving; /* the role that it has ended, and is still within; or NULL */
    bool ended;                    /* by a meta task */
    json_t *roles; /* by identity: false once a task of it has run, true once all have */
};

struct mb_host_state {
    struct mb_host *host;
    const char *name;
    struct mb_recap recap;
    bool failed; /* with no rescue to come: it runs always sections, and then nothing more */
    bool unreachable;
    bool gathered;
    struct mb_batch_state in_batch;

    struct mb_facts facts;

    /* Each is a mapping once mb_host_state_open() has been called. */
    json_t *included; /* include_vars */
    json_t *assigned; /* set_fact and register */
};

/* Gives the host room for variables, unless it has that. Fails only for want of memory. */
int mb_host_state_open(struct mb_host_state *state);

/* Frees the variables of a host that has no more tasks. */
void mb_host_state_forget(struct mb_host_state *state);

/* A list that does not own its hosts. `{0}` is valid and empty. */
struct mb_host_set {
    struct mb_host_state **items;
    size_t count;
};

#define mb_auto_host_set __attribute__((cleanup(mb_host_set_free)))

int mb_host_set_add(struct mb_host_set *set, struct mb_host_state *state, struct mb_error *err);
void mb_host_set_free(struct mb_host_set *set);

/* Adds to `chosen` those of `set` that pass the test. */
int mb_host_set_filter(const struct mb_host_set *set, bool (*test)(const struct mb_host_state *),
                       struct mb_host_set *chosen, struct mb_error *err);

/* Whether it can still be given an always section, and whether it takes the next task. */
bool mb_host_present(const struct mb_host_state *state);
bool mb_host_active(const struct mb_host_state *state);

/* A role is finished on a host once it has come to its end there, having begun: some task of it was
 * not skipped. `role` may be NULL. The first two fail only for want of memory. */
int mb_host_begin_role(struct mb_host_state *state, const struct mb_role *role);
int mb_host_finish_role(struct mb_host_state *state, const struct mb_role *role);
bool mb_host_finished_role(const struct mb_host_state *state, const struct mb_role *role);

/* Owns the states. `{0}` is valid and empty; one that has states must not be moved. */
struct mb_host_states {
    struct mb_host_set by_index; /* NULL for a host that has no state yet */
    struct mb_fact_store fact_store;
};

/* The host's state, made on first need. */
struct mb_host_state *mb_host_states_get(struct mb_host_states *host_states, struct mb_host *host,
                                         struct mb_error *err);

/* The host's state, or NULL if it has none yet. */
struct mb_host_state *mb_host_states_find(const struct mb_host_states *host_states,
                                          const struct mb_host *host);

/* Gives each state the host of its name in `inventory`. A failure changes nothing. */
int mb_host_states_move(struct mb_host_states *host_states, struct mb_inventory *inventory,
                        struct mb_error *err);

void mb_host_states_free(struct mb_host_states *host_states);

#endif
