#include "transport/child.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/process.h"
#include "base/sigpipe.h"
#include "base/strv.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

#define READ_SIZE (64 * MB_KIB)
/* More than a pipe can hold: past this, what is read after an exit comes from a daemon. */
#define LAST_OUTPUT (2 * MB_MIB)

struct outlet {
    struct mb_watch watch;
    struct mb_child *child;
};

struct mb_child {
    struct mb_process *process; /* NULL once it has exited */
    uv_idle_t life; /* never started; closing it frees the child, once its events have returned */
    enum mb_child_wiring wiring;
    struct mb_watch input;
    struct outlet outlets[MB_FROM_CONSOLE + 1];
    int console_peer; /* held open, or the console would read as hung up between questions */
    struct mb_alarm linger;
    struct mb_stream *stream;
    const struct mb_child_events *events; /* NULL once released */
    void *owner;
    bool or_kill;
};

/* The child's ends of its descriptors, while it is being started. */
struct far_ends {
    int stdio[3];
    char terminal[64];
};

/* Reads once, and returns how much came. */
static size_t read_outlet(struct outlet *outlet)
{
    struct mb_child *child = outlet->child;
    char data[READ_SIZE];

    if (!outlet->watch.handle)
        return 0;
    ssize_t len = read(outlet->watch.fd, data, sizeof data);
    if (len > 0 && child->events)
        child->events->output(child->owner, outlet - child->outlets, data, (size_t)len);
    else if (len == 0 || (len < 0 && errno != EAGAIN && errno != EINTR))
        mb_watch_close(&outlet->watch);
    return len > 0 ? (size_t)len : 0;
}

static void on_readable(void *outlet, int events)
{
    (void)events;
    read_outlet(outlet);
}

static ssize_t write_quietly(int fd, const void *data, size_t len)
{
    sigset_t before;

    mb_sigpipe_hold(&before);
    ssize_t written = write(fd, data, len);
    mb_sigpipe_release(&before);
    return written;
}

void mb_child_feed(struct mb_child *child, struct mb_stream *stream)
{
    size_t len = mb_stream_backlog(stream);

    child->stream = stream;
    if (len && child->input.handle) {
        ssize_t written = write_quietly(child->input.fd, mb_stream_pending(stream), len);
        if (written > 0)
            mb_stream_sent(stream, (size_t)written);
        else if (errno != EAGAIN && errno != EINTR)
            mb_watch_close(&child->input);
    }
    mb_watch_for(&child->input, mb_stream_backlog(stream) ? UV_WRITABLE : 0);
}

static void on_writable(void *owner, int events)
{
    struct mb_child *child = owner;

    (void)events;
    mb_child_feed(child, child->stream);
}

static void close_descriptors(struct mb_child *child)
{
    mb_watch_close(&child->input);
    for (size_t i = 0; i < MB_COUNT(child->outlets); i++)
        mb_watch_close(&child->outlets[i].watch);
    mb_close(&child->console_peer);
    mb_alarm_close(&child->linger);
}

static void free_child(uv_handle_t *life)
{
    free(life->data);
}

static void discard(struct mb_child *child)
{
    close_descriptors(child);
    mb_process_release(mb_take(&child->process));
    if (!uv_is_closing((uv_handle_t *)&child->life))
        uv_close((uv_handle_t *)&child->life, free_child);
}

static void on_process_exit(void *owner, int status)
{
    struct mb_child *child = owner;

    child->process = NULL;
    for (int source = MB_FROM_STDOUT; source <= MB_FROM_STDERR; source++) {
        size_t total = 0, len;
        while (total < LAST_OUTPUT && (len = read_outlet(&child->outlets[source])))
            total += len;
    }
    if (child->events)
        child->events->exited(child->owner, status);
    else
        discard(child);
}

static int watch_outlet(struct mb_child *child, uv_loop_t *loop, enum mb_child_source source,
                        int fd, struct mb_error *err)
{
    struct outlet *outlet = &child->outlets[source];

    outlet->child = child;
    if (mb_watch_open(&outlet->watch, loop, fd, on_readable, outlet, err) < 0)
        return -1;
    mb_watch_for(&outlet->watch, UV_READABLE);
    return 0;
}

static int wire_pipes(struct mb_child *child, uv_loop_t *loop, struct far_ends *far,
                      struct mb_error *err)
{
    for (int number = 0; number < 3; number++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return mb_fail_errno(err, "cannot make a pipe");
        far->stdio[number] = ends[number != STDIN_FILENO];
        if (number == STDIN_FILENO
                ? mb_watch_open(&child->input, loop, ends[1], on_writable, child, err)
                : watch_outlet(child, loop, number - STDOUT_FILENO, ends[0], err))
            return -1;
    }
    return 0;
}

