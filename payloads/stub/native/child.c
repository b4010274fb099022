#include "native/child.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/shell.h"
#include "native/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long after its exit a child's output may still come, as from `exec > >(tee log)`. */
#define LINGER_MS 500
#define READ_SIZE (64 * MB_KIB)

/* The first three are numbered as in the child. A byte on EXITED wakes poll() for SIGCHLD. */
enum {
    INPUT,
    OUTPUT,
    ERRORS,
    EXITED,
    EXEC_ERROR,
    PIPES
};

struct running {
    struct child *child;
    pid_t pid; /* 0 once it has been reaped */
    struct pollfd ours[PIPES];
    int theirs[PIPES];
    size_t sent;
};

static volatile sig_atomic_t exited_fd = -1;

static void on_child_exit(int signal_number)
{
    int saved = errno;
    ssize_t ignored = write(exited_fd, "", 1);

    (void)signal_number;
    (void)ignored;
    errno = saved;
}

static void open_pipes(struct running *run)
{
    for (int i = 0; i < PIPES; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            module_fail_errno("cannot make a pipe");
        run->ours[i].fd = ends[i == INPUT];
        run->ours[i].events = i == INPUT ? POLLOUT : POLLIN;
        run->theirs[i] = ends[i != INPUT];
    }
    if (fcntl(run->ours[INPUT].fd, F_SETFL, O_NONBLOCK) < 0 ||
        fcntl(run->theirs[EXITED], F_SETFL, O_NONBLOCK) < 0)
        module_fail_errno("cannot set up a pipe");
}

/* Returns why it failed. As in Python, the search goes on past a file that cannot be run, and the
 * first such file gives the reason. Not execvp(): glibc's hands that file to the shell. */
static int exec_on_path(const char *program, char *const *argv)
{
    const char *dir = strchr(program, '/') ? "" : getenv("PATH");
    int reason = 0;

    for (dir = dir ? dir : "/usr/local/bin:/usr/bin:/bin";; dir++) {
        int len = (int)strcspn(dir, ":");
        mb_auto_free char *path = mb_format("%.*s%s%s", len, dir, len ? "/" : "", program);

        if (!path)
            return ENOMEM;
        execv(path, argv);
        if (!reason && errno != ENOENT && errno != ENOTDIR)
            reason = errno;
        dir += len;
        if (!*dir)
            return reason ? reason : errno;
    }
}

static _Noreturn void become_child(const struct running *run)
{
    const struct child *child = run->child;
    int fd = INPUT;

    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    mb_close(&task.live_fd);
    if (child->detached)
        setsid();
    if (child->locale && setenv("LC_ALL", child->locale, true) < 0)
        _exit(127);
    while (fd <= ERRORS && dup2(run->theirs[fd], fd) == fd && fcntl(fd, F_SETFD, 0) == 0)
        fd++;
    const char *program = child->program ? child->program : child->argv[0];
    int reason = fd > ERRORS ? exec_on_path(program, (char *const *)child->argv) : errno;
    mb_write_all(run->theirs[EXEC_ERROR], &reason, sizeof reason);
    _exit(127);
}

static void watch_for_exit(const struct running *run)
{
    struct sigaction action = {.sa_handler = on_child_exit, .sa_flags = SA_RESTART | SA_NOCLDSTOP};

    exited_fd = run->theirs[EXITED];
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGCHLD);
    if (sigaction(SIGCHLD, &action, NULL) < 0 ||
        sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL) < 0)
        module_fail_errno("cannot watch %s", run->child->argv[0]);
}

static void start(struct running *run)
{
    int reason;

    open_pipes(run);
    watch_for_exit(run);
    if ((run->pid = fork()) < 0)
        module_fail_errno("cannot start %s", run->child->argv[0]);
    if (run->pid == 0)
        become_child(run);
    for (int i = 0; i < PIPES; i++)
        if (i != EXITED)
            mb_close(&run->theirs[i]);
    if (read(run->ours[EXEC_ERROR].fd, &reason, sizeof reason) == sizeof reason)
        run->child->start_error = reason;
}

static void feed(struct running *run)
{
    const struct child *child = run->child;
    size_t left = child->input_len - run->sent;
    ssize_t wrote = left ? write(run->ours[INPUT].fd, child->input + run->sent, left) : 0;

    if (wrote > 0)
        run->sent += (size_t)wrote;
    if (run->sent == child->input_len || (wrote < 0 && errno != EAGAIN && errno != EINTR))
        mb_close(&run->ours[INPUT].fd);
}

