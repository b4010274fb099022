/* The local transport: each stream is a /bin/sh on this machine. */
#include "transport/child.h"

static void on_output(void *stream, enum mb_child_source source, const char *data, size_t len)
{
    mb_stream_output(stream, source == MB_FROM_STDERR, data, len);
}

static void abandon(struct mb_stream *stream)
{
    mb_child_release(stream->carried, false);
}

static void on_exited(void *stream, int status)
{
    abandon(stream);
    mb_stream_ended(stream, status, NULL);
}

static void push(struct mb_stream *stream)
{
    mb_child_feed(stream->carried, stream);
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    static const struct mb_child_events events = {.output = on_output, .exited = on_exited};
    char *argv[] = {"/bin/sh", "-c", stream->command, NULL};

    mb_trace(stream->connection, "ESTABLISH LOCAL CONNECTION");
    stream->carried =
        mb_child_start(stream->connection->transports->loop, argv, stream->connection->endpoint.dir,
                       stream->terminal ? MB_CHILD_TERMINAL : MB_CHILD_PIPES, &events, stream, err);
    if (!stream->carried)
        return -1;
    mb_stream_started(stream);
    push(stream);
    return 0;
}

const struct mb_transport_ops mb_local_ops = {
    .open = open_stream, .push = push, .abandon = abandon};
