#include "base/process.h"

#include "base/file.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often to look where there is no pidfd: before Linux 5.3, or with no descriptor to spare. */
#define LOOK_MS 10

/* The status of a child that the embedding program reaped, or had the kernel reap. */
#define STATUS_LOST 255

struct mb_process {
    union {
        uv_handle_t handle;
        uv_poll_t poll;
        uv_timer_t timer;
    } watch;
    pid_t pid;
    int pidfd;
    void (*exited)(void *owner, int status);
    void *owner;
};

static int describe_files(posix_spawn_file_actions_t *actions,
                          const struct mb_process_options *options)
{
    int code = options->dir ? posix_spawn_file_actions_addchdir_np(actions, options->dir) : 0;

    for (int fd = 0; fd < (int)MB_COUNT(options->stdio) && !code; fd++)
        code = options->stdio[fd] < 0
                   ? posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0)
                   : posix_spawn_file_actions_adddup2(actions, options->stdio[fd], fd);
#ifdef HAVE_POSIX_SPAWN_FILE_ACTIONS_ADDCLOSEFROM_NP
    /* A link outlives a call, and would keep the calling program's pipes and locks open. */
    if (!code)
        code = posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
#endif
    return code;
}

static int describe_signals(posix_spawnattr_t *attributes, bool own_session)
{
    sigset_t all, none;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    return posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                                    (own_session ? POSIX_SPAWN_SETSID : 0));
}

int mb_spawn(pid_t *pid, const struct mb_process_options *options)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int code = posix_spawn_file_actions_init(&actions);

    if (code)
        return code;
    if (!(code = posix_spawnattr_init(&attributes))) {
        if (!(code = describe_files(&actions, options)) &&
            !(code = describe_signals(&attributes, options->own_session)))
            code =
                posix_spawnp(pid, options->argv[0], &actions, &attributes, options->argv, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static void look(struct mb_process *process)
{
    int raw = 0;
    pid_t found = waitpid(process->pid, &raw, WNOHANG);

    if (found == 0)
        return;
    int status = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
    mb_process_release(process);
    process->exited(process->owner, found < 0 ? STATUS_LOST : status);
}

static void on_pidfd(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    look(poll->data);
}

static void on_timer(uv_timer_t *timer)
{
    look(timer->data);
}

static void watch(struct mb_process *process, uv_loop_t *loop)
{
#ifdef SYS_pidfd_open
    process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
#endif
    if (process->pidfd >= 0 && uv_poll_init(loop, &process->watch.poll, process->pidfd) == 0) {
        uv_poll_start(&process->watch.poll, UV_READABLE, on_pidfd);
    } else {
        uv_timer_init(loop, &process->watch.timer);
        uv_timer_start(&process->watch.timer, on_timer, LOOK_MS, LOOK_MS);
    }
    process->watch.handle.data = process;
}

struct mb_process *mb_process_start(uv_loop_t *loop, const struct mb_process_options *options,
                                    struct mb_error *err)
{
    mb_auto_free struct mb_process *process = malloc(sizeof *process);

    if (!process)
        return mb_fail_memory_null(err);
    *process = (struct mb_process){.pidfd = -1, .exited = options->exited, .owner = options->owner};
    int code = mb_spawn(&process->pid, options);
    if (code)
        return mb_fail_null(err, MB_ERR_SYSTEM, "cannot run %s: %s", options->argv[0],
                            uv_strerror(-code));
    watch(process, loop);
    if (options->in_background)
        uv_unref(&process->watch.handle);
    return mb_take(&process);
}

pid_t mb_process_id(const struct mb_process *process)
{
    return process->pid;
}

static void free_process(uv_handle_t *handle)
{
    free(handle->data);
}

void mb_process_release(struct mb_process *process)
{
    if (!process)
        return;
    uv_close(&process->watch.handle, free_process);
    mb_close(&process->pidfd);
}
