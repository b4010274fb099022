#include "host/link_internal.h"

#include "base/text.h"
#include "host/peer.h"

/* Seconds for a runner to end a task that is cut short: TERM, KILL a second later, the removal. */
#define GRACE 5

/* A runner is silent on stderr, but sudo and ssh may have a little to say. */
#define MAX_STRAY_BYTES MB_MIB

void mb_link_tell_owner(struct mb_link *link)
{
    link->owner->changed(link->owner, link);
}

struct mb_link *mb_link_new(struct mb_link_owner *owner, const struct mb_job *job)
{
    mb_auto_free struct mb_link *link = calloc(1, sizeof *link);

    if (!link || !(link->bootstrap = mb_bootstrap_new()))
        return NULL;
    if (!(link->target = mb_target_copy(job->target))) {
        mb_bootstrap_free(link->bootstrap);
        return NULL;
    }
    link->in_pool.link = link->in_peer.link = link;
    link->owner = owner;
    link->preference = mb_runner_preference_for(job->target, job->preference);
    link->opened_ms = mb_now_ms();
    mb_list_init(&link->in_pool.node);
    mb_list_init(&link->tempdirs);
    uv_timer_init(owner->settings->loop, &link->heartbeat);
    uv_timer_init(owner->settings->loop, &link->deadline);
    link->heartbeat.data = link->deadline.data = link;
    link->open_timers = 2;
    return mb_take(&link);
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct mb_link *link = timer->data;

    if (--link->open_timers)
        return;
    mb_bootstrap_free(link->bootstrap);
    mb_buf_free(&link->input);
    mb_buf_free(&link->head.bytes);
    json_decref(link->ready);
    json_decref(link->chunks_held);
    mb_target_discard(link->target);
    free(link);
}

void mb_link_discard(struct mb_link *link)
{
    uv_close((uv_handle_t *)&link->heartbeat, on_timer_closed);
    uv_close((uv_handle_t *)&link->deadline, on_timer_closed);
}

static void forget_tempdir(struct mb_request *tempdir)
{
    mb_list_remove(&tempdir->held);
    tempdir->holder = NULL;
}

void mb_link_drop_tempdir(struct mb_request *tempdir)
{
    struct mb_link *link = tempdir->holder;

    forget_tempdir(tempdir);
    if (link)
        mb_link_tell_owner(link);
}

static struct mb_request *take_request(struct mb_link *link)
{
    struct mb_request *request = mb_take(&link->request);

    uv_timer_stop(&link->deadline);
    request->link = NULL;
    request->assigned = false;
    if (request->under_way)
        mb_peer_reached(link);
    return request;
}

void mb_link_close(struct mb_link *link)
{
    if (link->state == MB_LINK_CLOSED)
        return;
    link->state = MB_LINK_CLOSED;
    link->probing = false;
    if (link->request)
        mb_engine_finish(take_request(link));
    mb_list_foreach(node, &link->tempdirs)
        forget_tempdir(MB_CONTAINER(node, struct mb_request, held));
    mb_shell_close(mb_take(&link->shell));
    mb_link_tell_owner(link);
    mb_link_discard(link);
}

static void note_departure(uv_timer_t *deadline)
{
    struct mb_link *link = deadline->data;

    uv_timer_stop(&link->deadline);
    mb_shell_close(mb_take(&link->shell));
    link->state = MB_LINK_LEFT;
    mb_link_tell_owner(link);
}

void mb_link_dismiss(struct mb_link *link)
{
    const char leave[MB_FRAME_HEADER] = {MB_FRAME_LEAVE};

    link->state = MB_LINK_LEAVING;
    uv_timer_stop(&link->heartbeat);
    uv_update_time(link->owner->settings->loop);
    uv_timer_start(&link->deadline, note_departure, GRACE * 1000ULL, 0);
    mb_shell_write(link->shell, leave, sizeof leave);
}

