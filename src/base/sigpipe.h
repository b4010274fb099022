/* Writing to a pipe whose reader may have gone, whatever the program does with SIGPIPE. */
#ifndef MB_BASE_SIGPIPE_H
#define MB_BASE_SIGPIPE_H

#include <signal.h>

/* Between these two, such a write by this thread only fails with EPIPE. Both preserve errno. */
void mb_sigpipe_hold(sigset_t *before);
void mb_sigpipe_release(const sigset_t *before);

#endif
