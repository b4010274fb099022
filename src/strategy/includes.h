/* What the hosts asked an include for. Those that asked for the same thing go through it together.
 */
#ifndef MB_STRATEGY_INCLUDES_H
#define MB_STRATEGY_INCLUDES_H

#include "strategy/dispatch.h"

/* Notes that item number `index` of a host's loop asks for the evaluated `args`. `loop_vars` is
 * NULL if the include does not loop. */
int mb_inclusions_add(struct mb_round *round, const struct mb_player *player, size_t index,
                      json_t *args, json_t *loop_vars, struct mb_error *err);

/* Loads each in turn, and walks it with its hosts. */
int mb_inclusions_walk(struct mb_round *round, struct mb_node *include, struct mb_error *err);

#endif