void mb_link_abort(struct mb_link *link, const struct mb_error *cause)
{
    struct mb_request *request = link->request;

    if (link->state == MB_LINK_LEAVING) {
        note_departure(&link->deadline);
        return;
    }
    if (!request)
        mb_link_trace(link, "an idle link ended: %s", cause->message);
    else if (link->state == MB_LINK_STARTING && !request->under_way &&
             cause->code == MB_ERR_UNREACHABLE &&
             mb_peer_fall_back(link, cause, link->owner->settings->log))
        mb_link_decline(link);
    else if (request->under_way && request->job.kind != MB_JOB_GET)
        mb_request_fail(request, cause->code,
                        "%.900s; the task may have run, and its outcome is unknown",
                        cause->message);
    else
        mb_request_fail(request, cause->code, "%s", cause->message);
    mb_link_close(link);
}

void mb_link_fail(struct mb_link *link, enum mb_code code, const char *format, ...)
{
    mb_auto_buf struct mb_buf message = {0};
    struct mb_error cause;
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    mb_fail(&cause, code, "%s", mb_buf_str(&message));
    mb_link_abort(link, &cause);
}

void mb_link_finish(struct mb_link *link)
{
    struct mb_request *request = take_request(link);

    if (request->job.kind == MB_JOB_MKTEMP && !request->made_dir)
        forget_tempdir(request);
    if (request->report)
        mb_link_note_alive(link);
    mb_engine_finish(request);
    mb_link_tell_owner(link);
}

void mb_link_decline(struct mb_link *link)
{
    struct mb_request *request = take_request(link);

    forget_tempdir(request);
    mb_engine_retry(request);
    mb_link_tell_owner(link);
}

void mb_link_send(struct mb_link *link, const struct mb_buf *frames)
{
    if (link->state == MB_LINK_CLOSED)
        return;
    if (frames->failed) {
        mb_link_fail(link, MB_ERR_MEMORY, "out of memory");
        return;
    }
    mb_shell_write(link->shell, frames->data, frames->len);
}

static void on_deadline(uv_timer_t *timer)
{
    struct mb_link *link = timer->data;

    mb_request_time_out(link->request);
    if (link->request->job.kind == MB_JOB_RAW)
        mb_raw_cut_short(link);
    else
        mb_link_close(link);
}

void mb_link_set_deadline(struct mb_link *link, uint64_t seconds)
{
    bool has_runner = link->state == MB_LINK_READY;

    uv_update_time(link->owner->settings->loop);
    uv_timer_start(&link->deadline, on_deadline, (seconds + (has_runner ? GRACE : 0)) * 1000, 0);
}

void mb_link_cancel(struct mb_link *link)
{
    mb_request_fail(link->request, MB_ERR_HOST, "the task was cancelled%s",
                    link->request->under_way ? ", and its outcome is unknown"
                                             : " before it started");
    if (link->request->assigned)
        mb_link_finish(link);
    else if (link->state == MB_LINK_READY)
        mb_request_cut_short(link);
    else if (link->request->job.kind == MB_JOB_RAW)
        mb_raw_cut_short(link);
    else
        mb_link_close(link);
}

static void on_started(void *owner)
{
    struct mb_link *link = owner;
    const struct mb_job *job = &link->request->job;

    mb_link_start_heartbeat(link);
    if (job->events && job->events->starting)
        job->events->starting(job->owner);
}

static void on_line(void *owner, const char *word, const char *rest)
{
    struct mb_error err;

    if (mb_bootstrap_line(owner, word, rest, &err) < 0)
        mb_link_abort(owner, &err);
}

static int on_frame(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err)
{
    if (frame->type == MB_FRAME_LEAVE)
        return mb_fail(err, MB_ERR_HOST,
                       "the runner left because it heard nothing from modball for %u s, as when "
                       "modball is suspended (the heartbeat setting decides)",
                       mb_target_heartbeat(link->target));
    if (frame->type == MB_FRAME_READY && link->state == MB_LINK_GREETING) {
        if (mb_bootstrap_ready(link, frame, err) < 0)
            return -1;
        link->state = MB_LINK_READY;
        mb_request_send(link);
        return 0;
    }
    if (link->state == MB_LINK_READY && frame->type == MB_FRAME_PULSE) {
        mb_link_on_pulse(link, frame);
        return 0;
    }
    if (link->state == MB_LINK_READY && link->request && !link->request->assigned)
        return mb_reply_frame(link, frame, err);
    return mb_fail(err, MB_ERR_HOST, "the runner sent a frame of type 0x%02x out of turn",
                   (unsigned)frame->type);
}

