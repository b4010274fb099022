/* What the hosts asked an include for. Those that asked for the same thing go through it together.
 */
#ifndef MB_STRATEGY_INCLUDES_H
#define MB_STRATEGY_INCLUDES_H

#include "strategy/dispatch.h"

/* Notes that item number `index` of a host's loop asks for the evaluated `args`. `loop_vars` is
 * NULL if the include does not loop. */
int mb_includes_add(struct mb_dispatch *dispatch, const struct mb_host_state *state, size_t index,
                    json_t *args, json_t *loop_vars, struct mb_error *err);

/* Loads each in executor, and walks it with its hosts. */
int mb_includes_walk(struct mb_dispatch *dispatch, struct mb_node *include, struct mb_error *err);

#endif
