#include "runner/process.h"

#include "base/file.h"
#include "base/log.h"
#include "payload/payload.h"
#include "runner/keeper.h"
#include "runner/signals.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int pass_descriptor(const char *variable, int fd)
{
    char number[16];

    if (fd < 0)
        return unsetenv(variable);
    snprintf(number, sizeof number, "%d", fd);
    return fcntl(fd, F_SETFD, 0) < 0 ? -1 : setenv(variable, number, true);
}

static int set_environment(const json_t *env, const int ends[PIPE_COUNT], struct mb_error *err)
{
    const char *name;
    const json_t *value;

    json_object_foreach((json_t *)env, name, value) {
        mb_auto_buf struct mb_buf text = {0};
        mb_json_add_str(&text, value);
        if (mb_buf_check(&text, err) < 0)
            return -1;
        if (strlen(mb_buf_str(&text)) != text.len)
            return mb_fail(err, MB_ERR_INPUT, "the environment variable %s holds a NUL", name);
        if (setenv(name, mb_buf_str(&text), true) < 0)
            return mb_fail_errno(err, "cannot set the environment variable '%s'", name);
    }
    if (pass_descriptor(PAYLOAD_LIVE_FD, ends[PIPE_LIVE]) < 0 ||
        pass_descriptor(PAYLOAD_ARGS_FD, ends[PIPE_ARGS]) < 0)
        return mb_fail_errno(err, "cannot pass descriptors to the task");
    return 0;
}

/* Does what exec would. The pipes were made last, so none of our descriptors lies beyond them. */
static void close_private_descriptors(const struct process *process, const int ends[PIPE_COUNT])
{
    int highest = 0;

    for (int i = 0; i < PIPE_COUNT; i++) {
        highest = ends[i] > highest ? ends[i] : highest;
        highest = process->pipes[i] > highest ? process->pipes[i] : highest;
    }
    for (int fd = STDERR_FILENO + 1; fd <= highest; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
            close(fd);
}

static int prepare_child(const struct process *process, const int ends[PIPE_COUNT],
                         struct mb_error *err)
{
    if (dup2(ends[PIPE_STDOUT], STDOUT_FILENO) < 0 || dup2(ends[PIPE_STDERR], STDERR_FILENO) < 0)
        _exit(EXIT_FAILURE); /* stdout is still the link, where a message would do harm */
    if (set_environment(process->plan.env, ends, err) < 0)
        return -1;
    close_private_descriptors(process, ends);
    mb_auto_fd int null = system_open_null();
    if (null < 0 || dup2(null, STDIN_FILENO) < 0)
        return mb_fail_errno(err, "cannot open /dev/null");
    umask(process->plan.umask);
    if (!system_can_work_here() && chdir(process->plan.dir) < 0)
        return mb_fail_errno(err, "cannot enter %s", process->plan.dir);
    return 0;
}

static int exec_shell(const struct process_plan *plan, int input, struct mb_error *err)
{
    bool fed = input < 0 || (dup2(input, STDIN_FILENO) >= 0 && close(input) == 0);

    if (fed && unsetenv(PAYLOAD_ARGS_FD) == 0)
        execl("/bin/sh", "/bin/sh", "-c", plan->command, (char *)NULL);
    return mb_fail_errno(err, "cannot run /bin/sh");
}

static _Noreturn void run_child(const struct process *process, const int ends[PIPE_COUNT])
{
    struct mb_error err;
    int status = prepare_child(process, ends, &err);

    if (status == 0 && process->plan.command)
        status = exec_shell(&process->plan, ends[PIPE_ARGS], &err);
    else if (status == 0)
        status = payload_command(process->plan.payload, (char *[]){NULL}, &err);
    exit(status < 0 ? payload_report(&err) : status);
}

/* The keeper has the link as its stdin and stdout still, so a killed runner is not seen to have
 * gone, and replaced, until its task has. */
static _Noreturn void run_keeper(const struct process *process, const int ends[PIPE_COUNT])
{
    struct mb_error err;
    pid_t task = keeper_fork();

    if (task == 0)
        run_child(process, ends);
    if (task < 0) {
        mb_fail_errno(&err, "cannot start the task");
        exit(dup2(ends[PIPE_STDOUT], STDOUT_FILENO) < 0 ? EXIT_FAILURE : payload_report(&err));
    }
    (void)fcntl(ends[PIPE_LIFELINE], F_SETFD, 0);
    (void)fcntl(ends[PIPE_REPORTS], F_SETFD, 0);
    close_private_descriptors(process, ends);
    keeper_watch(task, ends[PIPE_LIFELINE], ends[PIPE_REPORTS]);
}

static int open_pipes(struct process *process, int ends[PIPE_COUNT])
{
    for (int i = 0; i < PIPE_COUNT; i++) {
        int pair[2];
        if ((i == PIPE_LIVE && !process->plan.live) || (i == PIPE_ARGS && !process->plan.args))
            continue;
        if (pipe2(pair, O_CLOEXEC) < 0)
            return -1;
        process->pipes[i] = pair[i >= PIPE_ARGS];
        ends[i] = pair[i < PIPE_ARGS];
        if (fcntl(process->pipes[i], F_SETFL, O_NONBLOCK) < 0)
            return -1;
    }
    return 0;
}

static void close_pipes(int pipes[PIPE_COUNT])
{
    for (int i = 0; i < PIPE_COUNT; i++)
        mb_close(&pipes[i]);
}

int process_start(struct process *process, const struct process_plan *plan)
{
    int ends[PIPE_COUNT];

    *process = (struct process){.plan = *plan};
    for (int i = 0; i < PIPE_COUNT; i++)
        process->pipes[i] = ends[i] = -1;
    process->keeper = open_pipes(process, ends) < 0 ? -1 : signals_fork_session();
    if (process->keeper == 0)
        run_keeper(process, ends);
    close_pipes(ends);
    if (process->keeper < 0) {
        close_pipes(process->pipes);
        return -1;
    }
    if (plan->timeout > 0)
        process->deadline_ms = mb_now_ms() + plan->timeout * 1000;
    return 0;
}

double process_watch(const struct process *process, const struct link *link,
                     struct pollfd watched[PIPE_COUNT])
{
    bool paused = link_backed_up(link) && !process->cut;

    for (int i = 0; i <= PIPE_LIVE; i++)
        watched[i] = (struct pollfd){.fd = paused ? -1 : process->pipes[i], .events = POLLIN};
    watched[PIPE_ARGS] = (struct pollfd){.fd = process->pipes[PIPE_ARGS], .events = POLLOUT};
    return process->deadline_ms;
}

/* Also notes the end of children that are no longer wanted, such as job supervisors. */
static void reap(struct process *process)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        if (pid == process->keeper) {
            process->exited = true;
            process->status = status;
        }
}

