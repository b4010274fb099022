/* What the transports share: the insides of connections and streams, and the table of operations
 * through which a transport carries a stream.
 */
#ifndef MB_TRANSPORT_INTERNAL_H
#define MB_TRANSPORT_INTERNAL_H

#include "base/buf.h"
#include "base/list.h"
#include "transport/transport.h"

/* How long a command may take to go once its stdin has ended. A runner needs a second to kill a
 * task that ignores TERM, and then removes its directory. */
#define MB_LINGER_MS 2000

/* Seconds to connect, unless the user says. */
#define MB_DEFAULT_TIMEOUT 10

/* ssh's timeout ends with the handshake, since PAM or a directory service may be slow. We allow
 * this many timeouts for an answer after it: by default 120 s, which is sshd's own limit. */
#define MB_TIMEOUTS_TO_AUTHENTICATE 12

/* Requests for a sign of life that a server may leave unanswered. */
#define MB_PROBES 4

/* Each operation is called from the loop, never from within an event. */
struct mb_transport_ops {
    /* Takes the stream on, and keeps its own state in stream->carried. */
    int (*open)(struct mb_stream *stream, struct mb_error *err);
    /* The queue has grown. */
    void (*push)(struct mb_stream *stream);
    /* The owner has closed a stream that has not ended. It is about to be freed. */
    void (*abandon)(struct mb_stream *stream);
};

extern const struct mb_transport_ops mb_local_ops, mb_exec_ops;

struct mb_transports {
    uv_loop_t *loop;
    const struct mb_log *log;
    const struct mb_prompter *prompter;
    const struct mb_transport_ops *replacement;
    struct mb_ssh_shared *ssh;
};

struct mb_connection {
    struct mb_transports *transports;
    struct mb_endpoint endpoint; /* its strings are in `strings` */
    struct mb_buf strings;
    struct mb_ssh_host *ssh;
    size_t users; /* the owner, and each stream */
    size_t holds; /* the users together, and each login that may outlast them */
};

/* Drops one hold, and frees the connection with the last. */
void mb_connection_release(struct mb_connection *connection);

struct mb_stream {
    struct mb_connection *connection;
    char *command;
    bool terminal;
    unsigned probe_interval; /* seconds between requests for a sign of life; 0 for none */

    const struct mb_transport_ops *ops; /* NULL unless a transport holds the stream */
    void *carried;

    /* The rest is private to transport.c. */
    const struct mb_stream_events *events;
    void *owner;
    uv_idle_t due;
    struct mb_buf queue;
    size_t sent; /* how much of the queue has gone */
    bool ended, closed;
};

/* The first of the mb_stream_backlog() bytes that wait to be sent. */
const char *mb_stream_pending(const struct mb_stream *stream);

/* These four call the owner, who may write or close, but cannot free anything at once. */
void mb_stream_started(struct mb_stream *stream);
void mb_stream_sent(struct mb_stream *stream, size_t len);
void mb_stream_output(struct mb_stream *stream, bool is_stderr, const char *data, size_t len);

/* The transport lets go of the stream, and must not use it again. */
void mb_stream_ended(struct mb_stream *stream, int status, const struct mb_error *failure);

/* The transport lets go of a stream whose command it never sent, so that it is opened afresh. */
void mb_stream_reroute(struct mb_stream *stream);

#define mb_trace(connection, ...)                                                                  \
    mb_log((connection)->transports->log, MB_LOG_TRACE, (connection)->endpoint.name, __VA_ARGS__)

#endif
