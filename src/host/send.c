/* What the controller says to a runner about a request. */
#include "host/link_internal.h"

#include "base/limits.h"
#include "base/text.h"
#include "host/peer.h"

/* What a runner may be asked to hold before it is told to forget. */
#define MAX_BYTES_HELD (32 * MB_MIB)

#define PAYLOAD_MODE 0700
#define MAX_RETRIES 3

static int fail_no_root(const struct mb_link *link, struct mb_error *err)
{
    mb_auto_buf struct mb_buf reasons = {0};
    const json_t *refused = json_object_get(link->ready, "refused");

    for (size_t i = 0; i < json_array_size(refused); i++) {
        mb_buf_add_str(&reasons, i ? "; " : "");
        mb_json_add_str(&reasons, json_array_get(refused, i));
    }
    return mb_fail(err, MB_ERR_HOST, "%s (%s); name one with --remote-tmp",
                   link->root ? "a binary module cannot run from a temp directory mounted noexec"
                              : "no usable temp directory",
                   reasons.len  ? reasons.data
                   : link->root ? link->root
                                : "none is set");
}

static int choose_paths(struct mb_link *link, struct mb_error *err)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;
    const char *root = job->needs_exec ? link->exec_root : link->root;
    char token[MB_TOKEN_SIZE];

    if (!root)
        return fail_no_root(link, err);
    if (mb_random_token(token, err) < 0)
        return -1;
    request->dir = mb_format("%s/modball-%s-%s-%s", mb_streq(root, "/") ? "" : root,
                             job->keep ? "kept" : "task", link->tag, token);
    if (request->dir && job->kind == MB_JOB_RUN)
        request->payload = mb_format("%s/" MB_PAYLOAD_NAME, request->dir, job->name);
    return (job->kind == MB_JOB_RUN ? request->payload : request->dir) ? 0 : mb_fail_memory(err);
}

/* Adds the chunk itself unless the runner holds it, and its name to `digests`. True if added. */
static bool use_chunk(struct mb_link *link, const struct mb_chunk *chunk, struct mb_buf *frames,
                      struct mb_buf *digests)
{
    const size_t room = MB_FRAME_MAX_BODY - MB_DIGEST_SIZE;
    mb_auto_buf struct mb_buf body = {0};

    mb_buf_add(digests, chunk->digest, MB_DIGEST_SIZE);
    mb_add_hex(&body, chunk->digest, MB_DIGEST_SIZE);
    if (json_object_get(link->chunks_held, mb_buf_str(&body)))
        return false;
    frames->failed |= mb_json_set(link->chunks_held, mb_buf_str(&body), json_true()) < 0;
    link->bytes_held += chunk->bytes.len;
    for (size_t at = 0; at < chunk->bytes.len; at += room) {
        size_t left = chunk->bytes.len - at;
        mb_buf_truncate(&body, 0);
        mb_buf_add(&body, chunk->digest, MB_DIGEST_SIZE);
        mb_buf_add(&body, chunk->bytes.data + at, left < room ? left : room);
        mb_frame_add(frames, MB_FRAME_CHUNK, body.data, body.len);
    }
    frames->failed |= body.failed;
    return true;
}

static void use_code(struct mb_link *link, const struct mb_bundle *bundle, struct mb_buf *frames)
{
    static const unsigned char own_image[MB_DIGEST_SIZE];
    mb_auto_buf struct mb_buf digests = {0};
    /* With the remote cache a host keeps its own. */
    bool wants_bytecode = link->runner.inflates && !link->owner->settings->remote_cache;

    if (link->stub)
        mb_buf_add(&digests, own_image, sizeof own_image);
    else
        use_chunk(link, &link->head, frames, &digests);
    for (size_t i = 0; i < bundle->chunk_count; i++)
        if (use_chunk(link, bundle->chunks[i], frames, &digests) && wants_bytecode)
            mb_compiler_add_frames(link->compiler, bundle, i, frames);
    mb_frame_add(frames, MB_FRAME_USE, digests.data, digests.len);
    frames->failed |= digests.failed;
}

static void add_payload(struct mb_link *link, const struct mb_bundle *bundle,
                        const struct mb_payload *payload, struct mb_buf *frames)
{
    mb_auto_buf struct mb_buf digest = {0};

    use_code(link, bundle, frames);
    mb_frame_add(frames, MB_FRAME_DATA, payload->args.data, payload->args.len);
    use_chunk(link, payload->directory, frames, &digest);
    mb_frame_add(frames, MB_FRAME_USE, digest.data, digest.len);
    mb_frame_add(frames, MB_FRAME_DATA, payload->end.data, payload->end.len);
    frames->failed |= digest.failed;
}

/* A link that a task has made its home stays so. And a host that calls every login stale gains
 * nothing by it. */
