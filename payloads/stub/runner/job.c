/* Async jobs. A supervisor is a copy of the runner that has one request to see through, and whose
 * link is the job's file. */
#include "runner/state.h"

#include "base/file.h"
#include "runner/names.h"
#include "runner/signals.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *job_id(const struct runner *runner)
{
    const char *id = mb_json_get_string(runner->request.body, "job");

    return id ? id : "";
}

/* For the caller to free. NULL with errno set on failure. */
static char *job_path(const char *root, const char *id)
{
    if (!names_is_random(id)) {
        errno = EINVAL;
        return NULL;
    }
    return mb_format("%s/modball-job-%s", root, id);
}

static void answer(struct runner *runner, const char *state)
{
    request_set(runner, "state", mb_json_string(state));
    request_finish(runner);
}

static void fail(struct runner *runner, const char *path)
{
    request_fail(runner, "job", path ? path : job_id(runner));
    request_finish(runner);
}

/* Lets go of the link, or sshd would keep the session open for as long as the job runs. */
static int detach(struct runner *runner)
{
    mb_auto_fd int null = system_open_null();

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (null < 0 || dup2(null, fd) < 0)
            return -1;
    runner->signals = signals_watch();
    return runner->signals;
}

static void supervise(struct runner *runner, int file, const char *path)
{
    runner->supervisor = true;
    runner->heartbeat_ms = 0;
    chunks_forget(&runner->chunks);
    tempdirs_abandon(&runner->tempdirs);
    link_abandon(&runner->link);
    link_open(&runner->link, -1, file);
    if (detach(runner) < 0)
        fail(runner, path);
    else
        request_start_process(runner);
}

void job_start(struct runner *runner)
{
    struct request *request = &runner->request;
    mb_auto_free char *root = mb_dirname(request->dir);
    mb_auto_free char *path = root ? job_path(root, job_id(runner)) : NULL;
    int file = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;

    if (file < 0) {
        fail(runner, path);
        return;
    }
    pid_t pid = flock(file, LOCK_EX) < 0 ? -1 : signals_fork_session();
    if (pid == 0) {
        supervise(runner, file, path);
        return;
    }
    mb_close(&file);
    if (pid < 0) {
        fail(runner, path);
        unlink(path);
        return;
    }
    request->dir = NULL; /* it is the supervisor's now, and so are both locks */
    answer(runner, "started");
}

/* Opens the job's file as the request's. It may be under any root, since each runner makes its own
 * choice, and it counts only if it is this user's. */
static int open_job(struct runner *runner)
{
    struct request *request = &runner->request;
    struct stat status;

    for (size_t i = 0; i < runner->roots.paths.count; i++) {
        free(request->path);
        if (!(request->path = job_path(runner->roots.paths.items[i], job_id(runner))))
            return -1;
        if (lstat(request->path, &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_uid == geteuid())
            return request->file = open(request->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    }
    errno = ENOENT;
    return -1;
}

/* Reads the frame at *offset into the empty `bytes`, and moves past it. False unless it is whole.
 */
static bool read_frame(int fd, uint64_t *offset, struct mb_buf *bytes, struct mb_frame *frame)
{
    struct mb_error ignored;
    ssize_t size = 0;

    for (size_t wanted = 4 * MB_KIB; size == 0; wanted *= 4) {
        char *room = mb_buf_reserve(bytes, wanted);
        ssize_t got = room ? pread(fd, room, wanted, (off_t)(*offset + bytes->len)) : -1;
        if (got <= 0)
            return false;
        mb_buf_commit(bytes, (size_t)got);
        size = mb_frame_parse(bytes->data, bytes->len, frame, &ignored);
    }
    if (size > 0)
        *offset += (size_t)size;
    return size > 0;
}

static bool has_done_frame(int fd)
{
    struct mb_frame frame = {0};

    for (uint64_t offset = 0; frame.type != MB_FRAME_DONE;) {
        mb_auto_buf struct mb_buf bytes = {0};
        if (!read_frame(fd, &offset, &bytes, &frame))
            return false;
    }
    return true;
}

static void remove_if_asked(struct runner *runner)
{
    const struct request *request = &runner->request;

    if (mb_json_truthy(json_object_get(request->body, "remove")) && unlink(request->path) < 0 &&
        errno != ENOENT)
        request_fail(runner, "remove", request->path);
}

void job_report(struct runner *runner)
{
    struct request *request = &runner->request;

    if (open_job(runner) < 0) {
        if (errno == ENOENT)
            answer(runner, "missing");
        else
            fail(runner, request->path);
    } else if (flock(request->file, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        answer(runner, "running");
    } else if (has_done_frame(request->file)) {
        request->phase = REQUEST_REPLAYING;
    } else {
        remove_if_asked(runner);
        answer(runner, "lost");
    }
}

void job_replay(struct runner *runner)
{
    struct request *request = &runner->request;
    mb_auto_buf struct mb_buf bytes = {0};
    struct mb_error ignored;
    struct mb_frame frame;

    if (!read_frame(request->file, &request->file_bytes, &bytes, &frame)) {
        answer(runner, "lost");
    } else if (frame.type != MB_FRAME_DONE) {
        link_send(&runner->link, frame.type, frame.body, frame.len);
    } else {
        json_auto_t *recorded = mb_frame_object(&frame, &ignored);
        remove_if_asked(runner);
        if (json_object_update_missing(request->done, recorded) < 0)
            answer(runner, "lost");
        else
            request_finish(runner);
    }
}
