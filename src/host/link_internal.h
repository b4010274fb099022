/* What the parts of a link share.
 *
 *   link.c       its life: its frames and its end
 *   heartbeat.c  whether its host is still there
 *   link_query.c what others ask of it
 *   bootstrap.c  from a shell to a runner that is ready; bootstrap.h has its parts
 *   send.c       sends a request
 *   upload.c     and its files
 *   reply.c      takes the runner's answer
 *   raw.c        a link that is only a shell, for one command
 */
#ifndef MB_HOST_LINK_INTERNAL_H
#define MB_HOST_LINK_INTERNAL_H

#include "format/frame.h"
#include "host/link.h"
#include "host/request.h"
#include "host/shell.h"
#include "host/target.h"
#include "payload/bytecode.h"
#include "payload/packer.h"
#include "payload/stubs.h"

/* Large data is written a piece at a time, while less than this is queued. */
#define MB_PIECE (64 * MB_KIB)

/* How many temp roots a host may have us try. */
#define MB_MAX_ROOTS 8

struct mb_link {
    struct mb_pool_entry in_pool;
    struct mb_peer_entry in_peer;

    struct mb_link_owner *owner;
    struct mb_target *target;
    struct mb_shell *shell;
    struct mb_request *request;
    struct mb_list tempdirs; /* the requests that made those which its runner holds */
    enum mb_link_state state;
    enum mb_runner_preference preference; /* of the job that it was opened for */
    struct mb_bootstrap *bootstrap;
    double opened_ms;
    double proven_ms; /* when it last ended a request or answered a probe; 0 before that */
    bool probing;

    uv_timer_t heartbeat, deadline; /* closing both frees the link */
    unsigned open_timers, silent_beats, unanswered_pulses;
    size_t stray_bytes;
    struct mb_buf input;

    json_t *ready; /* owns the strings below */
    struct mb_runner runner;
    const char *root, *exec_root, *tag;
    struct mb_stub *stub; /* the stub's image, if that is the runner */
    struct mb_chunk head; /* else the head that names its Python */
    json_t *chunks_held;  /* by digest */
    size_t bytes_held;
    struct mb_compiler *compiler; /* for its Python, or NULL */
};

#define mb_link_trace(link, ...)                                                                   \
    mb_log((link)->owner->settings->log, MB_LOG_TRACE, (link)->target->endpoint.name, __VA_ARGS__)

/* link.c */
int mb_link_open_shell(struct mb_link *link, const struct mb_shell_events *events,
                       const char *script, struct mb_error *err);
void mb_link_send(struct mb_link *link, const struct mb_buf *frames);
void mb_link_finish(struct mb_link *link);
void mb_link_tell_owner(struct mb_link *link);

/* Hands the request back, to be given to another link. The host must not have carried it out. */
void mb_link_decline(struct mb_link *link);

/* Both close the link, and fail its request if it has one. */
void mb_link_abort(struct mb_link *link, const struct mb_error *cause);
void mb_link_fail(struct mb_link *link, enum mb_code code, const char *format, ...) MB_PRINTF(3, 4);

/* Gives the host `seconds` to end the request, after which the link is given up. */
void mb_link_set_deadline(struct mb_link *link, uint64_t seconds);

extern const struct mb_shell_events mb_link_events;

/* heartbeat.c */
void mb_link_start_heartbeat(struct mb_link *link);
void mb_link_on_pulse(struct mb_link *link, const struct mb_frame *frame);
void mb_link_note_alive(struct mb_link *link);

/* The rest return -1 when the link cannot go on. */

/* bootstrap.c */
struct mb_bootstrap *mb_bootstrap_new(void);
void mb_bootstrap_free(struct mb_bootstrap *bootstrap);
bool mb_bootstrap_carries_python(const struct mb_bootstrap *bootstrap);
int mb_bootstrap_start(struct mb_link *link, struct mb_error *err);
int mb_bootstrap_line(struct mb_link *link, const char *word, const char *rest,
                      struct mb_error *err);
void mb_bootstrap_drained(struct mb_link *link);
int mb_bootstrap_ready(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err);

/* Takes the temp roots that a runner's ready or done names. */
int mb_bootstrap_take_roots(struct mb_link *link, const json_t *answer, struct mb_error *err);

/* send.c */
void mb_request_send(struct mb_link *link);
void mb_request_drained(struct mb_link *link);
void mb_request_cut_short(struct mb_link *link);

/* upload.c */
int mb_upload_add_file(struct mb_buf *frames, const char *name, unsigned mode,
                       struct mb_error *err);

/* Adds the next piece of the current upload, or moves on to the next upload. */
int mb_upload_add_piece(struct mb_link *link, struct mb_buf *frames, struct mb_error *err);

/* reply.c */
int mb_reply_frame(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err);

/* Adds to the request's output, within its bound. False once that is passed. */
bool mb_reply_collect(struct mb_request *request, bool is_stderr, const char *data, size_t len);

/* raw.c */
int mb_raw_start(struct mb_link *link, struct mb_error *err);

/* Has the command ended, and then closes the link. A second call closes it at once. */
void mb_raw_cut_short(struct mb_link *link);

#endif
