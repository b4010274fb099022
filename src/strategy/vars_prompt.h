/* vars_prompt: variables that the user types when a play starts. */
#ifndef MB_STRATEGY_VARS_PROMPT_H
#define MB_STRATEGY_VARS_PROMPT_H

#include "strategy/run.h"

/* Asks for each that no extra variable gives, and keeps the answers in the play. */
mb_waits int mb_ask_for_vars(struct mb_run *run, const struct mb_node *play, struct mb_error *err);

#endif
