/* The process between the runner and a task. It adopts the task's orphans, so that all its
 * descendants can be found, and ends them when the runner closes the lifeline or dies. When the
 * task ends by itself the keeper exits, and any daemon passes to init. */
#ifndef MB_STUB_RUNNER_KEEPER_H
#define MB_STUB_RUNNER_KEEPER_H

#include "runner/descendants.h"

struct keeper_report {
    pid_t task; /* 0 if there never was one */
    bool final;
    int status; /* the task's, as from wait() */
    struct census survivors;
};

/* In the keeper: like signals_fork_session(). */
pid_t keeper_fork(void);

/* In the keeper. `lifeline` and `reports` are pipes from and to the runner. */
_Noreturn void keeper_watch(pid_t task, int lifeline, int reports);

/* In the runner, once the keeper has exited with `status`. Kills a task that has lost it. */
void keeper_collect(int reports, int status, struct keeper_report *report);

#endif