static void collect(struct running *run, int stream, size_t most)
{
    struct child *child = run->child;
    struct mb_buf *output = stream == OUTPUT ? &child->out : &child->err;
    char block[READ_SIZE];
    ssize_t got = read(run->ours[stream].fd, block, most < sizeof block ? most : sizeof block);

    if (got <= 0) {
        mb_close(&run->ours[stream].fd);
        return;
    }
    if (child->live && task.live_fd >= 0 && mb_write_all(task.live_fd, block, (size_t)got) < 0)
        mb_close(&task.live_fd);
    mb_buf_add(output, block, (size_t)got);
    if (output->failed || child->out.len + child->err.len > MB_MAX_COMMAND_OUTPUT) {
        if (run->pid)
            kill(run->pid, SIGKILL);
        module_fail("%s was stopped after %zu bytes of stdout and %zu of stderr, which is %s: "
                    "send its output to a file",
                    child->argv[0], child->out.len, child->err.len,
                    output->failed ? "all that fits in memory" : "past the limit");
    }
}

/* Takes what is in the pipe now, but nothing that a daemon goes on to write. */
static void drain(struct running *run, int stream)
{
    int waiting = 0;

    if (run->ours[stream].fd < 0 || ioctl(run->ours[stream].fd, FIONREAD, &waiting) < 0)
        return;
    for (; waiting > 0 && run->ours[stream].fd >= 0; waiting -= (int)READ_SIZE)
        collect(run, stream, (size_t)waiting);
}

static bool reap(struct running *run)
{
    char wakeups[64];
    int status;

    if (read(run->ours[EXITED].fd, wakeups, sizeof wakeups) < 0 || !run->pid ||
        waitpid(run->pid, &status, WNOHANG) != run->pid)
        return false;
    run->child->rc = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    run->pid = 0;
    return true;
}

static void serve(struct running *run)
{
    double deadline = 0;

    while (run->pid || run->ours[OUTPUT].fd >= 0 || run->ours[ERRORS].fd >= 0) {
        int wait_ms = run->pid ? -1 : (int)(deadline - mb_now_ms());
        if (!run->pid && wait_ms <= 0)
            return;
        if (poll(run->ours, EXITED + 1, wait_ms) < 0) {
            if (errno != EINTR)
                module_fail_errno("cannot wait for %s", run->child->argv[0]);
            continue;
        }
        if (run->ours[INPUT].revents)
            feed(run);
        for (int stream = OUTPUT; stream <= ERRORS; stream++)
            if (run->ours[stream].revents)
                collect(run, stream, READ_SIZE);
        if (run->ours[EXITED].revents && reap(run))
            deadline = mb_now_ms() + LINGER_MS;
    }
}

static void move_to_pool(struct mb_buf *output)
{
    size_t len = output->len;
    char *data = pool_string(output);

    *output = (struct mb_buf){.data = data, .len = len};
}

static void finish(struct running *run)
{
    serve(run);
    drain(run, OUTPUT);
    drain(run, ERRORS);
    signal(SIGCHLD, SIG_DFL);
    mb_close(&run->theirs[EXITED]);
    for (int i = 0; i < PIPES; i++)
        mb_close(&run->ours[i].fd);
    move_to_pool(&run->child->out);
    move_to_pool(&run->child->err);
}

void child_run(struct child *child)
{
    struct running run = {.child = child};

    start(&run);
    finish(&run);
}

char **child_split(const char *line)
{
    struct mb_strv words = {0};
    struct mb_error err;

    if (mb_shell_split(line, false, &words, &err) < 0)
        module_fail("cannot split the command into words: %s", err.message);
    return pool_list(&words);
}

const char *child_join(char *const *words)
{
    struct mb_buf line = {0};

    mb_shell_join(&line, words);
    return pool_string(&line);
}

void child_run_words(struct child *child, char *const *words, bool expand)
{
    struct mb_strv expanded = {0};

    for (; *words; words++)
        mb_strv_add(&expanded, expand ? path_expand(*words) : *words);
    char **argv = pool_list(&expanded);
    child->argv = (const char *const *)argv;
    child_run(child);
    if (!child->start_error)
        return;
    json_object_clear(task.result);
    put_str(task.result, "cmd", child_join(argv));
    put_int(task.result, "rc", child->start_error);
    put_str(task.result, "stdout", "");
    put_str(task.result, "stderr", "");
    module_fail("Error executing command %s: %s", argv[0], strerror(child->start_error));
}

const char *child_find_tool(const char *name)
{
    char *path = mb_find_program(name);

    for (char **dir = pool_split("/sbin /usr/sbin /usr/local/sbin", " "); !path && *dir; dir++)
        path = mb_find_program(path_join(*dir, name));
    return path ? pool_adopt(path) : NULL;
}

char *child_output(const char *const *argv)
{
    return child_output_during(argv, NULL, NULL);
}

char *child_output_during(const char *const *argv, void (*work)(void *arg), void *arg)
{
    struct child child = {.argv = argv, .program = child_find_tool(argv[0])};
    struct running run = {.child = &child};

    if (child.program)
        start(&run);
    if (work)
        work(arg);
    if (!child.program)
        return NULL;
    if (work) {
        /* A child of that work may have had the signal for this one's exit. */
        watch_for_exit(&run);
        on_child_exit(SIGCHLD);
    }
    finish(&run);
    return child.rc == 0 ? child.out.data : NULL;
}
