/* A child process whose exit comes as an event on the loop. uv_spawn() would take over SIGCHLD,
 * which belongs to the program that embeds the library.
 */
#ifndef MB_BASE_PROCESS_H
#define MB_BASE_PROCESS_H

#include "base/error.h"

#include <uv.h>

struct mb_process;

struct mb_process_options {
    char *const *argv; /* the first is looked for on PATH */
    const char *dir;   /* NULL for the working directory */
    int stdio[3];      /* -1 for /dev/null */
    bool own_session;
    bool in_background; /* it does not keep the loop alive */
    /* Called once, from the loop, with the exit status or 128 plus the signal. The process has been
     * released by then. */
    void (*exited)(void *owner, int status);
    void *owner;
};

/* The child starts with every signal unblocked and at its default. */
struct mb_process *mb_process_start(uv_loop_t *loop, const struct mb_process_options *options,
                                    struct mb_error *err);

/* The same start with no loop, for a caller that waits for the child itself. Returns 0 or an error
 * number. */
int mb_spawn(pid_t *pid, const struct mb_process_options *options);

pid_t mb_process_id(const struct mb_process *process);

/* Stops waiting for a process that has not been seen to exit. No event follows. Takes NULL. */
void mb_process_release(struct mb_process *process);

#endif
