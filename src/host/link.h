/* The host layer's own structures. A peer is one login, and has up to eight links. A link is a
 * shell, and then the runner that it starts; it serves one request at a time.
 *
 *   engine.c     gives waiting requests to links, and opens and closes those
 *   link.c       a link's life: its frames, its heartbeat and its end
 *   bootstrap.c  from a shell to a runner that is ready
 *   carry.c      sends a Python, for the stub to start in place of a runner
 *   request.c    sends a request
 *   reply.c      takes the runner's answer
 *   raw.c        a link that is only a shell, for one command
 */
#ifndef MB_HOST_LINK_H
#define MB_HOST_LINK_H

#include "base/list.h"
#include "format/frame.h"
#include "host/shell.h"
#include "host/target.h"
#include "payload/archive.h"
#include "payload/bytecode.h"
#include "payload/carried.h"
#include "payload/packer.h"
#include "payload/stubs.h"

#define MB_PEER_BUCKETS 1024

/* Large data is written a piece at a time, while less than this is queued. */
#define MB_PIECE (64 * MB_KIB)

struct mb_engine {
    struct mb_engine_settings settings;
    struct mb_transports *transports;
    struct mb_bytecode *bytecode;
    struct mb_table carried; /* the Pythons to carry that have been surveyed */
    uv_idle_t pump;          /* active while `waiting` or `finished` may have something to do */
    struct mb_list peers[MB_PEER_BUCKETS];
    struct mb_list waiting, finished; /* requests */
    struct mb_list idle, busy;        /* links; the idle ones oldest first */
    size_t link_count, link_limit;
    bool cancelled;
};

struct mb_peer {
    struct mb_list node, links;
    struct mb_target *login;
    struct mb_connection *connection;
    size_t link_count;
};

/* How far a raw command's stdout or stderr has come. */
struct mb_raw_stream {
    bool begun, complete; /* it has had its first marker, and its last */
    size_t shown;         /* bytes passed on as live output */
};

/* A job, and its progress. */
struct mb_request {
    struct mb_list node;
    struct mb_job job;
    struct mb_outcome outcome;
    struct mb_error error;
    struct mb_link *asker; /* the link that waits for the payload, or NULL */
    char *dir, *payload, *root;
    json_t *report;
    bool is_native;
    int upload_fd;
    struct mb_archive *upload_entries; /* in its place, for an archive */
    size_t upload_index;               /* which upload is being sent */
    uint64_t uploaded;                 /* and how much of it has been */
    size_t printed[2];                 /* on stdout and stderr */
    struct mb_raw_stream raw[2];
    bool sending;
    bool under_way; /* the host has been told to go */
    bool cut;       /* and then to cancel */
    double started_ms;
};

/* What bootstrap.c needs until the runner is ready. */
struct mb_bootstrap {
    bool for_stub, may_switch;
    struct mb_buf candidate;
    struct mb_buf refusals; /* why each Python or temp root was passed over */
    bool explained;         /* the current candidate has said why it is unfit */
    char *first_failure;    /* why the other kind of runner could not be had */
    bool spare_flash;       /* the home is on flash, and /tmp in memory */
    const char *arch;       /* if the stub for the host's own has failed, the next to try */
    bool sending;
    size_t unsent;                    /* of the stub */
    const struct mb_carried *carried; /* if the runner is to be a Python that the stub unpacks */
    struct mb_archive *python;        /* while that is being sent */
    bool python_asked_for;
};

enum mb_link_state {
    MB_LINK_STARTING,
    MB_LINK_GREETING, /* the runner has started, and its ready is awaited */
    MB_LINK_READY,
    MB_LINK_LEAVING, /* the runner has been told to end */
    MB_LINK_LEFT,    /* and has; the link only keeps its peer logged in, until the next one opens */
    MB_LINK_CLOSED,
};

struct mb_link {
    struct mb_list node, sibling;
    struct mb_engine *engine;
    struct mb_peer *peer;
    struct mb_target *target;
    struct mb_shell *shell;
    struct mb_request *request;
    enum mb_link_state state;
    enum mb_runner_preference preference; /* of the job that it was opened for */
    struct mb_bootstrap bootstrap;
    double opened_ms;

