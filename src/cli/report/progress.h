/* The progress line on a terminal: the run's time, a task's counts, and the hosts that it waits
 * for. */
#ifndef MB_CLI_REPORT_PROGRESS_H
#define MB_CLI_REPORT_PROGRESS_H

#include "action/task.h"

struct cli_progress {
    uv_timer_t clock;
    double began_ms;
    json_t *running; /* when each host began, the earliest first */
    size_t total, done, failed, unreachable;
};

/* It must not move, and the loop must turn once more after it is closed. */
void cli_progress_open(struct cli_progress *progress, uv_loop_t *loop);
void cli_progress_close(struct cli_progress *progress);

/* Counts anew, for a task on so many hosts. Those that are at another are still waited for. */
void cli_progress_expect(struct cli_progress *progress, size_t hosts);

void cli_progress_start(struct cli_progress *progress, const char *host);
void cli_progress_finish(struct cli_progress *progress, const char *host, enum mb_status status);

#endif
