/* Facts that outlast the run, kept by the cache plugin that `fact_caching` names. With none, these
 * do nothing. A cache that fails gets a warning, and the run goes on without it.
 */
#ifndef MB_EXECUTOR_FACT_CACHE_H
#define MB_EXECUTOR_FACT_CACHE_H

#include "executor/variable_manager.h"

/* Gives each host of the inventory the facts that are cached for it. `dirs` may hold
 * cache_plugins/. */
mb_waits int mb_fact_cache_open(struct mb_variable_manager *vars, const struct mb_strv *dirs,
                                struct mb_error *err);

/* The same for a host that was added since. */
mb_waits int mb_fact_cache_load(struct mb_variable_manager *vars, const char *name,
                                struct mb_error *err);

mb_waits void mb_fact_cache_store(struct mb_variable_manager *vars, struct mb_host_state *state);

/* Clears the host's facts, both in the run and in any cache. */
mb_waits void mb_fact_cache_clear(struct mb_variable_manager *vars, struct mb_host_state *state);

#endif