static int read_frames(struct mb_link *link, struct mb_error *err)
{
    struct mb_frame frame;
    size_t at = 0;

    while (link->state != MB_LINK_CLOSED) {
        ssize_t size = mb_frame_parse(link->input.data + at, link->input.len - at, &frame, err);
        /* No frame starts with a newline, and all that the shell says does. */
        if (size < 0 && link->input.data[at] == '\n') {
            const char *said = mb_shell_noise(link->shell);
            return mb_fail(err, MB_ERR_HOST, "the runner crashed%s%s", *said ? ": " : "", said);
        }
        if (size < 0)
            return mb_fail(err, MB_ERR_HOST, "the runner's output is damaged: %s", err->message);
        if (size == 0)
            break;
        if (on_frame(link, &frame, err) < 0)
            return -1;
        at += (size_t)size;
    }
    mb_buf_drop_front(&link->input, at);
    if (link->input.len == 0 && !link->request)
        mb_buf_free(&link->input);
    return 0;
}

static void on_data(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_link *link = owner;
    struct mb_error err;

    if (link->state == MB_LINK_LEAVING)
        return;
    if (is_stderr) {
        if ((link->stray_bytes += len) > MAX_STRAY_BYTES)
            mb_link_fail(link, MB_ERR_HOST, "the host printed over %s outside any task: %s",
                         mb_size_text(MAX_STRAY_BYTES), mb_shell_noise(link->shell));
        return;
    }
    if (link->state == MB_LINK_READY)
        link->silent_beats = 0;
    mb_buf_add(&link->input, data, len);
    if (mb_buf_check(&link->input, &err) < 0 || read_frames(link, &err) < 0)
        mb_link_abort(link, &err);
}

static void on_drained(void *owner)
{
    struct mb_link *link = owner;

    if (link->state == MB_LINK_STARTING)
        mb_bootstrap_drained(link);
    else if (link->state == MB_LINK_READY && link->request)
        mb_request_drained(link);
}

static void on_ended(void *owner, int status, const struct mb_error *failure)
{
    struct mb_link *link = owner;
    const char *said = mb_shell_noise(link->shell);

    if (failure)
        mb_link_abort(link, failure);
    else
        mb_link_fail(link, MB_ERR_HOST, "%s (exit status %d)%s%s",
                     link->state == MB_LINK_READY
                         ? "the runner ended"
                         : "the host's shell ended before a runner started",
                     status, *said ? ": " : "", said);
}

const struct mb_shell_events mb_link_events = {
    .started = on_started,
    .line = on_line,
    .data = on_data,
    .drained = on_drained,
    .ended = on_ended,
};

int mb_link_open_shell(struct mb_link *link, const struct mb_shell_events *events,
                       const char *script, struct mb_error *err)
{
    struct mb_shell_setup setup = {
        .loop = link->owner->settings->loop,
        .log = link->owner->settings->log,
        .connection = mb_peer_connection(link->in_peer.peer, err),
        .target = link->target,
        .events = events,
        .owner = link,
        .raw = link->request->job.kind == MB_JOB_RAW,
        .keep_alive = link->request->job.kind == MB_JOB_RAW ? mb_target_heartbeat(link->target) : 0,
    };

    if (!setup.connection)
        return -1;
    uv_timer_stop(&link->heartbeat);
    mb_shell_close(link->shell);
    link->shell = mb_shell_open(&setup, script, err);
    return link->shell ? 0 : -1;
}

void mb_link_start(struct mb_link *link, struct mb_request *request)
{
    struct mb_error err;

    link->request = request;
    link->stray_bytes = 0;
    request->link = link;
    if (request->job.kind == MB_JOB_MKTEMP) {
        request->holder = link;
        mb_list_append(&link->tempdirs, &request->held);
    }
    mb_link_tell_owner(link);
    if (link->state == MB_LINK_READY)
        mb_request_send(link);
    else if ((request->job.kind == MB_JOB_RAW ? mb_raw_start : mb_bootstrap_start)(link, &err) < 0)
        mb_link_abort(link, &err);
}
