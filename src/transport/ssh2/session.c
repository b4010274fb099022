/* The libssh2 transport: the life of a session, and which session a stream gets. */
#include "transport/ssh2/session.h"

#include "base/text.h"

#include <inttypes.h>
#include <pthread.h>

#define MAX_CHANNELS 8 /* sshd allows 10 */

static void on_admitted(void *owner)
{
    struct mb_session *session = owner;

    session->login->admitted = true;
    mb_session_turn(session);
}

static enum mb_step wait_for_turn(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;

    mb_session_stop_clock(session);
    if (!login->ticket.gate) {
        mb_ssh_announce(session->connection, "libssh2");
        if (mb_ssh_take_ticket(session->connection, &login->ticket, on_admitted, session, err) < 0)
            return MB_STEP_FAILED;
    }
    login->began = mb_now_ms();
    if (!login->admitted)
        return MB_STEP_WAITING;
    const char *reason = mb_ssh_earlier_switch(session->connection);
    if (reason && session->connection->endpoint.kind != MB_TRANSPORT_LIBSSH2)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s", reason);
    return MB_STEP_DONE;
}

/* libssh2 counts its users with no lock, and runs in other threads may be starting or ending. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static int prepare_library(struct mb_ssh_shared *shared, struct mb_error *err)
{
    if (shared->libssh2_is_ready)
        return 0;
    pthread_mutex_lock(&library_lock);
    shared->libssh2_is_ready = libssh2_init(0) == 0;
    pthread_mutex_unlock(&library_lock);
    if (!shared->libssh2_is_ready)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "libssh2 could not be initialised");
    return 0;
}

static enum mb_step connect_wire(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;
    uv_loop_t *loop = session->connection->transports->loop;
    int fd = -1;

    mb_session_stop_clock(session); /* the dial has its own */
    if (!login->dial &&
        !(login->dial = mb_dial_new(loop, session->settings, mb_session_turn, session, err)))
        return MB_STEP_FAILED;
    enum mb_step step = mb_dial_step(login->dial, &fd, err);
    /* While the server gets ready. */
    if (step == MB_STEP_WAITING && prepare_library(session->shared, err) < 0)
        return MB_STEP_FAILED;
    if (step != MB_STEP_DONE)
        return step;
    mb_dial_free(mb_take(&login->dial));
    login->connected = mb_now_ms();
    return mb_wire_open(&session->wire, loop, fd, mb_session_turn, session, err);
}

static enum mb_step start_over(struct mb_session *session, struct mb_error *err);

static const struct stage {
    enum mb_step (*step)(struct mb_session *session, struct mb_error *err);
    const char *doing;
} stages[] = {
    {mb_find_known_keys, "reading known_hosts"},
    {mb_gather_keys, "waiting for the SSH agent"},
    {wait_for_turn, "waiting to connect"},
    {connect_wire, "connecting"},
    {mb_offer_algorithms, "connecting"},
    {mb_shake_hands, "during the SSH handshake"},
    {mb_check_host_key, "checking the host key"},
    {mb_list_first_methods, "logging in"},
    {mb_try_keys, "logging in with a key"},
    {mb_list_methods, "logging in"},
    {mb_find_password, "logging in"},
    {mb_try_password, "logging in with a password"},
    {mb_try_interactive, "logging in with a password"},
    {start_over, "logging in"},
};

static size_t stage_of(enum mb_step (*step)(struct mb_session *session, struct mb_error *err))
{
    size_t stage = 0;

    while (stages[stage].step != step)
        stage++;
    return stage;
}

/* A server may want several methods, in any order. Each round uses up a key or a password. */
static enum mb_step start_over(struct mb_session *session, struct mb_error *err)
{
    if (session->login->methods_are_current && !mb_has_keys_to_offer(session))
        return mb_give_up(session, err);
    session->stage = stage_of(mb_check_host_key); /* as if that had just been done */
    return MB_STEP_DONE;
}

static const char *doing(const struct mb_session *session)
{
    return session->login ? stages[session->stage].doing : "starting a command";
}

static void free_login(struct mb_login *login)
{
    if (!login)
        return;
    mb_ticket_return(&login->ticket);
    mb_dial_free(login->dial);
    mb_ask_cancel(&login->asker);
    mb_agent_forget(&login->request);
    mb_buf_free(&login->remarks);
    mb_buf_free(&login->obstacle);
    mb_known_keys_free(&login->known);
    mb_known_keys_free(&login->portless);
    free(login->identities);
    free(login);
}

