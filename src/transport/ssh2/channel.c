/* The channels of a session, each of which runs one stream's command. */
#include "transport/ssh2/session.h"

#include <signal.h>

#define READ_SIZE (32 * MB_KIB)
/* What an abandoned command may still print before its channel is closed under it. */
#define MAX_DISCARDED MB_MIB

enum phase {
    WAITING,
    OPENING,
    SETTING_ENV,
    ASKING_TERMINAL,
    EXECUTING, /* from here on, the command may have started */
    RUNNING,
};

struct mb_channel {
    struct mb_list node;
    struct mb_session *session;
    struct mb_stream *stream; /* NULL once abandoned */
    LIBSSH2_CHANNEL *ssh;
    enum phase phase;
    size_t env_sent, discarded;
    bool terminal, eof_sent, close_sent;
};

/* What one pass over a channel came to. */
enum outcome {
    BROKEN = -1,
    IDLE,
    BUSY
};

int mb_channel_add(struct mb_session *session, struct mb_stream *stream, struct mb_error *err)
{
    struct mb_channel *channel = malloc(sizeof *channel);

    if (!channel)
        return mb_fail_memory(err);
    *channel =
        (struct mb_channel){.session = session, .stream = stream, .terminal = stream->terminal};
    mb_list_append(&session->channels, &channel->node);
    session->channel_count++;
    stream->carried = channel;
    return 0;
}

struct mb_session *mb_channel_session(const struct mb_stream *stream)
{
    return ((const struct mb_channel *)stream->carried)->session;
}

/* Returns its stream. A libssh2 channel that is left goes with the session. */
static struct mb_stream *remove_channel(struct mb_channel *channel)
{
    struct mb_session *session = channel->session;
    struct mb_stream *stream = channel->stream;

    if (session->opening == channel) {
        session->opening = NULL;
        mb_session_stop_clock(session);
    }
    mb_list_remove(&channel->node);
    session->channel_count--;
    free(channel);
    return stream;
}

void mb_channel_abandon(struct mb_stream *stream)
{
    struct mb_channel *channel = stream->carried;

    channel->stream = NULL;
    if (channel->phase == WAITING)
        remove_channel(channel);
}

void mb_channels_end(struct mb_session *session, bool reroute, const struct mb_error *failure)
{
    mb_list_foreach(node, &session->channels) {
        struct mb_channel *channel = MB_CONTAINER(node, struct mb_channel, node);
        bool unsent = channel->phase < EXECUTING;
        struct mb_stream *stream = remove_channel(channel);
        if (stream && unsent && reroute)
            mb_stream_reroute(stream);
        else if (stream)
            mb_stream_ended(stream, -1, failure);
    }
}

unsigned mb_channels_probe_interval(const struct mb_session *session)
{
    unsigned shortest = 0;

    mb_list_foreach(node, &session->channels) {
        const struct mb_channel *channel = MB_CONTAINER(node, struct mb_channel, node);
        unsigned seconds =
            channel->stream && channel->phase == RUNNING ? channel->stream->probe_interval : 0;
        if (seconds && (!shortest || seconds < shortest))
            shortest = seconds;
    }
    return shortest;
}

static enum outcome stalled(struct mb_channel *channel, int result, struct mb_error *err)
{
    return mb_session_stalled(channel->session, result, err) == MB_STEP_WAITING ? IDLE : BROKEN;
}

static enum outcome enter(struct mb_channel *channel, enum phase phase)
{
    channel->phase = phase;
    if (phase == RUNNING) {
        channel->session->opening = NULL;
        mb_session_stop_clock(channel->session);
        mb_session_keep_alive(channel->session);
    }
    return BUSY;
}

/* Ends the stream. The channel lives on without it, until the server has closed it. */
static enum outcome refuse(struct mb_channel *channel, const char *what)
{
    struct mb_stream *stream = mb_take(&channel->stream);
    struct mb_error failure;

    mb_fail(&failure, MB_ERR_HOST, "the SSH server refused %s", what);
    if (stream)
        mb_stream_ended(stream, -1, &failure);
    channel->discarded = MAX_DISCARDED;
    return enter(channel, RUNNING);
}

static enum outcome open_channel(struct mb_channel *channel, struct mb_error *err)
{
    struct mb_session *session = channel->session;

