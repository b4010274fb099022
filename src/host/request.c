#include "host/request.h"

void mb_request_fail(struct mb_request *request, enum mb_code code, const char *format, ...)
{
    mb_auto_buf struct mb_buf message = {0};
    va_list args;

    if (request->outcome.error)
        return;
    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    mb_fail(&request->error, code, "%s", message.failed ? "out of memory" : mb_buf_str(&message));
    request->outcome.error = &request->error;
}

void mb_request_time_out(struct mb_request *request)
{
    request->outcome.timed_out |= !request->outcome.error;
    mb_request_fail(request, MB_ERR_HOST, "the task did not end within its limit, and was stopped");
}

void mb_request_rewind(struct mb_request *request)
{
    mb_buf_free(&request->outcome.out);
    mb_buf_free(&request->outcome.err);
    request->outcome = (struct mb_outcome){0};
    mb_close(&request->upload_fd);
    mb_archive_close(&request->upload_entries);
    json_decref(mb_take(&request->report));
    free(mb_take(&request->payload));
    free(mb_take(&request->root));
    if (!request->made_dir)
        free(mb_take(&request->dir));
    request->upload_index = request->printed[0] = request->printed[1] = 0;
    request->uploaded = 0;
    request->assigned = request->sending = request->under_way = request->cut = false;
}

struct mb_link *mb_request_home(const struct mb_request *request)
{
    return request->job.tempdir ? request->job.tempdir->holder : NULL;
}
