/* What a runner says about a request. None of it is trusted. */
#include "host/link_internal.h"

#include "base/text.h"
#include "host/peer.h"

static void fail_too_much_output(struct mb_request *request)
{
    mb_request_fail(request, MB_ERR_LIMIT,
                    "the task was stopped for printing more than %s (%zu on stdout and %zu "
                    "on stderr so far); raise --max-output to allow it",
                    mb_size_text(request->job.max_output), request->printed[0],
                    request->printed[1]);
    mb_buf_free(&request->outcome.out);
    mb_buf_free(&request->outcome.err);
}

bool mb_reply_collect(struct mb_request *request, bool is_stderr, const char *data, size_t len)
{
    request->printed[is_stderr] += len;
    if (request->printed[0] + request->printed[1] > request->job.max_output) {
        fail_too_much_output(request);
        return false;
    }
    mb_buf_add(is_stderr ? &request->outcome.err : &request->outcome.out, data, len);
    return true;
}

static void on_output(struct mb_link *link, const struct mb_frame *frame)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;
    bool is_stderr = frame->type == MB_FRAME_STDERR;
    struct mb_error err;

    if (request->cut)
        return;
    if (job->live && (frame->type != MB_FRAME_STDOUT || job->kind == MB_JOB_SHELL))
        job->events->output(job->owner, is_stderr, frame->body, frame->len);
    if (frame->type == MB_FRAME_LIVE || link->request != request)
        return;
    if (job->kind != MB_JOB_GET || is_stderr) {
        if (!mb_reply_collect(request, is_stderr, frame->body, frame->len))
            mb_request_cut_short(link);
    } else if (job->events->download(job->owner, frame->body, frame->len, &err) < 0) {
        mb_request_fail(request, err.code, "%s", err.message);
        mb_request_cut_short(link);
    }
}

static const char *text_in(const json_t *object, const char *key)
{
    const char *text = mb_json_get_string(object, key);

    return text ? text : "?";
}

static size_t count_in(const json_t *report, const char *key)
{
    return (size_t)json_integer_value(json_object_get(report, key));
}

static void note_root_error(struct mb_request *request, const char *deed, const json_t *error)
{
    mb_auto_buf struct mb_buf others = {0};

    for (size_t i = 0; i < request->full_roots.count; i++)
        mb_buf_printf(&others, "%s%.100s", i ? ", " : " (nor could it use ",
                      request->full_roots.items[i]);
    mb_request_fail(request, MB_ERR_HOST,
                    "cannot %s %.400s on the host: %.200s%s%s; free some space or name another "
                    "directory with --remote-tmp",
                    deed, text_in(error, "path"), text_in(error, "reason"), mb_buf_str(&others),
                    others.len ? ")" : "");
}

static void note_runner_error(struct mb_link *link, const json_t *error)
{
    static const char *const steps[][2] = {
        {"put", "write"},
        {"exec", "run"},
        {"get", "read"},
        {"job", "use the job file"},
    };
    const char *step = text_in(error, "step"), *path = text_in(error, "path");

    if (link->request->dir && (mb_streq(step, "mkdir") || mb_streq(step, "put"))) {
        note_root_error(link->request, *step == 'p' ? "write" : "create the task directory", error);
        return;
    }
    for (size_t i = 0; i < MB_COUNT(steps); i++) {
        if (mb_streq(step, steps[i][0])) {
            mb_request_fail(link->request, MB_ERR_HOST, "cannot %s %.400s on the host: %.200s",
                            steps[i][1], path, text_in(error, "reason"));
            return;
        }
    }
    /* What the task did stands, even though its directory could not be removed. */
    if (link->request->job.kind != MB_JOB_CLEAN && link->request->job.kind != MB_JOB_STATUS &&
        mb_streq(step, "remove"))
        mb_log(link->owner->settings->log, MB_LOG_WARNING, link->target->endpoint.name,
               "cannot remove %.400s: %.200s", path, text_in(error, "reason"));
    else
        mb_request_fail(link->request, MB_ERR_HOST, "cannot %.20s %.400s on the host: %.200s", step,
                        path, text_in(error, "reason"));
}

static void note_cut(struct mb_request *request, const char *cut)
{
    if (mb_streq(cut, "timeout")) {
        mb_request_time_out(request);
    } else if (mb_streq(cut, "output")) {
        request->printed[0] = count_in(request->report, "stdout");
        request->printed[1] = count_in(request->report, "stderr");
        fail_too_much_output(request);
    } else {
        mb_request_fail(request, MB_ERR_HOST, "the task was cancelled, and its outcome is unknown");
    }
}

