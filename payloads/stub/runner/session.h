/* Notices when a new login would no longer be like the one that started this runner. */
#ifndef MB_STUB_RUNNER_SESSION_H
#define MB_STUB_RUNNER_SESSION_H

#include "data/json.h"

/* `{0}` is valid, and watches nothing. */
struct session {
    struct mb_strv paths, users;
    uint32_t *stamps; /* of each path, as it was */
};

/* Takes note of what hello says to watch. */
int session_watch(struct session *session, const json_t *hello);

/* A path that is not as it was, borrowed, or NULL. */
const char *session_change(const struct session *session);

void session_free(struct session *session);

#endif
