#include "unit/fake_transport.h"

#include "base/file.h"
#include "format/frame.h"

#include <check.h>

enum phase {
    IN_SHELL,
    IN_LOADER,
    IN_RUNNER,
    SILENT,
    RESETTING,
};

struct fake_stream {
    struct mb_list node;
    struct fake_transport *fake;
    struct mb_stream *stream;
    enum phase phase;
    unsigned number, generation;
    char mark[MB_TOKEN_SIZE];
    struct mb_buf received, reply, input;
    json_t *request;
    char *held; /* the description of that request, if it is a payload that is held */
};

static void add_json(struct fake_stream *host, enum mb_frame_type type, const char *text)
{
    mb_frame_add(&host->reply, type, text, strlen(text));
}

static bool is_stale(const struct fake_stream *host)
{
    return host->generation != host->fake->generation;
}

static void end_request(struct fake_stream *host, const char *report)
{
    add_json(host, MB_FRAME_DONE, report);
    json_decref(mb_take(&host->request));
    free(mb_take(&host->held));
}

static void hold(struct fake_stream *host)
{
    const char *payload = mb_json_get_string(host->request, "payload");
    const char *item = mb_json_get_string(json_object_get(host->request, "env"), "ITEM");
    struct mb_buf text = {0};

    mb_buf_printf(&text, "%s:", host->stream->connection->endpoint.name);
    mb_buf_add(&text, payload, strcspn(payload, "."));
    if (item)
        mb_buf_printf(&text, "(%s)", item);
    host->held = mb_buf_take(&text);
}

static void carry_out(struct fake_stream *host)
{
    const char *op = mb_json_get_string(host->request, "op");
    const char *command = mb_json_get_string(host->request, "command");

    if (json_is_true(json_object_get(host->request, "fresh")) && is_stale(host)) {
        end_request(host, "{\"stale\": \"/etc/group\"}");
        return;
    }
    mb_buf_printf(&host->fake->requests, "%u:%s ", host->number, op);
    if (host->fake->holds_payloads && mb_streq(op, "run"))
        hold(host);
    if (host->held || mb_streq(command, "hang"))
        return;
    if (command || mb_streq(op, "run"))
        add_json(host, MB_FRAME_STDOUT, command ? command : "{}");
    if (command && host->input.len)
        mb_frame_add(&host->reply, MB_FRAME_STDOUT, host->input.data, host->input.len);
    end_request(host, "{\"rc\": 0}");
}

static void on_frame(struct fake_stream *host, const struct mb_frame *frame)
{
    struct mb_error err;

    if (frame->type == MB_FRAME_HELLO) {
        add_json(host, MB_FRAME_READY,
                 "{\"version\": 1, \"root\": \"/tmp\", \"exec_root\": \"/tmp\", \"tag\": \"0-1\","
                 "\"inflate\": true, \"executable\": \"/bin/python\"}");
    } else if (frame->type == MB_FRAME_PULSE) {
        host->fake->pulses++;
        add_json(host, MB_FRAME_PULSE, is_stale(host) ? "/etc/group" : "");
    } else if (frame->type == MB_FRAME_REQUEST) {
        ck_assert_ptr_null(host->request);
        host->request = mb_frame_object(frame, &err);
        mb_buf_truncate(&host->input, 0);
    } else if (frame->type == MB_FRAME_ARGS) {
        mb_buf_add(&host->input, frame->body, frame->len);
    } else if (frame->type == MB_FRAME_DATA && json_object_get(host->request, "path")) {
        mb_buf_add(&host->fake->written, frame->body, frame->len);
    } else if (frame->type == MB_FRAME_GO) {
        carry_out(host);
    } else if (frame->type == MB_FRAME_CANCEL && host->request) {
        end_request(host, "{\"cut\": \"cancel\"}");
    } else if (frame->type == MB_FRAME_LEAVE) {
        host->phase = RESETTING;
    }
}

/* Each of these returns how much of what was received it has dealt with. */
static size_t act_as_shell(struct fake_stream *host, const char *text)
{
    const char *script = strstr(text, "{\nmark="), *become = strstr(text, " becoming;");
    const size_t len = sizeof host->mark - 1;

    if (script) {
        memcpy(host->mark, script + strlen("{\nmark="), len);
        mb_buf_printf(&host->reply, "\n%s python 00000000\n", host->mark);
        host->phase = IN_LOADER;
    } else if (become) {
        memcpy(host->mark, become - len, len);
        mb_buf_printf(&host->reply, "\n%s becoming\n%s became\n", host->mark, host->mark);
    }
    return host->received.len;
}

static size_t act_as_loader(struct fake_stream *host, const char *text)
{
    const char *end = strchr(text, '\n');
    const char *size = memrchr(text, ' ', (size_t)(end - text));

    host->phase = IN_RUNNER;
    return (size_t)(end + 1 - text) + strtoul(size, NULL, 10);
}

