/* Connections and streams, whatever carries them. Calls from the owner only take note of what is
 * wanted; the work is done on the loop's next turn, which is why no event fires within a call.
 */
#include "transport/ssh.h"

/* An emptied queue larger than this goes back to the heap, so that idle streams stay small. */
#define KEPT_QUEUE (16 * MB_KIB)

struct mb_transports *mb_transports_new(uv_loop_t *loop, const struct mb_log *log,
                                        const struct mb_prompter *prompter, struct mb_error *err)
{
    struct mb_transports *transports = malloc(sizeof *transports);

    if (!transports)
        return mb_fail_memory_null(err);
    *transports = (struct mb_transports){.loop = loop, .log = log, .prompter = prompter};
    return transports;
}

void mb_transports_replace(struct mb_transports *transports, const struct mb_transport_ops *ops)
{
    transports->replacement = ops;
}

void mb_transports_free(struct mb_transports *transports)
{
    if (transports)
        mb_ssh_shared_free(transports->ssh);
    free(transports);
}

/* Moves the endpoint's strings into one block, which can be wiped. */
static bool own_strings(struct mb_endpoint *endpoint, struct mb_buf *block)
{
    const char **fields[] = {
        &endpoint->name,           &endpoint->address,        &endpoint->user,
        &endpoint->password,       &endpoint->private_key,    &endpoint->known_hosts,
        &endpoint->ssh_config,     &endpoint->ssh_executable, &endpoint->ssh_args,
        &endpoint->ssh_extra_args, &endpoint->exec_line,      &endpoint->dir,
    };
    size_t size = 0;

    for (size_t i = 0; i < MB_COUNT(fields); i++)
        size += *fields[i] ? strlen(*fields[i]) + 1 : 0;
    if (!mb_buf_reserve(block, size))
        return false;
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        const char *text = *fields[i];
        *fields[i] = text && *text ? block->data + block->len : NULL;
        if (*fields[i])
            mb_buf_add(block, text, strlen(text) + 1);
    }
    return true;
}

struct mb_connection *mb_connection_new(struct mb_transports *transports,
                                        const struct mb_endpoint *endpoint, struct mb_error *err)
{
    struct mb_connection *connection = calloc(1, sizeof *connection);

    if (connection)
        connection->endpoint = *endpoint;
    if (!connection || !own_strings(&connection->endpoint, &connection->strings)) {
        free(connection);
        return mb_fail_memory_null(err);
    }
    connection->transports = transports;
    connection->users = connection->holds = 1;
    return connection;
}

void mb_connection_release(struct mb_connection *connection)
{
    if (--connection->holds)
        return;
    mb_ssh_host_free(connection->ssh);
    mb_buf_wipe(&connection->strings);
    free(connection);
}

void mb_connection_close(struct mb_connection *connection)
{
    if (!connection || --connection->users)
        return;
    if (connection->ssh)
        mb_libssh2_log_out(connection);
    mb_connection_release(connection);
}

static const struct mb_transport_ops *choose_transport(struct mb_connection *connection,
                                                       struct mb_error *err)
{
    if (connection->transports->replacement)
        return connection->transports->replacement;
    if (connection->endpoint.kind == MB_TRANSPORT_LOCAL)
        return &mb_local_ops;
    if (connection->endpoint.kind == MB_TRANSPORT_EXEC)
        return &mb_exec_ops;
    return mb_ssh_choose(connection, err);
}

static void free_stream(uv_handle_t *handle)
{
    struct mb_stream *stream = handle->data;

    mb_connection_close(stream->connection);
    mb_buf_wipe(&stream->queue);
    free(stream->command);
    free(stream);
}

static void on_due(uv_idle_t *handle)
{
    struct mb_stream *stream = handle->data;
    struct mb_error err;

    (void)uv_idle_stop(handle);
    if (stream->closed) {
        if (stream->ops)
            stream->ops->abandon(stream);
        uv_close((uv_handle_t *)handle, free_stream);
    } else if (stream->ended) {
        return;
    } else if (mb_buf_check(&stream->queue, &err) < 0) {
        if (stream->ops)
            stream->ops->abandon(stream);
        mb_stream_ended(stream, -1, &err);
    } else if (stream->ops) {
        stream->ops->push(stream);
    } else {
        stream->ops = choose_transport(stream->connection, &err);
        if (!stream->ops || stream->ops->open(stream, &err) < 0)
            mb_stream_ended(stream, -1, &err);
    }
}

static void schedule(struct mb_stream *stream)
{
    (void)uv_idle_start(&stream->due, on_due);
}

struct mb_stream *mb_stream_open(struct mb_connection *connection, const char *command,
                                 bool terminal, const struct mb_stream_events *events, void *owner,
                                 struct mb_error *err)
{
    struct mb_stream *stream = calloc(1, sizeof *stream);

    if (!stream || !(stream->command = strdup(command))) {
        free(stream);
        return mb_fail_memory_null(err);
    }
    stream->connection = connection;
    stream->terminal = terminal;
    stream->events = events;
    stream->owner = owner;
    connection->users++;
    (void)uv_idle_init(connection->transports->loop, &stream->due);
    stream->due.data = stream;
    schedule(stream);
    return stream;
}

void mb_stream_keep_alive(struct mb_stream *stream, unsigned seconds)
{
    stream->probe_interval = (seconds + MB_PROBES - 1) / MB_PROBES;
}

void mb_stream_write(struct mb_stream *stream, const void *data, size_t len)
{
    if (stream->ended)
        return;
    if (stream->sent > stream->queue.len / 2) {
        mb_buf_drop_front(&stream->queue, stream->sent);
        stream->sent = 0;
    }
    mb_buf_add(&stream->queue, data, len);
    schedule(stream);
}

size_t mb_stream_backlog(const struct mb_stream *stream)
{
    return stream->queue.len - stream->sent;
}

void mb_stream_close(struct mb_stream *stream)
{
    if (!stream)
        return;
    stream->closed = true;
    schedule(stream);
}

const char *mb_stream_pending(const struct mb_stream *stream)
{
    return stream->queue.data + stream->sent;
}

void mb_stream_started(struct mb_stream *stream)
{
    if (!stream->closed && stream->events->started)
        stream->events->started(stream->owner);
}

void mb_stream_sent(struct mb_stream *stream, size_t len)
{
    /* A become password passes through here. */
    explicit_bzero(stream->queue.data + stream->sent, len);
    stream->sent += len;
    if (mb_stream_backlog(stream) || stream->queue.failed)
        return;
    stream->sent = 0;
    mb_buf_truncate(&stream->queue, 0);
    if (!stream->closed && stream->events->drained)
        stream->events->drained(stream->owner);
    if (!stream->queue.len && !stream->queue.failed && stream->queue.capacity > KEPT_QUEUE)
        mb_buf_free(&stream->queue);
}

void mb_stream_output(struct mb_stream *stream, bool is_stderr, const char *data, size_t len)
{
    if (!stream->closed && len)
        stream->events->output(stream->owner, is_stderr, data, len);
}

void mb_stream_ended(struct mb_stream *stream, int status, const struct mb_error *failure)
{
    stream->ops = NULL;
    stream->ended = true;
    if (!stream->closed)
        stream->events->ended(stream->owner, status, failure);
}

void mb_stream_reroute(struct mb_stream *stream)
{
    stream->ops = NULL;
    schedule(stream);
}
