/* What the hosts asked an include for. Those that asked for the same thing go through it together.
 */
#ifndef MB_STRATEGY_INCLUDES_H
#define MB_STRATEGY_INCLUDES_H

#include "strategy/dispatch.h"

/* Loads each thing in turn, and walks it with its hosts. */
mb_waits int mb_includes_walk(struct mb_dispatch *dispatch, struct mb_node *include,
                              struct mb_error *err);

#endif
