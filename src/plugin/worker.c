#include "plugin/plugins.h"

#include "base/file.h"
#include "config/config.h"
#include "data/loader.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* No pipe holds more, so one read takes all that was written before it. */
#define READ_SIZE (64 * MB_KIB)

struct stream {
    struct mb_watch watch;
    struct mb_worker *worker;
    bool is_stderr;
};

struct mb_worker {
    struct mb_plugins *plugins;
    struct mb_worker_options options;
    struct mb_channel channel;
    struct stream out, err;
    struct mb_semaphore turn;
    struct mb_error abortion; /* MB_OK unless it was aborted */
    char marker_key[MB_TOKEN_SIZE];
};

static void pass_on(struct stream *stream)
{
    const struct mb_worker_options *options = &stream->worker->options;
    mb_auto_free char *data = stream->watch.handle ? malloc(READ_SIZE) : NULL;
    ssize_t count = data ? read(stream->watch.fd, data, READ_SIZE) : 0;

    if (count > 0 && options->output)
        options->output(options->owner, stream->is_stderr, data, (size_t)count);
    else if (count > 0)
        mb_log(stream->worker->plugins->options.log, MB_LOG_INFO, NULL, "%.*s",
               (int)count - (data[count - 1] == '\n'), data);
    else if (count == 0 || (errno != EAGAIN && errno != EINTR))
        mb_watch_close(&stream->watch);
}

static void on_printed(void *stream, int events)
{
    (void)events;
    pass_on(stream);
}

static int open_stream(struct mb_worker *worker, struct stream *stream, int fd,
                       struct mb_error *err)
{
    uv_loop_t *loop = mb_scheduler_loop(worker->plugins->options.scheduler);

    *stream = (struct stream){.worker = worker, .is_stderr = stream == &worker->err};
    if (mb_watch_open(&stream->watch, loop, fd, on_printed, stream, err) < 0)
        return -1;
    mb_watch_for(&stream->watch, UV_READABLE);
    uv_unref((uv_handle_t *)stream->watch.handle);
    return 0;
}

/* A failure travels as a marker: see template/marker.c. */
static json_t *mark_failure(const struct mb_worker *worker, const struct mb_error *cause)
{
    return json_pack("{s[so]}", worker->marker_key,
                     cause->code == MB_ERR_UNREACHABLE ? "unreachable" : "input",
                     mb_json_string(cause->message));
}

static json_t *unless_failure(const struct mb_worker *worker, json_t *value, struct mb_error *err)
{
    const json_t *marker = json_object_get(value, worker->marker_key);
    const char *message = json_string_value(json_array_get(marker, 1));

    return message ? mb_fail_null(err, MB_ERR_INPUT, "%s", message) : json_incref(value);
}

static mb_waits json_t *serve(struct mb_worker *worker, const char *job, const json_t *request,
                              struct mb_error *err)
{
    const char *text = json_string_value(json_array_get(request, 1));

    if (mb_streq(job, "warn") && text) {
        mb_data_loader_warn(mb_config_loader(worker->plugins->config), text);
        return json_null();
    }
    if (job && worker->options.serve)
        return worker->options.serve(worker->options.owner, job, request, err);
    return mb_fail_null(err, MB_ERR_SYSTEM, "%s made an unknown request", worker->options.name);
}

static mb_waits json_t *converse(struct mb_worker *worker, const json_t *request,
                                 struct mb_error *err)
{
    if (mb_channel_send(&worker->channel, request, err) < 0)
        return NULL;
    for (;;) {
        json_auto_t *message = mb_channel_receive(&worker->channel, err);
        const char *job = json_string_value(json_array_get(message, 0));

        pass_on(&worker->out);
        pass_on(&worker->err);
        if (!message || worker->abortion.code)
            return NULL;
        if (mb_streq(job, "return") && json_array_size(message) == 2)
            return unless_failure(worker, json_array_get(message, 1), err);

        json_t *value = serve(worker, job, message, err);
        json_auto_t *reply = json_pack("[so]", "return", value ? value : mark_failure(worker, err));
        if (mb_channel_send(&worker->channel, reply, err) < 0)
            return NULL;
    }
}

mb_waits json_t *mb_worker_call(struct mb_worker *worker, json_t *request, struct mb_error *err)
{
    json_auto_t *owned = request;

    if (!owned)
        return mb_fail_memory_null(err);
    mb_semaphore_acquire(worker->plugins->options.scheduler, &worker->turn);
    json_t *value = converse(worker, owned, err);
    mb_semaphore_release(&worker->turn);
    if (!value && worker->abortion.code)
        *err = worker->abortion;
    return value;
}

void mb_worker_limit_time(struct mb_worker *worker, unsigned seconds)
{
    worker->channel.deadline_ms = seconds ? mb_now_ms() + seconds * 1000.0 : 0;
}

void mb_worker_abort(struct mb_worker *worker, const struct mb_error *cause)
{
    /* The channel stays open, since a coroutine may be waiting on it. */
    if (mb_worker_is_alive(worker)) {
        worker->abortion = *cause;
        (void)shutdown(worker->channel.watch.fd, SHUT_RDWR);
    }
}

bool mb_worker_is_alive(const struct mb_worker *worker)
{
    return mb_channel_is_open(&worker->channel) && !worker->abortion.code;
}

static mb_waits int set_up(struct mb_worker *worker, struct mb_error *err)
{
    const struct mb_worker_options *options = &worker->options;
    int fds[MB_WORKER_FDS];

    if (options->marker_key)
        snprintf(worker->marker_key, sizeof worker->marker_key, "%s", options->marker_key);
    else if (mb_random_token(worker->marker_key, err) < 0)
        return -1;
    if (mb_plugins_fork(worker->plugins, options->program, fds, err) < 0)
        return -1;

    int failed = mb_channel_open(&worker->channel, worker->plugins->options.scheduler,
                                 fds[MB_WORKER_CHANNEL], options->name, err);
    failed |= open_stream(worker, &worker->out, fds[MB_WORKER_STDOUT], err);
    failed |= open_stream(worker, &worker->err, fds[MB_WORKER_STDERR], err);
    if (failed)
        return -1;

    json_auto_t *reply =
        mb_worker_call(worker,
                       json_pack("[sso]", "set_up", worker->marker_key,
                                 options->dirs ? mb_json_from_strv(options->dirs) : json_array()),
                       err);
    return reply ? 0 : -1;
}

mb_waits struct mb_worker *mb_worker_start(struct mb_plugins *plugins,
                                           const struct mb_worker_options *options,
                                           struct mb_error *err)
{
    struct mb_worker *worker = malloc(sizeof *worker);

    if (!worker)
        return mb_fail_memory_null(err);
    *worker = (struct mb_worker){.plugins = plugins, .options = *options, .turn.free = 1};
    if (set_up(worker, err) < 0)
        mb_worker_free(mb_take(&worker));
    return worker;
}

void mb_worker_free(struct mb_worker *worker)
{
    if (!worker)
        return;
    mb_channel_close(&worker->channel);
    mb_watch_close(&worker->out.watch);
    mb_watch_close(&worker->err.watch);
    free(worker);
}
