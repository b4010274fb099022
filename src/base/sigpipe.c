#include "base/sigpipe.h"

#include <errno.h>
#include <time.h>

static sigset_t sigpipe_alone(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

void mb_sigpipe_hold(sigset_t *before)
{
    sigset_t set = sigpipe_alone();

    pthread_sigmask(SIG_BLOCK, &set, before);
}

void mb_sigpipe_release(const sigset_t *before)
{
    sigset_t set = sigpipe_alone();
    int number = errno;

    /* If the program had it blocked, one that is pending may be its own. */
    if (!sigismember(before, SIGPIPE))
        sigtimedwait(&set, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
    errno = number;
}
