/* The openssh transport: each stream is one run of the system's ssh.
 *
 * ssh asks its questions on its controlling terminal, and so does the ssh of a jump host. It gets a
 * terminal of ours, where we answer them; so no secret passes through argv, the environment or a
 * file. A mark that the remote shell prints first tells us when the login is over.
 */
#include "base/file.h"
#include "base/text.h"
#include "transport/openssh/command.h"
#include "transport/openssh/dialogue.h"
#include "transport/openssh/greeting.h"

#define SSH_FAILED 255
#define MAX_SAID (4 * MB_KIB)
/* Through a proxy, ssh has no timeout for connecting, and from outside we see only the whole. */
#define TIMEOUTS_THROUGH_PROXY 3

struct call {
    struct mb_stream *stream;
    struct mb_child *child;
    struct mb_ticket ticket;
    struct mb_alarm deadline;
    struct mb_ssh_dialogue dialogue;
    struct mb_greeting greeting;
    struct mb_buf said; /* the end of stderr */
    char mark[1 + MB_TOKEN_SIZE];
    size_t marked; /* how much of the mark has come */
    double began;
    bool logged_in;
    bool verbose; /* an earlier ssh failed without a word */
    bool busy;    /* the server said so when we asked */
};

static void free_call(struct call *call)
{
    /* An ssh that is still logging in has no command to wait for; one on a terminal would not pass
     * the end of its input on. */
    if (call->child && (!call->logged_in || call->stream->terminal))
        mb_child_terminate(call->child);
    if (call->child)
        mb_child_release(call->child, true);
    mb_ssh_dialogue_end(&call->dialogue);
    mb_greeting_end(&call->greeting);
    mb_ticket_return(&call->ticket);
    mb_alarm_close(&call->deadline);
    mb_buf_free(&call->said);
    free(call);
}

static void end_call(struct call *call, int status, const struct mb_error *failure)
{
    struct mb_stream *stream = call->stream;

    free_call(call);
    mb_stream_ended(stream, status, failure);
}

/* Ends the call, adding the last of ssh's own words to `what`. */
static void fail_call(struct call *call, const char *what)
{
    struct mb_error err;
    mb_auto_strv struct mb_strv lines = {0};
    mb_auto_buf struct mb_buf said = {0};

    mb_strv_split(&lines, mb_buf_str(&call->said), "\r\n");
    mb_strv_join(&lines, "\n", &said);
    size_t room = sizeof err.message - strlen(what) % sizeof err.message;
    if (said.len + sizeof ": " > room)
        mb_buf_drop_front(&said, said.len + sizeof ": " - room);
    mb_fail(&err, MB_ERR_UNREACHABLE, "%s%s%s", what, said.len ? ": " : "", mb_buf_str(&said));
    end_call(call, -1, &err);
}

static void on_deadline(void *call)
{
    fail_call(call, "ssh timed out logging in; -T allows more time");
}

static void start_deadline(struct call *call)
{
    const struct mb_ssh_settings *settings = &call->stream->connection->ssh->settings;
    uint64_t timeouts =
        mb_ssh_is_direct(settings) ? MB_TIMEOUTS_TO_AUTHENTICATE : TIMEOUTS_THROUGH_PROXY;

    mb_alarm_set(&call->deadline, timeouts * settings->timeout * 1000, on_deadline);
}

static void converse(void *owner)
{
    struct call *call = owner;
    struct mb_error err;

    switch (mb_ssh_dialogue_answer(&call->dialogue, call->child, &err)) {
    case MB_STEP_FAILED:
        fail_call(call, err.message);
        break;
    case MB_STEP_WAITING:
        mb_alarm_stop(&call->deadline);
        break;
    case MB_STEP_DONE:
        start_deadline(call);
        break;
    }
}

static void push(struct mb_stream *stream)
{
    struct call *call = stream->carried;

    /* Until then the queue is kept, in case the login has to be tried again. */
    if (call->logged_in)
        mb_child_feed(call->child, stream);
}

static void note_login(struct call *call)
{
    struct mb_stream *stream = call->stream;

    call->logged_in = true;
    mb_alarm_stop(&call->deadline);
    mb_ticket_return(&call->ticket);
    mb_ssh_dialogue_end(&call->dialogue);
    mb_trace(stream->connection, "SSH: logged in after %.1f ms", mb_now_ms() - call->began);
    mb_stream_started(stream);
    mb_stream_output(stream, true, call->said.data, call->said.len);
    mb_buf_truncate(&call->said, 0);
    push(stream);
}

/* Passes stdout on without the mark, which may come in pieces and after an rc file's noise. */
static void take_stdout(struct call *call, const char *data, size_t len)
{
    const char *end = data + len;

    while (data < end && call->mark[call->marked]) {
        if (*data == call->mark[call->marked]) {
            call->marked++;
            data++;
        } else if (call->marked) {
            mb_stream_output(call->stream, false, call->mark, call->marked);
            call->marked = 0;
        } else {
            const char *next = memchr(data, call->mark[0], (size_t)(end - data));
            size_t noise = (size_t)((next ? next : end) - data);
            mb_stream_output(call->stream, false, data, noise);
            data += noise;
        }
    }
    mb_stream_output(call->stream, false, data, (size_t)(end - data));
}