    if ((channel->ssh = libssh2_channel_open_session(session->wire.ssh)))
        return enter(channel, SETTING_ENV);
    int result = libssh2_session_last_errno(session->wire.ssh);
    if (result != LIBSSH2_ERROR_CHANNEL_FAILURE || session->wire.lost[0])
        return stalled(channel, result, err);
    /* MaxSessions is reached: the streams that wait need another login. */
    session->capacity = 0;
    mb_list_foreach(node, &session->channels)
        session->capacity += MB_CONTAINER(node, struct mb_channel, node)->phase == RUNNING;
    if (!session->capacity)
        return mb_fail(err, MB_ERR_UNREACHABLE, "the SSH server allows no session (MaxSessions)");
    struct mb_stream *stream = remove_channel(channel);
    if (stream)
        mb_stream_reroute(stream);
    return BUSY;
}

static enum outcome set_env(struct mb_channel *channel, struct mb_error *err)
{
    const struct mb_strv *env = &channel->session->settings->env;

    for (; channel->env_sent < env->count; channel->env_sent++) {
        const char *pair = env->items[channel->env_sent], *value = strchr(pair, '=') + 1;
        int result = libssh2_channel_setenv_ex(channel->ssh, pair, (unsigned)(value - pair - 1),
                                               value, (unsigned)strlen(value));
        if (result != 0 && result != LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED)
            return stalled(channel, result, err);
    }
    return enter(channel, ASKING_TERMINAL);
}

static enum outcome ask_terminal(struct mb_channel *channel, struct mb_error *err)
{
    int result = channel->terminal ? libssh2_channel_request_pty(channel->ssh, "dumb") : 0;

    if (result == LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED)
        return refuse(channel, "a terminal (PermitTTY)");
    if (result != 0)
        return stalled(channel, result, err);
    return channel->stream ? enter(channel, EXECUTING) : refuse(channel, "");
}

static enum outcome execute(struct mb_channel *channel, struct mb_error *err)
{
    /* Only the first call sends the command, and the stream is still there for that one. */
    const char *command = channel->stream ? channel->stream->command : "";
    int result = libssh2_channel_exec(channel->ssh, command);

    if (result == LIBSSH2_ERROR_CHANNEL_REQUEST_DENIED)
        return refuse(channel, "to run a command");
    if (result != 0)
        return stalled(channel, result, err);
    channel->session->proven = true;
    if (channel->stream)
        mb_stream_started(channel->stream);
    return enter(channel, RUNNING);
}

/* stdout and stderr share one window, so both are always read. */
static enum outcome receive(struct mb_channel *channel, struct mb_error *err)
{
    enum outcome outcome = IDLE;
    char data[READ_SIZE];

    for (int source = 0; source <= SSH_EXTENDED_DATA_STDERR; source++) {
        ssize_t len = libssh2_channel_read_ex(channel->ssh, source, data, sizeof data);
        if (len < 0 && len != LIBSSH2_ERROR_EAGAIN)
            return stalled(channel, (int)len, err);
        if (len <= 0)
            continue;
        outcome = BUSY;
        if (channel->stream)
            mb_stream_output(channel->stream, source, data, (size_t)len);
        else
            channel->discarded += (size_t)len;
    }
    return outcome;
}

static enum outcome end_input(struct mb_channel *channel, struct mb_error *err)
{
    if (!channel->eof_sent) {
        int result = libssh2_channel_send_eof(channel->ssh);
        if (result != 0)
            return stalled(channel, result, err);
        channel->eof_sent = true;
    }
    /* A terminal has no end of input, but is hung up when its channel closes. */
    if (!channel->close_sent && (channel->terminal || channel->discarded >= MAX_DISCARDED)) {
        channel->close_sent = libssh2_channel_close(channel->ssh) != LIBSSH2_ERROR_EAGAIN;
        return channel->close_sent ? BUSY : IDLE;
    }
    return IDLE;
}

static enum outcome transmit(struct mb_channel *channel, struct mb_error *err)
{
    struct mb_stream *stream = channel->stream;
    size_t len = stream ? mb_stream_backlog(stream) : 0;

