#include "runner/link.h"

#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define BACKLOG (256 * MB_KIB)
#define WIDE_PIPE_SIZE (256 * MB_KIB)

void link_open(struct link *link, int in, int out)
{
    /* Both may be one socket, so read both sets of flags before changing either. */
    *link = (struct link){.in = in,
                          .out = out,
                          .in_flags = fcntl(in, F_GETFL),
                          .out_flags = fcntl(out, F_GETFL),
                          .read_size = LINK_READ_SIZE,
                          .heard_ms = mb_now_ms()};
    (void)fcntl(in, F_SETFL, link->in_flags | O_NONBLOCK);
    (void)fcntl(out, F_SETFL, link->out_flags | O_NONBLOCK);
}

void link_abandon(struct link *link)
{
    mb_buf_free(&link->received);
    mb_buf_free(&link->unsent);
}

void link_close(struct link *link)
{
    link_flush(link);
    (void)fcntl(link->in, F_SETFL, link->in_flags);
    (void)fcntl(link->out, F_SETFL, link->out_flags);
    link_abandon(link);
}

static bool is_passing(int failure)
{
    return failure == EAGAIN || failure == EINTR;
}

/* For a pipe that was found full: an upload then needs fewer turns of sshd. */
static void widen(struct link *link)
{
    (void)fcntl(link->in, F_SETPIPE_SZ, (int)WIDE_PIPE_SIZE);
    link->read_size = WIDE_PIPE_SIZE;
}

void link_receive(struct link *link)
{
    if (link->parsed)
        mb_buf_drop_front(&link->received, link->parsed);
    link->parsed = 0;
    char *room = mb_buf_reserve(&link->received, link->read_size);
    ssize_t got = room ? read(link->in, room, link->read_size) : 0;
    if (got == LINK_READ_SIZE && link->read_size < WIDE_PIPE_SIZE)
        widen(link);
    if (got > 0) {
        mb_buf_commit(&link->received, (size_t)got);
        link->heard_ms = mb_now_ms();
    } else if (got == 0 || !is_passing(errno)) {
        link->ended = true;
    }
}

bool link_next(struct link *link, struct mb_frame *frame)
{
    struct mb_error ignored;

    if (link->ended)
        return false;
    ssize_t size = mb_frame_parse(mb_buf_str(&link->received) + link->parsed,
                                  link->received.len - link->parsed, frame, &ignored);
    if (size < 0)
        link->ended = true;
    else
        link->parsed += (size_t)size;
    return size > 0;
}

void link_send(struct link *link, enum mb_frame_type type, const void *body, size_t len)
{
    mb_frame_add(&link->unsent, type, body, len);
    link->ended |= link->unsent.failed;
}

void link_send_json(struct link *link, enum mb_frame_type type, json_t *body)
{
    struct mb_error ignored;

    link->ended |= mb_frame_add_json(&link->unsent, type, body, &ignored) < 0;
    json_decref(body);
}

void link_flush(struct link *link)
{
    while (link->sent < link->unsent.len) {
        ssize_t wrote =
            write(link->out, link->unsent.data + link->sent, link->unsent.len - link->sent);
        if (wrote < 0) {
            link->ended |= !is_passing(errno);
            break;
        }
        link->sent += (size_t)wrote;
    }
    if (link->sent && (link->sent == link->unsent.len || link->sent >= BACKLOG)) {
        mb_buf_drop_front(&link->unsent, link->sent);
        link->sent = 0;
    }
}

bool link_backed_up(const struct link *link)
{
    return link->unsent.len - link->sent >= BACKLOG;
}
