#include "runner/signals.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const int watched[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
static const int ignored[] = {SIGPIPE, SIGXFSZ}; /* so that the write fails instead */

static int wake_up[2] = {-1, -1};
static volatile sig_atomic_t stop_wanted;

static void on_signal(int number)
{
    int saved = errno;

    if (number != SIGCHLD)
        stop_wanted = true;
    (void)!write(wake_up[1], "", 1);
    errno = saved;
}

static void unblock_all(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_stop_ignoring(void)
{
    struct sigaction inherited;

    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN)
            signal(number, SIG_DFL);
}

int signals_watch(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NOCLDSTOP};

    if (pipe2(wake_up, O_CLOEXEC | O_NONBLOCK) < 0)
        return -1;
    for (size_t i = 0; i < MB_COUNT(watched); i++)
        sigaction(watched[i], &action, NULL);
    for (size_t i = 0; i < MB_COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    unblock_all();
    return wake_up[0];
}

bool signals_take(void)
{
    char bytes[256];

    (void)!read(wake_up[0], bytes, sizeof bytes);
    return stop_wanted;
}

pid_t signals_fork_session(void)
{
    sigset_t all;

    /* A signal for the child must not reach the handler that it inherits. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    pid_t pid = fork();
    if (pid == 0) {
        setsid();
        for (size_t i = 0; i < MB_COUNT(watched); i++)
            signal(watched[i], SIG_DFL);
        for (size_t i = 0; i < MB_COUNT(ignored); i++)
            signal(ignored[i], SIG_DFL);
        mb_close(&wake_up[0]);
        mb_close(&wake_up[1]);
    }
    unblock_all();
    return pid;
}
