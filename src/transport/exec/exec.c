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

struct entry {
    struct mb_stream *stream;
    struct mb_child *child;
    struct mb_alarm deadline;
    char *tool;
    char mark[MB_TOKEN_SIZE];
    struct mb_buf printed, said; /* stdout and stderr, until the mark */
    bool inside;
};

static void free_entry(struct entry *entry)
{
    if (entry->child && !entry->inside)
        mb_child_terminate(entry->child);
    /* Unless the tool is a client, the child is the command, which needs its time to clean up. */
    if (entry->child)
        mb_child_release(entry->child,
                         !entry->inside || entry->stream->connection->endpoint.exec_is_client);
    mb_alarm_close(&entry->deadline);
    mb_buf_free(&entry->printed);
    mb_buf_free(&entry->said);
    free(entry->tool);
    free(entry);
}

static void end_entry(struct entry *entry, int status, const struct mb_error *failure)
{
    struct mb_stream *stream = entry->stream;

    free_entry(entry);
    mb_stream_ended(stream, status, failure);
}

static void fail_entry(struct entry *entry, const char *what)
{
    struct mb_error err;

    /* docker gives some of its reasons on stdout. */
    mb_buf_add(&entry->said, entry->printed.data, entry->printed.len);
    const char *said = entry->said.len ? mb_trim(entry->said.data) : "";
    mb_fail(&err, MB_ERR_UNREACHABLE, "%s %s%s%s", entry->tool, what, *said ? ": " : "", said);
    end_entry(entry, -1, &err);
}

static void on_deadline(void *entry)
{
    fail_entry(entry, "timed out starting a shell; -T allows more time");
}

static void push(struct mb_stream *stream)
{
    struct entry *entry = stream->carried;

    if (entry->inside)
        mb_child_feed(entry->child, stream);
}

static void look_for_mark(struct entry *entry)
{
    const char *printed = mb_buf_str(&entry->printed);
    const char *mark = memmem(printed, entry->printed.len, entry->mark, strlen(entry->mark));

    if (!mark)
        return;
    const char *rest = mark + strlen(entry->mark);
    entry->inside = true;
    mb_alarm_stop(&entry->deadline);
    mb_stream_started(entry->stream);
    /* The tool's own warnings would pass for the command's output, so only the trace has them. */
    if (entry->said.len)
        mb_trace(entry->stream->connection, "%s: %s", entry->tool, mb_trim(entry->said.data));
    mb_stream_output(entry->stream, false, rest, entry->printed.len - (size_t)(rest - printed));
    push(entry->stream);
}

static void on_output(void *owner, enum mb_child_source source, const char *data, size_t len)
{
    struct entry *entry = owner;
    struct mb_buf *kept = source == MB_FROM_STDERR ? &entry->said : &entry->printed;

    if (entry->inside) {
        mb_stream_output(entry->stream, source == MB_FROM_STDERR, data, len);
        return;
    }
    if (kept->len > MAX_SAID)
        mb_buf_drop_front(kept, kept->len - MAX_SAID);
    mb_buf_add(kept, data, len);
    look_for_mark(entry);
}

static void on_exited(void *owner, int status)
{
    struct entry *entry = owner;

    if (entry->inside)
        end_entry(entry, status, NULL);
    else
        fail_entry(entry, "could not start a shell");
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

static int make_command(struct entry *entry, struct mb_strv *argv, struct mb_error *err)
{
    const struct mb_connection *connection = entry->stream->connection;

    if (mb_shell_split(connection->endpoint.exec_line, false, argv, err) < 0)
        return -1;
    mb_auto_free char *name = mb_expand_home(argv->items[0]);
    if (!name || !(entry->tool = strdup(mb_basename(name))))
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
    mb_strv_adopt(argv, mb_format("printf %s; %s", entry->mark, entry->stream->command));
    return mb_strv_check(argv, err);
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    static const struct mb_child_events events = {.output = on_output, .exited = on_exited};
    uv_loop_t *loop = stream->connection->transports->loop;
    uint64_t timeout = stream->connection->endpoint.timeout;
    mb_auto_strv struct mb_strv argv = {0};
    struct entry *entry = calloc(1, sizeof *entry);

    if (!entry)
        return mb_fail_memory(err);
    entry->stream = stream;
    stream->carried = entry;
    if (mb_random_token(entry->mark, err) < 0 || make_command(entry, &argv, err) < 0 ||
        mb_alarm_open(&entry->deadline, loop, entry, err) < 0 ||
        !(entry->child =
              mb_child_start(loop, argv.items, NULL, MB_CHILD_PIPES, &events, entry, err))) {
        free_entry(entry);
        return -1;
    }
    mb_alarm_set(&entry->deadline,
                 (timeout ? timeout : MB_DEFAULT_TIMEOUT) * MB_TIMEOUTS_TO_AUTHENTICATE * 1000,
                 on_deadline);
    return 0;
}

static void abandon(struct mb_stream *stream)
{
    free_entry(stream->carried);
}

const struct mb_transport_ops mb_exec_ops = {.open = open_stream, .push = push, .abandon = abandon};