void process_cut(struct process *process, const char *why)
{
    reap(process);
    if (process->cut || process->exited)
        return;
    process->cut = why;
    process->deadline_ms = 0;
    mb_close(&process->pipes[PIPE_LIFELINE]);
}

/* Counts `len` bytes of output, and returns how many of them are within the limit. */
static size_t admit(struct process *process, enum process_pipe which, size_t len)
{
    uint64_t before = process->bytes[PIPE_STDOUT] + process->bytes[PIPE_STDERR];
    uint64_t limit = process->plan.max_output;

    process->bytes[which] += len;
    if (!limit || before + len <= limit)
        return len;
    process_cut(process, "output");
    return before < limit ? (size_t)(limit - before) : 0;
}

/* Passes on one read's worth, and returns its size. */
static size_t forward(struct process *process, struct link *link, enum process_pipe which)
{
    static const enum mb_frame_type types[] = {MB_FRAME_STDOUT, MB_FRAME_STDERR, MB_FRAME_LIVE};
    static char bytes[LINK_READ_SIZE];
    ssize_t got = read(process->pipes[which], bytes, sizeof bytes);

    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        mb_close(&process->pipes[which]);
    if (got <= 0)
        return 0;
    size_t len = which == PIPE_LIVE ? (size_t)got : admit(process, which, (size_t)got);
    /* A task that is being stopped must not wait for the link, so it loses what does not fit. */
    if (len && !(process->cut && link_backed_up(link)))
        link_send(link, types[which], bytes, len);
    return (size_t)got;
}

static void feed_args(struct process *process)
{
    const struct mb_buf *args = process->plan.args;
    ssize_t wrote = write(process->pipes[PIPE_ARGS], mb_buf_str(args) + process->args_sent,
                          args->len - process->args_sent);

    if (wrote > 0)
        process->args_sent += (size_t)wrote;
    if (process->args_sent == args->len || (wrote < 0 && errno != EAGAIN && errno != EINTR))
        mb_close(&process->pipes[PIPE_ARGS]);
}

bool process_serve(struct process *process, struct link *link,
                   const struct pollfd watched[PIPE_COUNT])
{
    for (int i = 0; i <= PIPE_LIVE; i++)
        if (watched[i].revents)
            forward(process, link, i);
    if (watched[PIPE_ARGS].revents)
        feed_args(process);
    reap(process);
    if (process->deadline_ms && mb_now_ms() >= process->deadline_ms)
        process_cut(process, "timeout");
    return process->exited;
}

/* Takes only what is there now: a daemon may hold the pipe, and write for ever. */
static void drain(struct process *process, struct link *link, enum process_pipe which)
{
    int waiting = 0;

    if (process->pipes[which] >= 0 && ioctl(process->pipes[which], FIONREAD, &waiting) < 0)
        waiting = (int)MB_MIB;
    for (size_t got; waiting > 0 && (got = forward(process, link, which));)
        waiting -= (int)got;
}

static int name_survivors(const struct census *survivors, json_t *done)
{
    json_t *list = json_array();
    int failed = mb_json_set(done, "survivors", list);

    for (size_t i = 0; !failed && i < survivors->count; i++) {
        json_t *survivor = json_object();
        failed = json_array_append_new(list, survivor) < 0 ||
                 mb_json_set(survivor, "pid", json_integer(survivors->named[i].pid)) < 0 ||
                 mb_json_set(survivor, "name", mb_json_string(survivors->named[i].name)) < 0;
    }
    return failed ? -1 : 0;
}

int process_finish(struct process *process, struct link *link, json_t *done)
{
    struct keeper_report report;
    int failed = 0;

    keeper_collect(process->pipes[PIPE_REPORTS], process->status, &report);
    for (int i = 0; i <= PIPE_LIVE; i++)
        drain(process, link, i);
    close_pipes(process->pipes);
    uint64_t out = process->bytes[PIPE_STDOUT], error = process->bytes[PIPE_STDERR];
    if (!process->cut && process->plan.max_output && out + error > process->plan.max_output)
        process->cut = "output";
    if (WIFEXITED(report.status))
        failed |= mb_json_set(done, "rc", json_integer(WEXITSTATUS(report.status)));
    else
        failed |= mb_json_set(done, "signal", json_integer(WTERMSIG(report.status)));
    if (report.survivors.count)
        failed |= name_survivors(&report.survivors, done);
    failed |= mb_json_set(done, "stdout", json_integer((json_int_t)out));
    failed |= mb_json_set(done, "stderr", json_integer((json_int_t)error));
    if (process->cut)
        failed |= mb_json_set(done, "cut", mb_json_string(process->cut));
    return failed;
}
