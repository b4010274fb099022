/* What the `meta` tasks do, but for flush_handlers, which is a walk. */
#ifndef MB_STRATEGY_META_H
#define MB_STRATEGY_META_H

#include "strategy/run.h"

/* `due` are the hosts whose condition held. */
mb_waits int mb_run_meta(struct mb_run *run, const struct mb_node *task,
                         const struct mb_host_set *due, struct mb_error *err);

#endif
