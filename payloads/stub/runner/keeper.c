#include "runner/keeper.h"

#include "base/file.h"
#include "base/log.h"
#include "runner/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_MS 1000 /* after TERM, and again after KILL */
#define CHECK_MS 20   /* nothing tells us when a grandchild ends */

pid_t keeper_fork(void)
{
    /* Without this (before Linux 3.4, or under qemu-user) an orphan in a new session is lost. */
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
    return signals_fork_session();
}

/* True once the task has exited. */
static bool reap(struct keeper_report *report)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (pid == report->task) {
            report->final = true;
            report->status = status;
        }
    return report->final;
}

/* Sends `first` once and then `again`, until all are gone (true) or the grace is over. */
static bool signal_until_gone(struct descendants *descendants, int first, int again,
                              struct keeper_report *report)
{
    double deadline = mb_now_ms() + GRACE_MS;

    for (int number = first; mb_now_ms() < deadline; number = again) {
        descendants_signal(descendants, number, &report->survivors);
        if (reap(report) && !report->survivors.any)
            return true;
        poll(NULL, 0, CHECK_MS);
    }
    descendants_signal(descendants, again, &report->survivors);
    return false;
}

static void cut_short(struct keeper_report *report)
{
    struct descendants descendants = {.task = report->task};

    descendants_add_session(&descendants, getpid());
    report->status = SIGKILL; /* for a task that cannot be ended */
    if (!signal_until_gone(&descendants, SIGTERM, 0, report))
        signal_until_gone(&descendants, SIGKILL, SIGKILL, report);
    report->final = true;
    mb_buf_free(&descendants.sessions);
}

void keeper_watch(pid_t task, int lifeline, int reports)
{
    struct keeper_report report = {.task = task};
    struct pollfd watched[] = {{.fd = lifeline, .events = POLLIN},
                               {.fd = signals_watch(), .events = POLLIN}};

    (void)mb_write_all(reports, &report, sizeof report);
    while (!reap(&report) && !watched[0].revents) {
        poll(watched, MB_COUNT(watched), watched[1].fd < 0 ? CHECK_MS : -1);
        signals_take();
    }
    if (!report.final)
        cut_short(&report);
    _exit(mb_write_all(reports, &report, sizeof report) < 0);
}

void keeper_collect(int reports, int status, struct keeper_report *report)
{
    *report = (struct keeper_report){0};
    while (read(reports, report, sizeof *report) > 0)
        continue;
    if (report->final)
        return;
    report->status = status;
    if (report->task) {
        struct descendants descendants = {.task = report->task};
        descendants_signal(&descendants, SIGKILL, &(struct census){0});
        mb_buf_free(&descendants.sessions);
    }
}
