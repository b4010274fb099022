/* A task's process: its pipes, its deadline and its end. */
#ifndef MB_STUB_RUNNER_PROCESS_H
#define MB_STUB_RUNNER_PROCESS_H

#include "runner/link.h"

#include <poll.h>

enum process_pipe {
    PIPE_STDOUT,
    PIPE_STDERR,
    PIPE_LIVE,
    PIPE_REPORTS, /* from the keeper */
    PIPE_ARGS,    /* from here on, the runner has the writing end */
    PIPE_LIFELINE,
    PIPE_COUNT,
};

/* Borrowed until process_finish(). */
struct process_plan {
    const char *dir;
    const char *payload;
    const char *command; /* for /bin/sh, in place of a payload; `args` are then its stdin */
    const json_t *env;
    const struct mb_buf *args; /* NULL unless they travel outside the payload */
    mode_t umask;
    double timeout; /* seconds, or 0 */
    uint64_t max_output;
    bool live;
};

struct process {
    struct process_plan plan;
    pid_t keeper;
    int pipes[PIPE_COUNT];
    size_t args_sent;
    uint64_t bytes[PIPE_LIVE]; /* of stdout and stderr */
    bool exited;               /* the keeper has, with `status` */
    int status;
    const char *cut;    /* why it was cut short, or NULL */
    double deadline_ms; /* of the timeout; 0 for none */
};

/* Runs the payload in a child, without exec: a foreign CPU or a noexec mount would forbid that.
 * -1 with errno on failure. */
int process_start(struct process *process, const struct process_plan *plan);

/* Says what to wait for, and returns when to stop waiting (0 for never). */
double process_watch(const struct process *process, const struct link *link,
                     struct pollfd watched[PIPE_COUNT]);

/* Acts on what poll() found and on the time. True once the task is over. */
bool process_serve(struct process *process, struct link *link,
                   const struct pollfd watched[PIPE_COUNT]);

void process_cut(struct process *process, const char *why);

/* Sends the last of the output, closes the pipes, and tells `done` how it ended. */
int process_finish(struct process *process, struct link *link, json_t *done);

#endif
