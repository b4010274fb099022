/* The exec transport: each stream is one run of a tool such as docker or chroot, on pipes.
 *
 * A tool's exit status may be its own or the command's. A mark that the shell prints first tells
 * them apart: a tool that ends without it never got in.
 */
#include "base/file.h"
#include "base/loop.h"
#include "base/shell.h"
#include "base/text.h"
#include "transport/child.h"

#define MAX_SAID (64 * MB_KIB)

struct exec {
    struct mb_stream *stream;
    struct mb_child *child;
    struct mb_alarm deadline;
    char *tool;
    char mark[MB_TOKEN_SIZE];
    struct mb_buf printed, said; /* stdout and stderr, until the mark */
    bool inside;
};

static void free_exec(struct exec *exec)
{
    if (exec->child && !exec->inside)
        mb_child_terminate(exec->child);
    /* Unless the tool is a client, the child is the command, which needs its time to clean up. */
    if (exec->child)
        mb_child_release(exec->child,
                         !exec->inside || exec->stream->connection->endpoint.exec_is_client);
    mb_alarm_close(&exec->deadline);
    mb_buf_free(&exec->printed);
    mb_buf_free(&exec->said);
    free(exec->tool);
    free(exec);
}

static void end_exec(struct exec *exec, int status, const struct mb_error *failure)
{
    struct mb_stream *stream = exec->stream;

    free_exec(exec);
    mb_stream_ended(stream, status, failure);
}

static void fail_exec(struct exec *exec, const char *what)
{
    struct mb_error err;

    /* docker gives some of its reasons on stdout. */
    mb_buf_add(&exec->said, exec->printed.data, exec->printed.len);
    const char *said = exec->said.len ? mb_trim(exec->said.data) : "";
    mb_fail(&err, MB_ERR_UNREACHABLE, "%s %s%s%s", exec->tool, what, *said ? ": " : "", said);
    end_exec(exec, -1, &err);
}

static void on_deadline(void *exec)
{
    fail_exec(exec, "timed out starting a shell; -T allows more time");
}

static void push(struct mb_stream *stream)
{
    struct exec *exec = stream->carried;

    if (exec->inside)
        mb_child_feed(exec->child, stream);
}

static void look_for_mark(struct exec *exec)
{
    const char *printed = mb_buf_str(&exec->printed);
    const char *mark = memmem(printed, exec->printed.len, exec->mark, strlen(exec->mark));

    if (!mark)
        return;
    const char *rest = mark + strlen(exec->mark);
    exec->inside = true;
    mb_alarm_stop(&exec->deadline);
    mb_stream_started(exec->stream);
    /* The tool's own warnings would pass for the command's output, so only the trace has them. */
    if (exec->said.len)
        mb_trace(exec->stream->connection, "%s: %s", exec->tool, mb_trim(exec->said.data));
    mb_stream_output(exec->stream, false, rest, exec->printed.len - (size_t)(rest - printed));
    push(exec->stream);
}

static void on_output(void *owner, enum mb_child_source source, const char *data, size_t len)
{
    struct exec *exec = owner;
    struct mb_buf *kept = source == MB_FROM_STDERR ? &exec->said : &exec->printed;

    if (exec->inside) {
        mb_stream_output(exec->stream, source == MB_FROM_STDERR, data, len);
        return;
    }
    if (kept->len > MAX_SAID)
        mb_buf_drop_front(kept, kept->len - MAX_SAID);
    mb_buf_add(kept, data, len);
    look_for_mark(exec);
}

static void on_exited(void *owner, int status)
{
    struct exec *exec = owner;

    if (exec->inside)
        end_exec(exec, status, NULL);
    else
        fail_exec(exec, "could not start a shell");
}

static void trace(const struct mb_connection *connection, const struct mb_strv *argv)
{
    static const char *const secret_options[] = {"--password", "--token", NULL};
    mb_auto_buf struct mb_buf line = {0};

    for (size_t i = 0; i < argv->count; i++) {
        bool secret = i && mb_one_of(argv->items[i - 1], secret_options);
        mb_buf_add_char(&line, ' ');
        mb_shell_quote(&line, secret ? "********" : argv->items[i]);
    }
    mb_trace(connection, "EXEC%s ...", mb_buf_str(&line));
}

static int make_command(struct exec *exec, struct mb_strv *argv, struct mb_error *err)
{
    const struct mb_connection *connection = exec->stream->connection;

    if (mb_shell_split(connection->endpoint.exec_line, false, argv, err) < 0)
        return -1;
    mb_auto_free char *name = mb_expand_home(argv->items[0]);
    if (!name || !(exec->tool = strdup(mb_basename(name))))
        return mb_fail_memory(err);
    char *program = mb_find_program(name);
    if (!program)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "there is no program '%s' on the controller; install it, or check PATH",
                       name);
    free(argv->items[0]);
    argv->items[0] = program;
    trace(connection, argv);
    mb_strv_add(argv, "-c");
    mb_strv_adopt(argv, mb_format("printf %s; %s", exec->mark, exec->stream->command));
    return mb_strv_check(argv, err);
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    static const struct mb_child_events events = {.output = on_output, .exited = on_exited};
    uv_loop_t *loop = stream->connection->transports->loop;
    uint64_t timeout = stream->connection->endpoint.timeout;
    mb_auto_strv struct mb_strv argv = {0};
    struct exec *exec = calloc(1, sizeof *exec);

    if (!exec)
        return mb_fail_memory(err);
    exec->stream = stream;
    stream->carried = exec;
    if (mb_random_token(exec->mark, err) < 0 || make_command(exec, &argv, err) < 0 ||
        mb_alarm_open(&exec->deadline, loop, exec, err) < 0 ||
        !(exec->child =
              mb_child_start(loop, argv.items, NULL, MB_CHILD_PIPES, &events, exec, err))) {
        free_exec(exec);
        return -1;
    }
    mb_alarm_set(&exec->deadline,
                 (timeout ? timeout : MB_DEFAULT_TIMEOUT) * MB_TIMEOUTS_TO_AUTHENTICATE * 1000,
                 on_deadline);
    return 0;
}

static void abandon(struct mb_stream *stream)
{
    free_exec(stream->carried);
}

const struct mb_transport_ops mb_exec_ops = {.open = open_stream, .push = push, .abandon = abandon};
