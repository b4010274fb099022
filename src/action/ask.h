/* A question on the user's terminal, as a call that waits for the answer. */
#ifndef MB_ACTION_ASK_H
#define MB_ACTION_ASK_H

#include "action/task.h"

bool mb_can_ask(const struct mb_runtime *runtime);

/* `how` is made of MB_PROMPT_ flags. Adds the answer to `answer`, which the caller wipes. Fails
 * with MB_ERR_NOT_FOUND at the end of input, and with MB_ERR_TIMEOUT once `deadline_ms` has passed,
 * which may be INFINITY. */
mb_waits int mb_ask_user(struct mb_runtime *runtime, const char *text, unsigned how,
                         double deadline_ms, struct mb_buf *answer, struct mb_error *err);

#endif