static bool wants_fresh_session(const struct mb_link *link)
{
    const struct mb_request *request = link->request;
    enum mb_job_kind kind = request->job.kind;

    return kind != MB_JOB_STATUS && kind != MB_JOB_CLEAN && mb_request_home(request) != link &&
           link->proven_ms && request->retries < MAX_RETRIES && mb_peer_renews(link->in_peer.peer);
}

static json_t *command_of(const struct mb_job *job)
{
    mb_auto_buf struct mb_buf line = {0};

    if (!job->shell)
        return mb_json_string(job->command);
    mb_target_add_command(&line, job->shell, job->command);
    return line.failed ? NULL : mb_json_string(line.data);
}

static int add_operands(const struct mb_request *request, json_t *body)
{
    const struct mb_job *job = &request->job;

    switch (job->kind) {
    case MB_JOB_RUN:
        return mb_json_set(body, "dir", mb_json_string(request->dir)) |
               mb_json_set(body, "payload", mb_json_string(mb_basename(request->payload))) |
               (job->compare ? mb_json_set(body, "compare", json_incref(job->compare)) : 0);
    case MB_JOB_ADD:
        return json_object_update(body, job->model);
    case MB_JOB_GET:
        return mb_json_set(body, "path", mb_json_string(job->path));
    case MB_JOB_PUT:
        return mb_json_set(body, "path", mb_json_string(job->path)) |
               mb_json_set(body, "mode", json_integer(job->uploads->mode));
    case MB_JOB_SHELL:
        return mb_json_set(body, "command", command_of(job));
    case MB_JOB_CLEAN:
        return job->path ? mb_json_set(body, "dir", mb_json_string(job->path)) : 0;
    case MB_JOB_MKTEMP:
        return mb_json_set(body, "dir", mb_json_string(request->dir));
    case MB_JOB_RMTEMP:
        return mb_json_set(body, "dir", mb_json_string(job->tempdir->dir));
    default:
        return 0;
    }
}

static int add_request(const struct mb_link *link, struct mb_buf *frames, struct mb_error *err)
{
    static const char *const operations[] = {
        [MB_JOB_RUN] = "run",       [MB_JOB_GET] = "get",       [MB_JOB_STATUS] = "job",
        [MB_JOB_CLEAN] = "clean",   [MB_JOB_PUT] = "put",       [MB_JOB_SHELL] = "shell",
        [MB_JOB_MKTEMP] = "mktemp", [MB_JOB_RMTEMP] = "rmtemp", [MB_JOB_ADD] = "add",
    };
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;

    request->wants_fresh = wants_fresh_session(link);
    json_auto_t *body = json_pack(
        "{s:s, s:O*, s:I, s:I, s:b, s:b, s:b, s:b, s:b, s:s*}", "op", operations[job->kind], "env",
        job->environment, "timeout", (json_int_t)job->timeout, "max_output",
        (json_int_t)job->max_output, "keep", job->keep, "tentative", job->tentative, "live",
        job->live && job->kind == MB_JOB_RUN, "remove", job->collect, "fresh", request->wants_fresh,
        "job", job->id[0] ? job->id : NULL);
    return mb_frame_add_json(frames, MB_FRAME_REQUEST,
                             add_operands(request, body) < 0 ? NULL : body, err);
}

static void forget_if_full(struct mb_link *link, struct mb_buf *frames)
{
    if (link->bytes_held <= MAX_BYTES_HELD)
        return;
    mb_frame_add(frames, MB_FRAME_FORGET, NULL, 0);
    json_object_clear(link->chunks_held);
    link->bytes_held = 0;
}

/* All that can be refused comes first: once chunks are counted as held, the frames must be sent. */
static int add_run(struct mb_link *link, struct mb_bundle *bundle, const struct mb_buf *args,
                   struct mb_payload *payload, struct mb_buf *frames, struct mb_error *err)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;
    size_t head_size = link->stub ? link->stub->image.len : link->head.bytes.len;

    if (mb_payload_make(payload, bundle, head_size, job->secret_args ? NULL : args, err) < 0 ||
        add_request(link, frames, err) < 0 ||
        mb_upload_add_file(frames, mb_basename(request->payload), PAYLOAD_MODE, err) < 0)
        return -1;

    request->is_native = bundle->style == MB_STYLE_NATIVE;
    forget_if_full(link, frames);
    add_payload(link, bundle, payload, frames);
    if (job->secret_args)
        mb_frame_add(frames, MB_FRAME_ARGS, args->data, args->len);
    mb_link_trace(link, "TMPDIR %s", request->dir);
    mb_link_trace(link, "PUT %s (%zu bytes; %zu sent)", request->payload, payload->size,
                  frames->len);
    return 0;
}

