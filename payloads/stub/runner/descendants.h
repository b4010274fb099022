/* All that a task has started, wherever it has gone since. */
#ifndef MB_STUB_RUNNER_DESCENDANTS_H
#define MB_STUB_RUNNER_DESCENDANTS_H

#include "base/buf.h"

#include <sys/types.h>

#define CENSUS_NAMED 16

/* Nobody can join a session from outside, so one that has a descendant in it holds nothing else.
 * Remembering sessions thus also keeps track of those whose parents die. */
struct descendants {
    pid_t task;             /* it leads a session and a group */
    struct mb_buf sessions; /* of pid_t: the others. The owner frees it. */
};

/* Those that were alive. Without /proc, only the task's group is seen, and nobody is named. */
struct census {
    bool any;
    size_t count;
    struct {
        pid_t pid;
        char name[16];
    } named[CENSUS_NAMED];
};

void descendants_add_session(struct descendants *descendants, pid_t session);

/* Sends signal `number`, which may be 0, to all that the user may signal, except the caller. */
void descendants_signal(struct descendants *descendants, int number, struct census *census);

#endif
