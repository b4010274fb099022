/* What a run remembers about each host. */
#ifndef MB_EXECUTOR_HOST_STATE_H
#define MB_EXECUTOR_HOST_STATE_H

#include "inventory/inventory.h"
#include "playbook/model.h"
#include "strategy/playbook_executor.h"

/* Where a host stands in the batch that is running. */
struct mb_standing {
    size_t seat;       /* its index in the batch */
    unsigned rescuers; /* how many of the blocks that it is in would rescue it */
    bool unwinding;    /* it failed, and skips ahead to a rescue or an always */
    bool ended;        /* by a meta task */
    json_t *roles;     /* by identity: false once a task of it has run, true once all have */
};

struct mb_player {
    struct mb_host *host;
    const char *name;
    struct mb_recap tally;
    bool failed; /* with no rescue to come: it runs always sections, and then nothing more */
    bool unreachable;
    bool gathered;
    struct mb_standing standing;

    /* Variables, which facts.h and variables.h manage. Each is a mapping. */
    json_t *facts;          /* ansible_facts */
    json_t *injected_facts; /* the same, as variables of their own */
    json_t *prefixed_facts; /* those of them that start with ansible_ */
    json_t *included;       /* include_vars */
    json_t *assigned;       /* set_fact and register */
};

/* A list that does not own its players. `{0}` is valid and empty. */
struct mb_players {
    struct mb_player **items;
    size_t count;
};

#define mb_auto_players __attribute__((cleanup(mb_players_free)))

int mb_players_add(struct mb_players *players, struct mb_player *player, struct mb_error *err);
void mb_players_free(struct mb_players *players);

/* Adds to `chosen` those of `players` that pass the test. */
int mb_players_filter(const struct mb_players *players, bool (*test)(const struct mb_player *),
                      struct mb_players *chosen, struct mb_error *err);

/* Whether it can still be given an always section, and whether it takes the next task. */
bool mb_player_present(const struct mb_player *player);
bool mb_player_active(const struct mb_player *player);

/* A role is finished on a host once it has come to its end there, having begun: some task of it was
 * not skipped. `role` may be NULL. The first two fail only for want of memory. */
int mb_player_begin_role(struct mb_player *player, const struct mb_role *role);
int mb_player_finish_role(struct mb_player *player, const struct mb_role *role);
bool mb_player_finished_role(const struct mb_player *player, const struct mb_role *role);

/* Owns the players. `{0}` is valid and empty. */
struct mb_roster {
    struct mb_players by_index; /* NULL for a host that has no player yet */
};

/* The host's player, made on first need. */
struct mb_player *mb_roster_player(struct mb_roster *roster, struct mb_host *host,
                                   struct mb_error *err);

/* The host's player, or NULL if it has none yet. */
struct mb_player *mb_roster_find(const struct mb_roster *roster, const struct mb_host *host);

void mb_roster_free(struct mb_roster *roster);

#endif