static void go(struct mb_link *link, struct mb_buf *frames)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;

    mb_frame_add(frames, MB_FRAME_GO, NULL, 0);
    request->sending = false;
    request->under_way = true;
    if (job->compare)
        mb_link_trace(link, "COMPARE %zu file(s); if the first is the same, EXEC %s",
                      json_array_size(job->compare), request->payload);
    else if (job->kind == MB_JOB_ADD)
        mb_link_trace(link, "ADD %zu file(s)", job->upload_count);
    else if (job->kind == MB_JOB_RUN)
        mb_link_trace(link, "EXEC %s", request->payload);
    else if (job->kind == MB_JOB_GET)
        mb_link_trace(link, "FETCH %s", job->secret_args ? "a file" : job->path);
    else if (job->kind == MB_JOB_SHELL)
        mb_link_trace(link, "EXEC a shell command (%zu bytes)", strlen(job->command));
    else if (job->kind == MB_JOB_MKTEMP)
        mb_link_trace(link, "TMPDIR %s", request->dir);
}

/* Sends `frames` with as much of the uploads as the link has room for, and go after the last. */
static void send_more(struct mb_link *link, struct mb_buf *frames)
{
    struct mb_request *request = link->request;
    struct mb_error err;
    bool opening = !request->sending;
    int status = 0;

    request->sending = true;
    while (status == 0 && request->upload_index < request->job.upload_count &&
           mb_shell_backlog(link->shell) + frames->len < 4 * MB_PIECE)
        status = mb_upload_add_piece(link, frames, &err);
    if (status < 0)
        mb_request_fail(request, err.code, "%s", err.message);
    else if (request->upload_index == request->job.upload_count)
        go(link, frames);
    /* A put that cannot read its source must not empty the file that it was to replace. */
    if (status < 0 && opening && request->job.kind == MB_JOB_PUT) {
        mb_link_finish(link);
        return;
    }
    mb_link_send(link, frames);
    if (status < 0 && link->request)
        mb_request_cut_short(link);
}

void mb_request_drained(struct mb_link *link)
{
    mb_auto_buf struct mb_buf frames = {0};

    if (link->request->sending) {
        /* On a slow link pulses wait behind the data, but data that leaves shows life. */
        link->silent_beats = 0;
        send_more(link, &frames);
    }
}

static void refuse(struct mb_link *link, const struct mb_error *cause)
{
    mb_request_fail(link->request, cause->code, "%s", cause->message);
    mb_link_finish(link);
}

static void begin_sending(struct mb_link *link, struct mb_buf *frames)
{
    const struct mb_job *job = &link->request->job;

    /* The limit of an async job is for its supervisor to keep. */
    if (job->timeout && !(job->kind == MB_JOB_RUN && job->id[0]))
        mb_link_set_deadline(link, job->timeout);
    send_more(link, frames);
}

static int add_input(const struct mb_job *job, struct mb_buf *frames, struct mb_error *err)
{
    if (job->kind != MB_JOB_SHELL || !job->input || !job->input->len)
        return 0;
    if (job->input->len > MB_MAX_ARGS)
        return mb_fail(err, MB_ERR_LIMIT, "a command's input may have at most %s",
                       mb_size_text(MB_MAX_ARGS));
    mb_frame_add(frames, MB_FRAME_ARGS, job->input->data, job->input->len);
    return 0;
}

void mb_request_send(struct mb_link *link)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;
    struct mb_buf frames = {0};
    struct mb_error err;

    request->started_ms = mb_now_ms();
    request->outcome.runner = link->stub ? "stub" : "python";
    request->root = link->root ? strdup(link->root) : NULL;
    if ((job->kind == MB_JOB_RUN || job->kind == MB_JOB_MKTEMP) && choose_paths(link, &err) < 0) {
        mb_link_abort(link, &err); /* the next link looks for a temp root anew */
    } else if (job->kind == MB_JOB_RUN) {
        request->assigned = true;
        job->events->assigned(job->owner, &link->runner, request->dir);
    } else if (add_request(link, &frames, &err) < 0 || add_input(job, &frames, &err) < 0) {
        refuse(link, &err);
    } else {
        begin_sending(link, &frames);
    }
    mb_buf_wipe(&frames);
}

void mb_request_supply(struct mb_request *request, struct mb_bundle *bundle,
                       const struct mb_buf *args)
{
    struct mb_link *link = request->link;
    struct mb_payload payload = {0};
    struct mb_buf frames = {0};
    struct mb_error err;

    if (!request->assigned)
        return;
    request->assigned = false;
    if (add_run(link, bundle, args, &payload, &frames, &err) < 0)
        refuse(link, &err);
    else
        begin_sending(link, &frames);
    mb_payload_free(&payload);
    mb_buf_wipe(&frames);
}

void mb_request_withdraw(struct mb_request *request, const struct mb_error *cause)
{
    if (request->assigned)
        refuse(request->link, cause);
}

void mb_request_cut_short(struct mb_link *link)
{
    mb_auto_buf struct mb_buf frames = {0};

    if (link->request->cut)
        return;
    link->request->cut = true;
    link->request->sending = false;
    mb_link_set_deadline(link, 0);
    mb_frame_add(&frames, MB_FRAME_CANCEL, NULL, 0);
    mb_link_send(link, &frames);
}
