/* A request's files, a piece at a time. */
#include "host/link_internal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

int mb_upload_add_file(struct mb_buf *frames, const char *name, unsigned mode, struct mb_error *err)
{
    json_auto_t *file = json_pack("{s:o, s:i}", "name", mb_json_string(name), "mode", (int)mode);

    return mb_frame_add_json(frames, MB_FRAME_FILE, file, err);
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
    return request->job.kind == MB_JOB_PUT
               ? 0
               : mb_upload_add_file(frames, upload->name, upload->mode, err);
}

static void end_upload(struct mb_link *link, const struct mb_upload *upload)
{
    struct mb_request *request = link->request;
    const struct mb_job *job = &request->job;
    const char *shown = job->kind == MB_JOB_PUT ? job->path : upload->name;

    if (job->kind != MB_JOB_RUN)
        mb_link_trace(link, "PUT %s (%" PRIu64 " bytes)", job->secret_args ? "a file" : shown,
                      request->uploaded);
    else
        mb_link_trace(link, "PUT %s/%s (%" PRIu64 " bytes)", request->dir, upload->name,
                      request->uploaded);
    mb_close(&request->upload_fd);
    mb_archive_close(&request->upload_entries);
    request->upload_index++;
    request->uploaded = 0;
}

int mb_upload_add_piece(struct mb_link *link, struct mb_buf *frames, struct mb_error *err)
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
    if (len == 0) {
        end_upload(link, upload);
        return 0;
    }
    mb_frame_add(frames, MB_FRAME_DATA, data, (size_t)len);
    request->uploaded += (size_t)len;
    return mb_buf_check(frames, err);
}