static void trace_end(const struct mb_link *link)
{
    const struct mb_request *request = link->request;

    mb_link_trace(link, "EXIT %d (%zu bytes of output; PUT %.1f ms, EXEC %.1f ms, in all %.1f ms)",
                  request->outcome.rc, request->printed[0] + request->printed[1],
                  mb_json_to_double(json_object_get(request->report, "put_ms")),
                  mb_json_to_double(json_object_get(request->report, "exec_ms")),
                  mb_now_ms() - request->started_ms);
    if (!request->job.id[0])
        mb_link_trace(link, "%s %s", request->outcome.kept ? "KEEP" : "REMOVE", request->dir);
}

/* The runner has run nothing, since a new login would differ from its own. */
static void on_stale(struct mb_link *link, const char *path)
{
    mb_link_trace(link, "STALE %.200s has changed", path);
    mb_peer_went_stale(link);
    mb_link_decline(link);
}

/* The runner has run nothing, since its temp root failed, and names another. Returns 1 if the
 * request has been sent again. */
static int try_other_root(struct mb_link *link, struct mb_error *err)
{
    struct mb_request *request = link->request;
    struct mb_strv *full = &request->full_roots;
    mb_auto_free char *failed = mb_dirname(request->dir);

    if (mb_bootstrap_take_roots(link, request->report, err) < 0)
        return -1;
    const char *next = request->job.needs_exec ? link->exec_root : link->root;
    if (!failed || !next || request->outcome.error || full->count >= MB_MAX_ROOTS ||
        mb_strv_has(full, next))
        return 0;
    mb_link_trace(link, "cannot use %s (%.200s); trying %s", failed,
                  text_in(json_object_get(request->report, "error"), "reason"), next);
    mb_strv_adopt(full, mb_take(&failed));
    if (full->failed)
        return mb_fail_memory(err);
    uv_timer_stop(&link->deadline);
    mb_request_rewind(request);
    mb_request_send(link);
    return 1;
}

static void note_tempdir(struct mb_link *link, const json_t *error)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;

    if (job->kind == MB_JOB_MKTEMP) {
        request->made_dir = !error && !json_object_get(request->report, "stale") &&
                            !json_object_get(request->report, "cut");
    } else if (job->kind == MB_JOB_RMTEMP) {
        mb_link_trace(link, "REMOVE %s", job->tempdir->dir);
        mb_link_drop_tempdir(job->tempdir);
    }
}

static void take_report(struct mb_link *link)
{
    struct mb_request *request = link->request;
    const json_t *report = request->report, *error = json_object_get(report, "error");
    const char *cut = mb_json_get_string(report, "cut");
    int signal = (int)(count_in(report, "signal") & 0xff);
    bool ran = signal || json_object_get(report, "rc");

    request->outcome.rc = signal ? -signal : (int)(count_in(report, "rc") & 0xff);
    if (error)
        note_runner_error(link, error);
    if (cut)
        note_cut(request, cut);
    if (!request->under_way || json_object_get(report, "stale"))
        mb_request_fail(request, MB_ERR_HOST, "the runner ended a task that had not started");
    else if (request->job.keep && (ran || (!error && !request->job.compare)))
        request->outcome.kept = request->payload;
    if (request->job.compare && !ran)
        mb_link_trace(link, "REMOVE %s, whose payload has not run", request->dir);
    else if (request->job.kind == MB_JOB_RUN)
        trace_end(link);
    note_tempdir(link, error);
    mb_link_finish(link);
}

static int on_done(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err)
{
    struct mb_request *request = link->request;
    const json_t *report = request->report = mb_frame_object(frame, err);

    if (!report)
        return -1;
    const char *stale = mb_json_get_string(report, "stale");
    if (stale && request->wants_fresh && !request->outcome.error) {
        on_stale(link, stale);
        return 0;
    }
    int resent =
        request->dir && request->job.kind != MB_JOB_RMTEMP && json_object_get(report, "root")
            ? try_other_root(link, err)
            : 0;
    if (resent == 0)
        take_report(link);
    return resent < 0 ? -1 : 0;
}

int mb_reply_frame(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err)
{
    if (frame->type == MB_FRAME_DONE)
        return on_done(link, frame, err);
    if (frame->type != MB_FRAME_STDOUT && frame->type != MB_FRAME_STDERR &&
        (frame->type != MB_FRAME_LIVE || !link->request->job.live))
        return mb_fail(err, MB_ERR_HOST, "the runner's output is damaged: a frame of type 0x%02x",
                       (unsigned)frame->type);
    on_output(link, frame);
    return 0;
}
