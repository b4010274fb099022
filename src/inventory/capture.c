#include "inventory/capture.h"

#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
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

/* Returns 0 or an errno value. */
static int spawn(const char *const argv[], int stdout_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    int code;

    if ((code = posix_spawn_file_actions_init(&actions)))
        return code;
    if (!(code = posix_spawnattr_init(&attributes))) {
        /* An ignored SIGPIPE would otherwise be inherited. */
        sigfillset(&all);
        posix_spawnattr_setsigdefault(&attributes, &all);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
        if (!(code = posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO)))
            code = posix_spawn(pid, argv[0], &actions, &attributes, (char *const *)argv, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

int mb_capture(const char *path, const char *first, const char *second, struct mb_buf *out,
               struct mb_error *err)
{
    int ends[2], status;
    pid_t pid = -1;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return mb_fail_errno(err, "cannot run %s", path);
    mb_auto_fd int output = ends[0];
    errno = spawn((const char *[]){path, first, second, NULL}, ends[1], &pid);
    mb_close(&ends[1]);
    if (errno)
        return mb_fail_errno(err, "cannot run %s%s", path,
                             errno == ENOENT ? " (check its #! line, and that lines end in LF)"
                                             : "");

    int result = mb_read_fd(output, path, MB_MAX_TEXT_FILE, out, err);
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