/* Its channels must be gone. */
static void free_session(struct mb_session *session)
{
    mb_list_remove(&session->node);
    mb_wire_close(&session->wire);
    free_login(session->login);
    mb_alarm_close(&session->deadline);
    mb_alarm_close(&session->probe);
    mb_connection_release(session->connection);
    free(session);
}

/* Starts again from the queue, if the server hung up before it named itself. */
static bool retry(struct mb_session *session, struct mb_error *err)
{
    if (!session->login || stages[session->stage].step != mb_shake_hands || !session->wire.lost[0])
        return false;
    const char *greeting = libssh2_session_banner_get(session->wire.ssh);
    if (greeting && mb_after(greeting, "SSH-"))
        return false;
    bool busy = mb_ssh_says_busy(greeting);
    if (busy)
        mb_fail(err, MB_ERR_UNREACHABLE, MB_SSH_BUSY_ADVICE);
    if (!mb_ssh_retry(session->connection, &session->login->ticket, busy))
        return false;
    mb_wire_close(&session->wire);
    mb_session_stop_clock(session);
    session->login->admitted = false;
    session->stage = stage_of(wait_for_turn);
    return true;
}

static void fail(struct mb_session *session, struct mb_error *err)
{
    /* A login that once served may have died while idle. The next one is not given that credit. */
    bool reroute = session->proven;

    if (retry(session, err))
        return;
    if (err->code == MB_ERR_UNSUPPORTED && session->wire.ssh)
        mb_ssh_remember_switch(session->connection, err->message);
    if (err->code == MB_ERR_UNSUPPORTED)
        reroute = mb_ssh_switch(session->connection, err->message, err) == 0;
    else if (err->code != MB_ERR_MEMORY)
        err->code = MB_ERR_UNREACHABLE;
    /* Streams hold the connection, so no logout can begin from within their events. */
    mb_channels_end(session, reroute, err);
    free_session(session);
}

/* PAM also has its say before the first command starts. */
static uint64_t seconds_allowed(const struct mb_session *session)
{
    bool authenticating = session->stage > stage_of(mb_check_host_key) && !session->proven;

    return (uint64_t)session->settings->timeout *
           (authenticating ? MB_TIMEOUTS_TO_AUTHENTICATE : 1);
}

static void on_deadline(void *owner)
{
    struct mb_session *session = owner;
    struct mb_error err;

    mb_fail(&err, MB_ERR_UNREACHABLE,
            "%s port %u: timed out after %" PRIu64 " s %s; -T allows more time",
            session->settings->hostname, session->settings->port, seconds_allowed(session),
            doing(session));
    fail(session, &err);
}

void mb_session_start_clock(struct mb_session *session)
{
    if (!session->leaving)
        mb_alarm_set(&session->deadline, seconds_allowed(session) * 1000, on_deadline);
}

void mb_session_stop_clock(struct mb_session *session)
{
    if (!session->leaving)
        mb_alarm_stop(&session->deadline);
}

static void on_probe_due(void *owner)
{
    struct mb_session *session = owner;

    if (!mb_channels_probe_interval(session))
        return;
    mb_wire_probe(&session->wire, MB_PROBES);
    mb_session_keep_alive(session);
    mb_session_turn(session);
}

void mb_session_keep_alive(struct mb_session *session)
{
    unsigned seconds = mb_channels_probe_interval(session);

    if (seconds)
        mb_alarm_set(&session->probe, seconds * UINT64_C(1000), on_probe_due);
}

static int fail_lost(struct mb_session *session, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_UNREACHABLE, "the connection to %s port %u was lost%s%s: %s",
                   session->settings->hostname, session->settings->port, session->login ? " " : "",
                   session->login ? doing(session) : "", mb_wire_error(&session->wire));
}

enum mb_step mb_session_stalled(struct mb_session *session, int result, struct mb_error *err)
{
    return result == LIBSSH2_ERROR_EAGAIN ? MB_STEP_WAITING : fail_lost(session, err);
}

static enum mb_step log_in(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;

    while (!login->accepted) {
        enum mb_step step = stages[session->stage].step(session, err);
        if (step != MB_STEP_DONE)
            return step;
        session->stage++;
        mb_session_start_clock(session);
    }
    double now = mb_now_ms();
    mb_trace(session->connection,
             "SSH: logged in with %s after %.1f ms (connect %.1f, handshake %.1f, login %.1f)",
             login->accepted, now - login->began, login->connected - login->began,
             login->greeted - login->connected, now - login->greeted);
    free_login(mb_take(&session->login));
    return MB_STEP_DONE;
}

