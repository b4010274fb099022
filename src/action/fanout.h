/* One task on many hosts: what `modball run` and the library's modball_run() do. */
#ifndef MB_ACTION_FANOUT_H
#define MB_ACTION_FANOUT_H

#include "action/task.h"
#include "inventory/inventory.h"

struct mb_tally {
    size_t total, done, running, failed, unreachable;
};

struct mb_fanout {
    struct mb_runtime *runtime;
    const struct mb_hosts *hosts;
    /* What every host's task has in common. With no module, it is a clean. */
    struct mb_task task;
    bool templated;  /* whether the arguments are evaluated for each host, or sent as they are */
    bool keep_links; /* for a later task; otherwise a host's links close with its result */

    /* A new scope with that host's variables. */
    struct mb_scope *(*open_scope)(void *context, struct mb_host *host, struct mb_error *err);
    void (*report)(void *context, const char *host, const struct mb_result *result);
    void (*progress)(void *context, const struct mb_tally *tally); /* may be NULL */
    void *context;
};

/* Runs the loop until every host has its result, with as many at once as the `forks` setting
 * allows; only those take memory. Once the runtime is cancelled, no further host is started. */
struct mb_tally mb_fanout_run(const struct mb_fanout *fanout);

#endif
