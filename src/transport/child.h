/* A child process in a session of its own, whose stdin is fed from a stream's queue. */
#ifndef MB_TRANSPORT_CHILD_H
#define MB_TRANSPORT_CHILD_H

#include "transport/internal.h"

enum mb_child_wiring {
    MB_CHILD_PIPES,
    MB_CHILD_TERMINAL, /* stdin, stdout and stderr are its controlling terminal */
    /* Pipes, and if one can be had, a controlling terminal for its questions. That also hangs the
     * child up if we are killed. */
    MB_CHILD_CONSOLE,
};

enum mb_child_source {
    MB_FROM_STDOUT,
    MB_FROM_STDERR,
    MB_FROM_CONSOLE,
};

struct mb_child_events {
    void (*output)(void *owner, enum mb_child_source source, const char *data, size_t len);
    /* After all that the child wrote; a daemon that it left is not waited for. */
    void (*exited)(void *owner, int status);
};

struct mb_child;

/* argv[0] is a path. */
struct mb_child *mb_child_start(uv_loop_t *loop, char *const *argv, const char *dir,
                                enum mb_child_wiring wiring, const struct mb_child_events *events,
                                void *owner, struct mb_error *err);

/* Sends the stream's queue as the child takes it. */
void mb_child_feed(struct mb_child *child, struct mb_stream *stream);

/* Types a line on the console. */
void mb_child_type(struct mb_child *child, const char *line);

/* Sends TERM to the child's process group. */
void mb_child_terminate(struct mb_child *child);

/* Ends the child's input and its events; may be called from one. A child that is still there after
 * MB_LINGER_MS is killed if `or_kill`, and otherwise left to itself. */
void mb_child_release(struct mb_child *child, bool or_kill);

#endif
