/* What a runner says about a request. None of it is trusted. */
#include "host/link.h"

static void fail_too_much_output(struct mb_request *request)
{
    mb_request_fail(request, MB_ERR_LIMIT,
                    "the task was stopped for printing more than %zu bytes (%zu on stdout and %zu "
                    "on stderr so far); raise --max-output to allow it",
                    request->job.max_output, request->printed[0], request->printed[1]);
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
    if (job->live && frame->type != MB_FRAME_STDOUT)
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

static void note_runner_error(struct mb_link *link, const json_t *error)
{
    static const char *const steps[][3] = {
        {"mkdir", "create the task directory",
         "; free some space or name another with --remote-tmp"},
        {"put", "write", "; free some space or name another directory with --remote-tmp"},
        {"exec", "run", ""},
        {"get", "read", ""},
        {"job", "use the job file", ""},
    };
    const char *step = text_in(error, "step"), *path = text_in(error, "path");

    for (size_t i = 0; i < MB_COUNT(steps); i++) {
        if (mb_streq(step, steps[i][0])) {
            mb_request_fail(link->request, MB_ERR_HOST, "cannot %s %.400s on the host: %.200s%s",
                            steps[i][1], path, text_in(error, "reason"), steps[i][2]);
            return;
        }
    }
    /* What the task did stands, even though its directory could not be removed. */
    if (link->request->job.kind == MB_JOB_RUN && mb_streq(step, "remove"))
        mb_log(link->engine->settings.log, MB_LOG_WARNING, link->target->endpoint.name,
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

static int on_done(struct mb_link *link, const struct mb_frame *frame, struct mb_error *err)
{
    struct mb_request *request = link->request;
    const json_t *report = request->report = mb_frame_object(frame, err);

    if (!report)
        return -1;
    const json_t *error = json_object_get(report, "error");
    const char *cut = mb_json_get_string(report, "cut");
    int signal = (int)(count_in(report, "signal") & 0xff);
    bool ran = signal || json_object_get(report, "rc");

    request->outcome.rc = signal ? -signal : (int)(count_in(report, "rc") & 0xff);
    if (error)
        note_runner_error(link, error);
    if (cut)
        note_cut(request, cut);
    if (!request->under_way)
        mb_request_fail(request, MB_ERR_HOST, "the runner ended a task that had not started");
    if (request->job.keep && request->under_way && (ran || !error))
        request->outcome.kept = request->payload;
    if (request->job.kind == MB_JOB_RUN)
        trace_end(link);
    mb_link_finish(link);
    return 0;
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