/* Nobody waits for the server's answer to this. */
static void say_goodbye(struct mb_session *session)
{
    if (!session->login) {
        (void)libssh2_session_disconnect(session->wire.ssh, "done");
        mb_wire_end_turn(&session->wire);
    }
    free_session(session);
}

void mb_session_turn(void *owner)
{
    struct mb_session *session = owner;
    struct mb_error err;

    if (session->login && session->login->working) {
        if (!session->channel_count)
            (void)uv_cancel((uv_req_t *)&session->login->work);
        return;
    }
    if (session->login && !session->channel_count) {
        free_session(session);
        return;
    }
    enum mb_step step = session->login ? log_in(session, &err) : MB_STEP_DONE;
    if (step == MB_STEP_DONE)
        step = mb_channels_serve(session, &err);
    if (session->login && session->login->working)
        return;
    if (step != MB_STEP_FAILED && session->wire.lost[0])
        step = fail_lost(session, &err);
    if (step == MB_STEP_FAILED)
        fail(session, &err);
    else if (session->leaving && !session->channel_count)
        say_goodbye(session);
    else if (session->wire.ssh)
        mb_wire_end_turn(&session->wire);
}

static void on_lingered(void *session)
{
    mb_channels_end(session, false, NULL);
    say_goodbye(session);
}

void mb_libssh2_log_out(struct mb_connection *connection)
{
    mb_list_foreach(node, &connection->ssh->sessions) {
        struct mb_session *session = MB_CONTAINER(node, struct mb_session, node);
        session->leaving = true;
        /* Commands get a moment to clean up, so that nothing is left once we are gone. */
        if (!session->login)
            mb_alarm_set(&session->deadline, MB_LINGER_MS, on_lingered);
        mb_session_turn(session);
    }
}

static struct mb_session *new_session(struct mb_connection *connection, struct mb_error *err)
{
    mb_auto_free struct mb_session *session = calloc(1, sizeof *session);
    mb_auto_free struct mb_login *login = calloc(1, sizeof *login);

    if (!session || !login)
        return mb_fail_memory_null(err);
    if (mb_alarm_open(&session->deadline, connection->transports->loop, session, err) < 0 ||
        mb_alarm_open(&session->probe, connection->transports->loop, session, err) < 0) {
        mb_alarm_close(&session->deadline);
        return NULL;
    }
    login->asker = (struct mb_asker){.answered = mb_session_turn, .owner = session};
    login->request = (struct mb_agent_request){.wake = mb_session_turn, .owner = session};
    session->login = mb_take(&login);
    session->connection = connection;
    session->shared = connection->transports->ssh;
    session->settings = &connection->ssh->settings;
    session->capacity = MAX_CHANNELS;
    mb_list_init(&session->channels);
    mb_list_append(&connection->ssh->sessions, &session->node);
    connection->holds++;
    return mb_take(&session);
}

/* A connection logs in once more whenever its sessions are full. */
static struct mb_session *find_session(struct mb_connection *connection, struct mb_error *err)
{
    mb_list_foreach(node, &connection->ssh->sessions) {
        struct mb_session *session = MB_CONTAINER(node, struct mb_session, node);
        if (session->channel_count < session->capacity)
            return session;
    }
    return new_session(connection, err);
}

static int open_stream(struct mb_stream *stream, struct mb_error *err)
{
    struct mb_session *session = find_session(stream->connection, err);

    if (!session)
        return -1;
    int status = mb_channel_add(session, stream, err);
    mb_session_turn(session);
    return status;
}

static void push(struct mb_stream *stream)
{
    mb_session_turn(mb_channel_session(stream));
}

static void abandon(struct mb_stream *stream)
{
    struct mb_session *session = mb_channel_session(stream);

    mb_channel_abandon(stream);
    mb_session_turn(session);
}

const struct mb_transport_ops mb_libssh2_ops = {
    .open = open_stream, .push = push, .abandon = abandon};

static void free_known_hosts(void *file)
{
    mb_known_hosts_free(file);
}

void mb_libssh2_free_shared(struct mb_ssh_shared *shared)
{
    mb_table_free(&shared->known_hosts, free_known_hosts);
    mb_table_free(&shared->keys, mb_keyfile_free);
    mb_table_free(&shared->agents, mb_agent_free);
    if (!shared->libssh2_is_ready)
        return;
    pthread_mutex_lock(&library_lock);
    libssh2_exit();
    pthread_mutex_unlock(&library_lock);
}
