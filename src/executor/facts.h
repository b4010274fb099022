/* Facts: the one way in which a host can define variables, and so the place to distrust it. */
#ifndef MB_EXECUTOR_FACTS_H
#define MB_EXECUTOR_FACTS_H

#include "executor/host_state.h"

/* Takes in the ansible_facts of a result. A fact that bears the name of a connection, become,
 * interpreter or inventory variable is dropped, with a warning. */
int mb_facts_add(struct mb_host_state *state, json_t *facts, const struct mb_log *log,
                 struct mb_error *err);

/* Sets the fact discovered_interpreter_python. */
int mb_facts_note_python(struct mb_host_state *state, const char *path, struct mb_error *err);

void mb_facts_clear(struct mb_host_state *state);

#endif