static void on_output(void *owner, enum mb_child_source source, const char *data, size_t len)
{
    struct call *call = owner;

    if (source == MB_FROM_STDOUT) {
        if (!call->logged_in)
            note_login(call);
        take_stdout(call, data, len);
    } else if (source == MB_FROM_STDERR) {
        mb_buf_add(&call->said, data, len);
        if (call->said.len > MAX_SAID)
            mb_buf_drop_front(&call->said, call->said.len - MAX_SAID);
        if (call->logged_in)
            mb_stream_output(call->stream, true, data, len);
    } else if (!call->logged_in && mb_ssh_dialogue_hear(&call->dialogue, data, len)) {
        converse(call);
    }
}

static bool was_turned_away(const struct call *call)
{
    const char *said = mb_buf_str(&call->said);
    /* These are a jump host's own failures, which also make ssh lose its connection. */
    static const char *const causes[] = {
        "open failed",     "forwarding failed", "Permission denied", "verification failed",
        "connect to host", "resolve",           "not found"};

    for (size_t i = 0; i < MB_COUNT(causes); i++) {
        if (strstr(said, causes[i]))
            return false;
    }
    /* A newer ssh does not say at what stage; a password that was sent shows a later one. */
    return strstr(said, "exchange_identification: ") ||
           (mb_after(said, "Connection closed by ") && !call->dialogue.answered.count);
}

/* To ssh it is no error, but a notice, that the server hung up or has no algorithm in common. */
static bool is_worth_another_try(struct call *call)
{
    if (call->said.len || call->verbose || call->dialogue.answered.count)
        return was_turned_away(call);
    call->verbose = true;
    return true;
}

static void run_ssh(void *owner);

static void on_greeting(void *owner, const char *line)
{
    struct call *call = owner;

    call->busy = mb_ssh_says_busy(line);
    mb_buf_truncate(&call->said, 0);
    run_ssh(call);
}

static void give_up(struct call *call)
{
    if (call->busy && was_turned_away(call))
        fail_call(call, MB_SSH_BUSY_ADVICE);
    else
        fail_call(call, call->said.len ? "ssh could not log in"
                                       : "ssh could not log in: the connection was closed");
}

/* A busy server deserves more patience than a silent one, and ssh does not tell them apart. */
static void try_again(struct call *call)
{
    struct mb_connection *connection = call->stream->connection;
    const struct mb_ssh_settings *settings = &connection->ssh->settings;
    struct mb_error err;

    mb_ssh_dialogue_end(&call->dialogue);
    if (mb_ssh_retry(connection, &call->ticket, call->busy)) {
        mb_alarm_stop(&call->deadline);
        mb_buf_truncate(&call->said, 0);
    } else if (call->greeting.heard || !mb_ssh_is_direct(settings) ||
               mb_greeting_fetch(&call->greeting, connection->transports->loop, settings,
                                 on_greeting, call, &err) < 0) {
        give_up(call);
    }
}

static void on_exited(void *owner, int status)
{
    struct call *call = owner;

    mb_child_release(mb_take(&call->child), true);
    if (call->logged_in && status == SSH_FAILED) {
        fail_call(call, "the connection was lost");
    } else if (call->logged_in) {
        if (call->mark[call->marked])
            mb_stream_output(call->stream, false, call->mark, call->marked);
        end_call(call, status, NULL);
    } else if (status < 128) {
        /* The server ran a command of its own choosing, which printed nothing. */
        mb_stream_started(call->stream);
        mb_stream_output(call->stream, true, call->said.data, call->said.len);
        end_call(call, status, NULL);
    } else if (is_worth_another_try(call)) {
        try_again(call);
    } else {
        give_up(call);
    }
}

static void run_ssh(void *owner)
{
    static const struct mb_child_events events = {.output = on_output, .exited = on_exited};
    struct call *call = owner;
    struct mb_connection *connection = call->stream->connection;
    mb_auto_strv struct mb_strv argv = {0};
    struct mb_error err;

    if (mb_ssh_command(call->stream, call->mark, call->verbose, &argv, &err) < 0 ||
        !(call->child = mb_child_start(connection->transports->loop, argv.items, NULL,
                                       MB_CHILD_CONSOLE, &events, call, &err))) {
        end_call(call, -1, &err);
        return;
    }
    call->began = mb_now_ms();
    mb_ssh_dialogue_begin(&call->dialogue, connection, converse, call);
    start_deadline(call);
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    struct mb_connection *connection = stream->connection;
    struct call *call = calloc(1, sizeof *call);

    if (!call)
        return mb_fail_memory(err);
    call->stream = stream;
    stream->carried = call;
    mb_ssh_announce(connection, "openssh");
    /* A first byte that is not among the others makes the mark easy to find. */
    call->mark[0] = 'M';
    if (mb_random_token(call->mark + 1, err) == 0 &&
        mb_alarm_open(&call->deadline, connection->transports->loop, call, err) == 0 &&
        mb_ssh_take_ticket(connection, &call->ticket, run_ssh, call, err) == 0)
        return 0;
    free_call(call);
    return -1;
}

static void abandon(struct mb_stream *stream)
{
    free_call(stream->carried);
}

const struct mb_transport_ops mb_openssh_ops = {
    .open = open_stream, .push = push, .abandon = abandon};
