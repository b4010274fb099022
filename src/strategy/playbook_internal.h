/* What running a playbook, listing it and running an ad hoc task share. */
#ifndef MB_STRATEGY_PLAYBOOK_INTERNAL_H
#define MB_STRATEGY_PLAYBOOK_INTERNAL_H

#include "strategy/playbook_executor.h"
#include "strategy/run.h"

struct mb_playbook {
    struct mb_project project;
    struct mb_variable_manager vars;
    struct mb_run run;
    struct mb_nodes files;                /* the roots of their trees */
    struct mb_inventory *first_inventory; /* a refresh gives the project another */
};

/* Starts the plugins that last as long as the run. */
mb_waits int mb_run_start_plugins(struct mb_run *run, struct mb_error *err);

/* Gives the last events of a run. */
mb_waits int mb_run_recap(const struct mb_run *run, struct mb_error *err);

#endif