/* Returns the master side, or -1 with errno. */
static int open_terminal(struct far_ends *far, int *peer)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

    if (master < 0 || grantpt(master) < 0 || unlockpt(master) < 0 ||
        ptsname_r(master, far->terminal, sizeof far->terminal) != 0 ||
        (*peer = open(far->terminal, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        far->terminal[0] = '\0';
        mb_close(&master);
    }
    return master;
}

static int wire_terminal(struct mb_child *child, uv_loop_t *loop, struct far_ends *far,
                         struct mb_error *err)
{
    int master = open_terminal(far, &far->stdio[0]);

    if (master < 0)
        return mb_fail_errno(err, "cannot open a pseudo-terminal");
    if (watch_outlet(child, loop, MB_FROM_STDOUT, master, err) < 0)
        return -1;
    int input = fcntl(master, F_DUPFD_CLOEXEC, 0);
    if (input < 0)
        return mb_fail_errno(err, "cannot open a pseudo-terminal");
    return mb_watch_open(&child->input, loop, input, on_writable, child, err);
}

static int wire_console(struct mb_child *child, uv_loop_t *loop, struct far_ends *far,
                        struct mb_error *err)
{
    struct termios modes;
    int master = open_terminal(far, &child->console_peer);

    if (master < 0)
        return 0;
    /* A question then arrives in one piece, and no byte of an answer echoes, edits or signals. */
    if (tcgetattr(child->console_peer, &modes) == 0) {
        cfmakeraw(&modes);
        (void)tcsetattr(child->console_peer, TCSANOW, &modes);
    }
    return watch_outlet(child, loop, MB_FROM_CONSOLE, master, err);
}

static int wire(struct mb_child *child, uv_loop_t *loop, struct far_ends *far, struct mb_error *err)
{
    if (child->wiring == MB_CHILD_TERMINAL)
        return wire_terminal(child, loop, far, err);
    if (wire_pipes(child, loop, far, err) < 0)
        return -1;
    return child->wiring == MB_CHILD_CONSOLE ? wire_console(child, loop, far, err) : 0;
}

static void add_command(struct mb_strv *args, char *const *argv, const struct far_ends *far)
{
    /* posix_spawn() cannot give a child a controlling terminal, but a session leader gains one by
     * opening it. */
    if (far->terminal[0]) {
        mb_strv_add(args, "/bin/sh");
        mb_strv_add(args, "-c");
        mb_strv_add(args, ": <>\"$0\"; exec \"$@\"");
        mb_strv_add(args, far->terminal);
    }
    while (*argv)
        mb_strv_add(args, *argv++);
}

static int spawn(struct mb_child *child, uv_loop_t *loop, char **args, const char *dir,
                 const struct far_ends *far, struct mb_error *err)
{
    struct mb_process_options options = {
        .argv = args, .dir = dir, .own_session = true, .exited = on_process_exit, .owner = child};

    for (size_t i = 0; i < MB_COUNT(options.stdio); i++)
        options.stdio[i] = far->stdio[child->wiring == MB_CHILD_TERMINAL ? 0 : i];
    return (child->process = mb_process_start(loop, &options, err)) ? 0 : -1;
}

struct mb_child *mb_child_start(uv_loop_t *loop, char *const *argv, const char *dir,
                                enum mb_child_wiring wiring, const struct mb_child_events *events,
                                void *owner, struct mb_error *err)
{
    mb_auto_strv struct mb_strv args = {0};
    struct far_ends far = {.stdio = {-1, -1, -1}};
    struct mb_child *child = malloc(sizeof *child);

    if (!child)
        return mb_fail_memory_null(err);
    *child =
        (struct mb_child){.wiring = wiring, .console_peer = -1, .events = events, .owner = owner};
    uv_idle_init(loop, &child->life);
    child->life.data = child;
    int status =
        mb_alarm_open(&child->linger, loop, child, err) ? -1 : wire(child, loop, &far, err);
    add_command(&args, argv, &far);
    if (status < 0 || mb_strv_check(&args, err) < 0 ||
        spawn(child, loop, args.items, dir, &far, err) < 0)
        discard(mb_take(&child));
    for (size_t i = 0; i < MB_COUNT(far.stdio); i++)
        mb_close(&far.stdio[i]);
    return child;
}

void mb_child_type(struct mb_child *child, const char *line)
{
    const struct mb_watch *console = &child->outlets[MB_FROM_CONSOLE].watch;
    struct iovec parts[] = {{(void *)line, strcspn(line, "\r\n")}, {"\n", 1}};

    if (console->handle && writev(console->fd, parts, MB_COUNT(parts)) < 0)
        mb_child_terminate(child);
}

void mb_child_terminate(struct mb_child *child)
{
    if (child->process)
        (void)kill(-mb_process_id(child->process), SIGTERM);
}

static void on_lingered(void *owner)
{
    struct mb_child *child = owner;

    if (!child->or_kill || kill(-mb_process_id(child->process), SIGKILL) < 0) {
        discard(child);
        return;
    }
    child->or_kill = false;
    mb_alarm_set(&child->linger, MB_LINGER_MS, on_lingered);
}

void mb_child_release(struct mb_child *child, bool or_kill)
{
    child->events = NULL;
    child->stream = NULL;
    child->or_kill = or_kill;
    mb_watch_close(&child->input);
    if (child->wiring == MB_CHILD_TERMINAL)
        mb_watch_close(&child->outlets[MB_FROM_STDOUT].watch);
    if (child->process)
        mb_alarm_set(&child->linger, MB_LINGER_MS, on_lingered);
    else
        discard(child);
}