static size_t act_as_runner(struct fake_stream *host, const char *data)
{
    struct mb_frame frame;
    struct mb_error err;
    ssize_t size = mb_frame_parse(data, host->received.len, &frame, &err);

    ck_assert_int_ge(size, 0);
    if (size)
        on_frame(host, &frame);
    return (size_t)size;
}

static void abandon(struct mb_stream *stream)
{
    struct fake_stream *host = stream->carried;

    host->fake->open_streams--;
    mb_list_remove(&host->node);
    mb_buf_free(&host->received);
    mb_buf_free(&host->reply);
    mb_buf_free(&host->input);
    json_decref(host->request);
    free(host->held);
    free(host);
}

static void send_reply(struct fake_stream *host)
{
    mb_stream_output(host->stream, false, host->reply.data, host->reply.len);
    mb_buf_truncate(&host->reply, 0);
}

static void push(struct mb_stream *stream)
{
    static const struct mb_error reset = {MB_ERR_UNREACHABLE, "Connection reset by peer"};
    static size_t (*const act[])(struct fake_stream *, const char *) = {
        [IN_SHELL] = act_as_shell, [IN_LOADER] = act_as_loader, [IN_RUNNER] = act_as_runner};
    struct fake_stream *host = stream->carried;
    size_t len = mb_stream_backlog(stream);

    if (!len)
        return;
    mb_buf_add(&host->received, mb_stream_pending(stream), len);
    mb_stream_sent(stream, len);
    while (host->received.len && host->phase <= IN_RUNNER &&
           (len = act[host->phase](host, host->received.data)))
        mb_buf_drop_front(&host->received, len);
    send_reply(host);
    if (host->phase == RESETTING) {
        abandon(stream);
        mb_stream_ended(stream, -1, &reset);
    }
}

/* Connections are held to the end, so that no address stands for two of them. */
static int log_in(struct fake_transport *fake, struct mb_connection *connection,
                  struct mb_error *err)
{
    for (unsigned i = 0; i < fake->logins; i++)
        if (fake->connections[i] == connection)
            return 0;
    if (fake->refuses_logins || mb_streq(connection->endpoint.name, fake->unreachable))
        return mb_fail(err, MB_ERR_UNREACHABLE, "Permission denied");
    fake->connections = reallocarray(fake->connections, fake->logins + 1, sizeof(void *));
    ck_assert_ptr_nonnull(fake->connections);
    fake->connections[fake->logins++] = connection;
    connection->holds++;
    return 0;
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    struct fake_transport *fake = MB_CONTAINER(stream->ops, struct fake_transport, ops);

    if (log_in(fake, stream->connection, err) < 0)
        return -1;
    struct fake_stream *host = stream->carried = malloc(sizeof *host);
    ck_assert_ptr_nonnull(host);
    *host = (struct fake_stream){.fake = fake,
                                 .stream = stream,
                                 .number = ++fake->stream_count,
                                 .generation = fake->generation};
    mb_list_append(&fake->streams, &host->node);
    fake->open_streams++;
    mb_stream_started(stream);
    push(stream);
    return 0;
}

void fake_transport_init(struct fake_transport *fake)
{
    *fake = (struct fake_transport){.ops = {.open = open_stream, .push = push, .abandon = abandon}};
    mb_list_init(&fake->streams);
}

void fake_transport_forget(struct fake_transport *fake, bool resets)
{
    mb_list_foreach(node, &fake->streams)
        MB_CONTAINER(node, struct fake_stream, node)->phase = resets ? RESETTING : SILENT;
}

void fake_transport_list_held(const struct fake_transport *fake, struct mb_strv *tasks)
{
    mb_list_foreach(node, &fake->streams) {
        const char *task = MB_CONTAINER(node, struct fake_stream, node)->held;

        if (task)
            mb_strv_add(tasks, task);
    }
}

void fake_transport_finish(struct fake_transport *fake, const char *task, const char *output)
{
    mb_list_foreach(node, &fake->streams) {
        struct fake_stream *host = MB_CONTAINER(node, struct fake_stream, node);

        if (mb_streq(host->held, task)) {
            add_json(host, MB_FRAME_STDOUT, output);
            end_request(host, "{\"rc\": 0}");
            send_reply(host);
            return;
        }
    }
    ck_abort_msg("%s is not running", task);
}

void fake_transport_free(struct fake_transport *fake)
{
    ck_assert_uint_eq(fake->open_streams, 0);
    for (unsigned i = 0; i < fake->logins; i++)
        mb_connection_release(fake->connections[i]);
    free(fake->connections);
    mb_buf_free(&fake->requests);
    mb_buf_free(&fake->written);
}
