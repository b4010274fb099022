/* Signals as something to poll for. */
#ifndef MB_STUB_RUNNER_SIGNALS_H
#define MB_STUB_RUNNER_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whatever our parent ignored, every task would ignore too. */
void signals_stop_ignoring(void);

/* Returns a descriptor that is readable once CHLD, HUP, INT or TERM has come, or -1. */
int signals_watch(void);

/* Empties that descriptor. True if a signal asked the process to stop. */
bool signals_take(void);

/* Like fork(), but the child leads a new session, with default signal handling and no watch. */
pid_t signals_fork_session(void);

#endif
