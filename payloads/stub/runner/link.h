/* The runner's end of a link: frames in and out, and never a write that blocks. */
#ifndef MB_STUB_RUNNER_LINK_H
#define MB_STUB_RUNNER_LINK_H

#include "format/frame.h"

#define LINK_READ_SIZE (64 * MB_KIB)

struct link {
    int in, out; /* -1 for none */
    int in_flags, out_flags;
    struct mb_buf received, unsent;
    size_t read_size;
    size_t parsed, sent; /* how much of each is done with */
    double heard_ms;     /* when bytes last came */
    bool ended;          /* one direction has failed, or the stream made no sense */
};

/* The descriptors are non-blocking until link_close(), which leaves them open. */
void link_open(struct link *link, int in, int out);
void link_close(struct link *link);

/* Frees the buffers, and leaves the descriptors as they are: for a forked copy. */
void link_abandon(struct link *link);

/* Reads once. link_next() then gives each whole frame, valid until the next link_receive(). */
void link_receive(struct link *link);
bool link_next(struct link *link, struct mb_frame *frame);

/* These queue a frame. link_send_json() takes over `body`. */
void link_send(struct link *link, enum mb_frame_type type, const void *body, size_t len);
void link_send_json(struct link *link, enum mb_frame_type type, json_t *body);

/* Writes what the other side will take now. */
void link_flush(struct link *link);

/* Whether so much is queued that sources of output should wait. */
bool link_backed_up(const struct link *link);

#endif
