#include "base/capture.h"

#include "base/coroutine.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

bool mb_is_executable(const char *path)
{
    char start[4] = "";

    if (!mb_is_file(path) || access(path, X_OK) < 0)
        return false;
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, start, sizeof start) < 0)
        return true;
    return memcmp(start, "#!", 2) == 0 || memcmp(start, "\177ELF", 4) == 0;
}

/* A program that embeds the library may have closed the descriptor, or put it to private use. */
static int shared(int fd)
{
    return fcntl(fd, F_GETFD) == 0 ? fd : -1;
}

static mb_waits int read_in_turns(struct mb_scheduler *scheduler, int fd, const char *path,
                                  struct mb_buf *out, struct mb_error *err)
{
    char piece[64 * MB_KIB];

    while (out->len <= MB_MAX_TEXT_FILE) {
        if (mb_scheduler_cancelled(scheduler))
            return mb_fail(err, MB_ERR_SYSTEM, "the run was stopped before %s could finish", path);
        if (mb_wait_readable(scheduler, fd, -1, err) < 0)
            return -1;

        ssize_t got = read(fd, piece, sizeof piece);
        if (got == 0)
            return mb_buf_check(out, err);
        if (got > 0)
            mb_buf_add(out, piece, (size_t)got);
        else if (errno != EAGAIN && errno != EINTR)
            return mb_fail_errno(err, "cannot read %s", path);
    }
    return mb_fail(err, MB_ERR_LIMIT, "%s printed more than the limit of %zu MiB", path,
                   (size_t)(MB_MAX_TEXT_FILE / MB_MIB));
}

int mb_capture(struct mb_scheduler *scheduler, const char *path, const char *first,
               const char *second, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_free char *program = mb_path_join(".", path); /* never one from PATH */
    struct mb_process_options options = {
        .argv = (char *[]){program, (char *)first, (char *)second, NULL},
        .stdio = {shared(STDIN_FILENO), -1, shared(STDERR_FILENO)},
    };
    int ends[2], status;
    pid_t pid = -1;

    if (!program)
        return mb_fail_memory(err);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return mb_fail_errno(err, "cannot run %s", path);
    mb_auto_fd int output = ends[0];
    options.stdio[STDOUT_FILENO] = ends[1];
    errno = mb_spawn(&pid, &options);
    mb_close(&ends[1]);
    if (errno)
        return mb_fail_errno(err, "cannot run %s%s", path,
                             errno == ENOENT ? " (check its #! line, and that lines end in LF)"
                                             : "");

    int result = scheduler ? read_in_turns(scheduler, output, path, out, err)
                           : mb_read_fd(output, path, MB_MAX_TEXT_FILE, out, err);
    if (result < 0)
        kill(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return mb_fail_errno(err, "cannot wait for %s", path);
    if (result < 0)
        return -1;
    if (WIFSIGNALED(status))
        return mb_fail(err, MB_ERR_INPUT, "%s was killed by signal %d", path, WTERMSIG(status));
    if (WEXITSTATUS(status))
        return mb_fail(err, MB_ERR_INPUT, "%s exited with status %d", path, WEXITSTATUS(status));
    return 0;
}
