#include "action/download.h"

#include "action/job.h"
#include "base/limits.h"
#include "base/text.h"

struct download {
    struct mb_buf *out;
    size_t limit;
};

static int on_data(void *arg, const char *data, size_t len, struct mb_error *err)
{
    struct download *download = arg;

    if (len > download->limit - download->out->len)
        return mb_fail(err, MB_ERR_LIMIT, "the file is larger than the limit of %s",
                       mb_size_text(download->limit));
    mb_buf_add(download->out, data, len);
    return mb_buf_check(download->out, err);
}

static mb_waits int download(struct mb_action_context *context, const char *path, size_t limit,
                             struct mb_buf *out, struct mb_error *err)
{
    struct mb_job job = {.kind = MB_JOB_GET, .preference = MB_PREFER_OPEN, .path = path};
    struct mb_job_hooks hooks = {.download = on_data, .arg = &(struct download){out, limit}};

    if (!path)
        return mb_fail_memory(err);
    return mb_run_job(context, &job, &hooks, err) ? 0 : -1;
}

mb_waits int mb_download_if_there(struct mb_action_context *context, const char *path, size_t limit,
                                  struct mb_buf *out, struct mb_error *err)
{
    if (download(context, path, limit, out, err) == 0)
        return 0;
    if (err->code != MB_ERR_HOST || out->len || mb_runtime_cancelled(context->runtime))
        return -1;
    mb_forget_job(context);
    return 0;
}

mb_waits int mb_download_payload(struct mb_action_context *context, const char *path,
                                 struct mb_reader *reader, struct mb_error *err)
{
    if (!path)
        return mb_fail(err, MB_ERR_INPUT, "%s needs a path", context->task->module);

    mb_auto_free char *environment = mb_environment_path(path), *args = mb_args_path(path);
    if (download(context, path, MB_MAX_PAYLOAD, &reader->file, err) == 0)
        return mb_download_if_there(context, environment, MB_MAX_ARGS, &reader->environment, err) <
                       0
                   ? -1
                   : mb_download_if_there(context, args, MB_MAX_ARGS, &reader->args_beside, err);
    if (!strstr(err->message, "Permission denied"))
        return -1;
    mb_forget_job(context);
    return mb_fail(err, err->code, "%s; give the -b and --become-user of the task that kept it",
                   err->message);
}
