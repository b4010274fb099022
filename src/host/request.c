#include "host/link.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* What a runner may be asked to hold before it is told to forget. */
#define MAX_BYTES_HELD (32 * MB_MIB)

#define PAYLOAD_MODE 0700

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
    if (request->dir)
        request->payload = mb_format("%s/%.100s.modball", request->dir, job->name);
    return request->payload ? 0 : mb_fail_memory(err);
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
    bool wants_bytecode = link->runner.inflates && !link->engine->settings.remote_cache;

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

static int add_file(struct mb_buf *frames, const char *name, unsigned mode, struct mb_error *err)
{
    json_auto_t *file = json_pack("{s:o, s:i}", "name", mb_json_string(name), "mode", (int)mode);

    return mb_frame_add_json(frames, MB_FRAME_FILE, file, err);
}

static int add_request(const struct mb_request *request, struct mb_buf *frames,
                       struct mb_error *err)
{
    static const char *const operations[] = {[MB_JOB_RUN] = "run",
                                             [MB_JOB_GET] = "get",
                                             [MB_JOB_STATUS] = "job",
                                             [MB_JOB_CLEAN] = "clean"};
    const struct mb_job *job = &request->job;
    json_auto_t *body =
        json_pack("{s:s, s:O*, s:I, s:I, s:b, s:b, s:b, s:s*}", "op", operations[job->kind], "env",
                  job->environment, "timeout", (json_int_t)job->timeout, "max_output",
                  (json_int_t)job->max_output, "keep", job->keep, "live", job->live, "remove",
                  job->collect, "job", job->id[0] ? job->id : NULL);
    int failed = 0;

    if (job->kind == MB_JOB_RUN) {
        failed |= mb_json_set(body, "dir", mb_json_string(request->dir));
        failed |= mb_json_set(body, "payload", mb_json_string(mb_basename(request->payload)));
    } else if (job->kind == MB_JOB_GET) {
        failed |= mb_json_set(body, "path", mb_json_string(job->path));
    }
    return mb_frame_add_json(frames, MB_FRAME_REQUEST, failed ? NULL : body, err);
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
        add_request(request, frames, err) < 0 ||
        add_file(frames, mb_basename(request->payload), PAYLOAD_MODE, err) < 0)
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
    if (job->kind == MB_JOB_RUN)
        mb_link_trace(link, "EXEC %s", request->payload);
    else if (job->kind == MB_JOB_GET)
        mb_link_trace(link, "FETCH %s", job->secret_args ? "a file" : job->path);
}

static int begin_upload(struct mb_request *request, const struct mb_upload *upload,
                        struct mb_buf *frames, struct mb_error *err)
{
    if (upload->is_archive && request->is_native) {
        request->upload_entries = mb_archive_open_content(
            upload->path ? upload->path : upload->name, upload->content, err);
        if (!request->upload_entries)
            return -1;
    } else if (upload->path &&
               (request->upload_fd = open(upload->path, O_RDONLY | O_CLOEXEC)) < 0) {
        return mb_fail_errno(err, "cannot open %s", upload->path);
    }
    return add_file(frames, upload->name, upload->mode, err);
}

/* Adds the next piece of the current upload, or moves on to the next upload. */
static int add_upload_piece(struct mb_link *link, struct mb_buf *frames, struct mb_error *err)
{
    struct mb_request *request = link->request;
    const struct mb_upload *upload = &request->job.uploads[request->upload_index];
    mb_auto_buf struct mb_buf entries = {0};
    char piece[MB_PIECE];
    const char *data = piece;
    ssize_t len;

    if (request->uploaded == 0 && begin_upload(request, upload, frames, err) < 0)
        return -1;
    if (request->upload_entries) {
        if (mb_archive_stream(request->upload_entries, &entries, err) < 0)
            return -1;
        data = entries.data;
        len = (ssize_t)entries.len;
    } else if (upload->path) {
        while ((len = read(request->upload_fd, piece, sizeof piece)) < 0)
            if (errno != EINTR)
                return mb_fail_errno(err, "cannot read %s", upload->path);
    } else {
        size_t left = upload->content->len - request->uploaded;
        data = mb_buf_str(upload->content) + request->uploaded;
        len = (ssize_t)(left < MB_PIECE ? left : MB_PIECE);
    }
    if (len > 0) {
        mb_frame_add(frames, MB_FRAME_DATA, data, (size_t)len);
        request->uploaded += (size_t)len;
        return mb_buf_check(frames, err);
    }
    mb_link_trace(link, "PUT %s/%s (%" PRIu64 " bytes)", request->dir, upload->name,
                  request->uploaded);
    mb_close(&request->upload_fd);
    mb_archive_close(&request->upload_entries);
    request->upload_index++;
    request->uploaded = 0;
    return 0;
}

/* Sends `frames` with as much of the uploads as the link has room for, and go after the last. */
static void send_more(struct mb_link *link, struct mb_buf *frames)
{
    struct mb_request *request = link->request;
    struct mb_error err;
    int status = 0;

    while (status == 0 && request->upload_index < request->job.upload_count &&
           mb_shell_backlog(link->shell) + frames->len < 4 * MB_PIECE)
        status = add_upload_piece(link, frames, &err);
    if (status < 0)
        mb_request_fail(request, err.code, "%s", err.message);
    else if (request->upload_index == request->job.upload_count)
        go(link, frames);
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
    link->request->sending = true;
    send_more(link, frames);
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
    if ((job->kind == MB_JOB_RUN ? choose_paths(link, &err) : add_request(request, &frames, &err)) <
        0) {
        refuse(link, &err);
    } else if (job->kind == MB_JOB_RUN) {
        request->asker = link;
        job->events->assigned(job->owner, &link->runner, request->dir);
    } else {
        begin_sending(link, &frames);
    }
    mb_buf_wipe(&frames);
}

void mb_request_supply(struct mb_request *request, struct mb_bundle *bundle,
                       const struct mb_buf *args)
{
    struct mb_link *link = mb_take(&request->asker);
    struct mb_payload payload = {0};
    struct mb_buf frames = {0};
    struct mb_error err;

    if (!link)
        return;
    if (add_run(link, bundle, args, &payload, &frames, &err) < 0)
        refuse(link, &err);
    else
        begin_sending(link, &frames);
    mb_payload_free(&payload);
    mb_buf_wipe(&frames);
}

void mb_request_withdraw(struct mb_request *request, const struct mb_error *cause)
{
    if (request->asker)
        refuse(request->asker, cause);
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