    uv_timer_t heartbeat, deadline; /* closing both frees the link */
    unsigned open_timers, silent_beats;
    size_t stray_bytes;
    struct mb_buf input;

    json_t *ready; /* owns the strings below */
    struct mb_runner runner;
    const char *root, *exec_root, *tag;
    const char *python;   /* the interpreter's path; NULL for the stub */
    struct mb_stub *stub; /* the stub's image, if that is the runner */
    struct mb_chunk head; /* else the head that names its Python */
    json_t *chunks_held;  /* by digest */
    size_t bytes_held;
    struct mb_compiler *compiler; /* for its Python, or NULL */
};

#define mb_link_trace(link, ...)                                                                   \
    mb_log((link)->engine->settings.log, MB_LOG_TRACE, (link)->target->endpoint.name, __VA_ARGS__)

/* engine.c: each takes the thing from its caller. */
void mb_engine_finish(struct mb_engine *engine, struct mb_request *request);
void mb_engine_link_idle(struct mb_link *link);
void mb_engine_link_gone(struct mb_link *link);

/* Has the waiting requests looked at again. */
void mb_engine_wake(struct mb_engine *engine);

/* link.c */
struct mb_link *mb_link_new(struct mb_engine *engine, struct mb_peer *peer,
                            const struct mb_job *job);
int mb_link_open_shell(struct mb_link *link, const struct mb_shell_events *events,
                       const char *script, struct mb_error *err);
void mb_link_start(struct mb_link *link, struct mb_request *request);
void mb_link_send(struct mb_link *link, const struct mb_buf *frames);
void mb_link_cancel(struct mb_link *link);
void mb_link_finish(struct mb_link *link);
void mb_link_close(struct mb_link *link);

/* Ends an idle link's runner, and wakes the engine once it has gone. */
void mb_link_dismiss(struct mb_link *link);

/* Both close the link, and fail its request if it has one. */
void mb_link_abort(struct mb_link *link, const struct mb_error *cause);
void mb_link_fail(struct mb_link *link, enum mb_code code, const char *format, ...) MB_PRINTF(3, 4);

/* Gives the host `seconds` to end the request, after which the link is given up. */
void mb_link_set_deadline(struct mb_link *link, uint64_t seconds);

extern const struct mb_shell_events mb_link_events;

/* Records why a request failed. The first cause stands. */
void mb_request_fail(struct mb_request *request, enum mb_code code, const char *format, ...)
    MB_PRINTF(3, 4);
void mb_request_time_out(struct mb_request *request);

/* The rest return -1 when the link cannot go on. */

/* bootstrap.c */
int mb_bootstrap_start(struct mb_link *link, struct mb_error *err);
int mb_bootstrap_line(struct mb_link *link, const char *word, const char *rest,
                      struct mb_error *err);
void mb_bootstrap_drained(struct mb_link *link);
int mb_bootstrap_ready(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err);

/* carry.c, in the order of the dialogue */
int mb_carry_prepare(struct mb_link *link, struct mb_error *err);
int mb_carry_check_cpu(const struct mb_link *link, struct mb_error *err);
int mb_carry_greet(struct mb_link *link, const struct mb_strv *roots, struct mb_error *err);
int mb_carry_send(struct mb_link *link, const char *rest, struct mb_error *err);
void mb_carry_drained(struct mb_link *link);

/* request.c */
void mb_request_send(struct mb_link *link);
void mb_request_drained(struct mb_link *link);
void mb_request_cut_short(struct mb_link *link);

/* reply.c */
int mb_reply_frame(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err);

/* Adds to the request's output, within its bound. False once that is passed. */
bool mb_reply_collect(struct mb_request *request, bool is_stderr, const char *data, size_t len);

/* raw.c */
int mb_raw_start(struct mb_link *link, struct mb_error *err);

/* Has the command ended, and then closes the link. A second call closes it at once. */
void mb_raw_cut_short(struct mb_link *link);

#endif