    if (!len)
        return stream ? IDLE : end_input(channel, err);
    if (mb_wire_is_full(&channel->session->wire))
        return IDLE;
    ssize_t sent = libssh2_channel_write(channel->ssh, mb_stream_pending(stream), len);
    if (sent <= 0)
        return sent ? stalled(channel, (int)sent, err) : IDLE;
    mb_stream_sent(stream, (size_t)sent);
    return BUSY;
}

static int signal_number(const char *name)
{
    static const struct {
        const char *name;
        int number;
    } signals[] = {{"ABRT", SIGABRT}, {"ALRM", SIGALRM}, {"FPE", SIGFPE},   {"HUP", SIGHUP},
                   {"ILL", SIGILL},   {"INT", SIGINT},   {"KILL", SIGKILL}, {"PIPE", SIGPIPE},
                   {"QUIT", SIGQUIT}, {"SEGV", SIGSEGV}, {"TERM", SIGTERM}, {"USR1", SIGUSR1},
                   {"USR2", SIGUSR2}};

    for (size_t i = 0; i < MB_COUNT(signals); i++) {
        if (mb_streq(name, signals[i].name))
            return signals[i].number;
    }
    return SIGKILL;
}

/* libssh2 gives 0 as the status of a command that was killed. */
static int exit_status(struct mb_channel *channel)
{
    int status = libssh2_channel_get_exit_status(channel->ssh);
    char *name = NULL;

    (void)libssh2_channel_get_exit_signal(channel->ssh, &name, NULL, NULL, NULL, NULL, NULL);
    if (name) {
        status = 128 + signal_number(name);
        libssh2_free(channel->session->wire.ssh, name);
    }
    return status;
}

/* The exit status may follow the end of output, so that is not enough. */
static bool is_closed(struct mb_channel *channel)
{
    return libssh2_channel_eof(channel->ssh) && libssh2_channel_wait_closed(channel->ssh) == 0;
}

static enum outcome run(struct mb_channel *channel, struct mb_error *err)
{
    enum outcome received = receive(channel, err);

    if (received == BROKEN)
        return BROKEN;
    enum outcome sent = is_closed(channel) ? IDLE : transmit(channel, err);
    if (sent != IDLE || !is_closed(channel))
        return sent == IDLE ? received : sent;
    int status = exit_status(channel);
    if (libssh2_channel_free(channel->ssh) == LIBSSH2_ERROR_EAGAIN)
        return IDLE;
    struct mb_stream *stream = remove_channel(channel);
    if (stream)
        mb_stream_ended(stream, status, NULL);
    return BUSY;
}

static enum outcome begin(struct mb_channel *channel, struct mb_error *err)
{
    (void)err;
    if (channel->session->opening)
        return IDLE;
    channel->session->opening = channel;
    mb_session_start_clock(channel->session);
    return enter(channel, OPENING);
}

/* Dropbear 2022.83 closes a new channel, and answers nothing more on it, if another's
 * command ends just then. No input has been sent, so it is safe to try again within the deadline.
 */
static enum outcome serve(struct mb_channel *channel, struct mb_error *err)
{
    static enum outcome (*const phases[])(struct mb_channel *, struct mb_error *) = {
        [WAITING] = begin,       [OPENING] = open_channel,
        [SETTING_ENV] = set_env, [ASKING_TERMINAL] = ask_terminal,
        [EXECUTING] = execute,   [RUNNING] = run,
    };
    /* A pass that is not idle may have freed the channel. */
    enum outcome outcome = phases[channel->phase](channel, err);

    if (outcome != IDLE || !channel->ssh || channel->phase == RUNNING || !is_closed(channel) ||
        libssh2_channel_free(channel->ssh) == LIBSSH2_ERROR_EAGAIN)
        return outcome;
    channel->ssh = NULL;
    channel->env_sent = 0;
    return enter(channel, OPENING);
}

int mb_channels_serve(struct mb_session *session, struct mb_error *err)
{
    bool busy = true;

    /* A call for one channel may take in data for another, which polling would never show. */
    while (busy) {
        size_t received = session->wire.received;
        busy = false;
        mb_list_foreach(node, &session->channels) {
            struct mb_channel *channel = MB_CONTAINER(node, struct mb_channel, node);
            enum outcome outcome = serve(channel, err);
            if (outcome == BROKEN)
                return -1;
            busy |= outcome == BUSY;
        }
        busy |= session->wire.received != received;
    }
    return 0;
}
