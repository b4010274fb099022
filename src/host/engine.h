/* The engine runs jobs on hosts. It opens links on demand, keeps them for later jobs, and knows
 * nothing of inventories, variables or plays: it takes settings already resolved.
 *
 * No event fires from within a call made here, and any call may be made from within an event.
 */
#ifndef MB_HOST_ENGINE_H
#define MB_HOST_ENGINE_H

#include "base/json.h"
#include "transport/transport.h"

enum mb_become_method {
    MB_BECOME_NONE,
    MB_BECOME_SUDO,
    MB_BECOME_SU,
    MB_BECOME_DOAS,
};

/* NULL or 0 means the default. */
struct mb_become {
    enum mb_become_method method;
    const char *user;
    const char *password;
    const char *executable;
    const char *flags; /* one shell line */
    unsigned timeout;  /* seconds */
};

/* All that decides which link a job takes. NULL or 0 means the default. */
struct mb_target {
    struct mb_endpoint endpoint;
    struct mb_become become;
    const char *interpreter; /* "auto", "stub", or a Python's command line */
    const char *remote_tmp;
    unsigned heartbeat; /* seconds of silence that end a link */
};

#endif
