#include "plugin/channel.h"

#include "base/limits.h"
#include "data/json_internal.h"

#include <errno.h>
#include <sys/socket.h>

#define READ_SIZE (64 * MB_KIB)

/* The watch stays on between waits, which spares system calls for each message. */
static void on_ready(void *owner, int events)
{
    struct mb_channel *channel = owner;

    (void)events;
    if (channel->waiter.first)
        mb_wake_all(&channel->waiter);
    else
        mb_watch_for(&channel->watch, 0);
}

int mb_channel_open(struct mb_channel *channel, struct mb_scheduler *scheduler, int fd,
                    const char *peer, struct mb_error *err)
{
    *channel = (struct mb_channel){.scheduler = scheduler, .peer = peer};
    return mb_watch_open(&channel->watch, mb_scheduler_loop(scheduler), fd, on_ready, channel, err);
}

bool mb_channel_is_open(const struct mb_channel *channel)
{
    return channel->watch.handle;
}

void mb_channel_close(struct mb_channel *channel)
{
    /* A fork of the program that embeds the library may hold the descriptor too. */
    if (mb_channel_is_open(channel))
        (void)shutdown(channel->watch.fd, SHUT_RDWR);
    mb_watch_close(&channel->watch);
    mb_buf_free(&channel->input);
}

static int fail_stopped(const struct mb_channel *channel, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_SYSTEM, "%s stopped unexpectedly", channel->peer);
}

static mb_waits int wait_for(struct mb_channel *channel, int events, struct mb_error *err)
{
    uv_handle_t *handle = (uv_handle_t *)channel->watch.handle;
    bool in_time = true;

    if (mb_scheduler_cancelled(channel->scheduler))
        return mb_fail(err, MB_ERR_SYSTEM, "the run was stopped before %s could finish",
                       channel->peer);
    mb_watch_for(&channel->watch, events);
    uv_ref(handle);
    if (channel->deadline_ms > 0)
        in_time = mb_wait_until(channel->scheduler, &channel->waiter, channel->deadline_ms);
    else
        mb_wait(channel->scheduler, &channel->waiter);
    uv_unref(handle);
    return in_time ? 0 : mb_fail(err, MB_ERR_TIMEOUT, "%s ran out of time", channel->peer);
}

static mb_waits int send_line(struct mb_channel *channel, const json_t *message,
                              struct mb_error *err)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_json_write(&line, message, MB_JSON_TYPED_KEYS);
    mb_buf_add_char(&line, '\n');
    if (!message || line.failed)
        return mb_fail_memory(err);
    for (size_t sent = 0; sent < line.len;) {
        ssize_t count = send(channel->watch.fd, line.data + sent, line.len - sent, MSG_NOSIGNAL);
        if (count >= 0)
            sent += (size_t)count;
        else if (errno != EAGAIN && errno != EINTR)
            return fail_stopped(channel, err);
        else if (wait_for(channel, UV_WRITABLE, err) < 0)
            return -1;
    }
    return 0;
}

mb_waits int mb_channel_send(struct mb_channel *channel, const json_t *message,
                             struct mb_error *err)
{
    if (!mb_channel_is_open(channel))
        return fail_stopped(channel, err);
    if (send_line(channel, message, err) == 0)
        return 0;
    mb_channel_close(channel);
    return -1;
}

static mb_waits int read_more(struct mb_channel *channel, struct mb_error *err)
{
    char *room = mb_buf_reserve(&channel->input, READ_SIZE);

    if (!room)
        return mb_fail_memory(err);
    if (wait_for(channel, UV_READABLE, err) < 0)
        return -1;
    ssize_t count = recv(channel->watch.fd, room, READ_SIZE, 0);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
        return fail_stopped(channel, err);
    mb_buf_commit(&channel->input, count > 0 ? (size_t)count : 0);
    return 0;
}

static mb_waits json_t *receive_line(struct mb_channel *channel, struct mb_error *err)
{
    struct mb_buf *input = &channel->input;
    const char *end;

    for (size_t seen = 0; !(end = memchr(mb_buf_str(input) + seen, '\n', input->len - seen));) {
        seen = input->len;
        if (seen > MB_MAX_RENDERED)
            return mb_fail_null(err, MB_ERR_LIMIT, "%s gives more than the limit of %zu MiB",
                                channel->peer, MB_MAX_RENDERED / MB_MIB);
        if (read_more(channel, err) < 0)
            return NULL;
    }
    channel->last_size = (size_t)(end - input->data) + 1;
    json_t *message = mb_json_parse(input->data, channel->last_size, err);
    mb_buf_drop_front(input, channel->last_size);
    if (!message)
        mb_fail_within(err, "in a result from %s", channel->peer);
    return message;
}

mb_waits json_t *mb_channel_receive(struct mb_channel *channel, struct mb_error *err)
{
    json_t *message = NULL;

    if (!mb_channel_is_open(channel))
        fail_stopped(channel, err);
    else if (!(message = receive_line(channel, err)))
        mb_channel_close(channel);
    return message;
}
