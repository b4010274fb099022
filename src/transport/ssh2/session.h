/* One login through libssh2, from the first lookup to the logout, and the channels on it.
 *
 * A step that fails with MB_ERR_UNSUPPORTED means that OpenSSH might succeed, and says why.
 */
#ifndef MB_TRANSPORT_SSH2_SESSION_H
#define MB_TRANSPORT_SSH2_SESSION_H

#include "transport/dial.h"
#include "transport/ssh.h"
#include "transport/ssh2/agent.h"
#include "transport/ssh2/keyfile.h"
#include "transport/ssh2/wire.h"
#include "transport/ssh_config/known_hosts.h"

/* Before 1.11, libssh2 signs and verifies with RSA only through SHA-1, which servers refuse. */
#define MB_LIBSSH2_HAS_RSA (libssh2_version(0x010b00) != NULL)

/* A key to offer. */
struct mb_identity {
    struct mb_blob public;
    const struct mb_keyfile *file; /* NULL for one that the agent holds */
};

/* What is needed only until the login is over. */
struct mb_login {
    struct mb_ticket ticket;
    struct mb_dial *dial;
    struct mb_asker asker;
    double began, connected, greeted;
    bool admitted;

    struct mb_known_keys known, portless;
    bool distrusted; /* the key has changed and checking is off: it gets no password */

    struct mb_agent *agent;
    struct mb_agent_request request;
    struct mb_identity *identities;
    size_t identity_count, offered;
    bool key_is_wanted; /* the server would accept the identity on offer */

    /* A call that decrypts a key runs on a worker thread, which has the wire to itself. */
    uv_work_t work;
    const char *passphrase;
    int work_result;
    bool working, worked;

    char methods[200];        /* what the server offers; empty until it is asked */
    bool methods_are_current; /* no attempt since then can have been a step of several */
    bool tried_password, tried_interactive;
    bool password_was_sent, cannot_answer;
    const char *password;

    const char *accepted;   /* what let us in */
    struct mb_buf remarks;  /* what did not, for the message */
    struct mb_buf obstacle; /* what OpenSSH could try, and we cannot */
};

struct mb_session {
    struct mb_list node;
    struct mb_connection *connection;
    struct mb_ssh_shared *shared;
    const struct mb_ssh_settings *settings;
    struct mb_wire wire;
    struct mb_alarm deadline, probe;
    size_t stage;
    struct mb_login *login; /* NULL once logged in */

    struct mb_list channels;
    size_t channel_count, capacity;
    struct mb_channel *opening; /* libssh2 opens one at a time */
    bool proven;                /* a command has started */
    bool leaving;
};

/* session.c */

/* Does all that can be done now for `owner`, a session, which may be gone afterwards. */
void mb_session_turn(void *owner);

/* Gives the session its timeout afresh, or stops the clock while it waits for no server. */
void mb_session_start_clock(struct mb_session *session);
void mb_session_stop_clock(struct mb_session *session);

/* Makes sure from now on that the server is there, for as long as a stream asks for that. */
void mb_session_keep_alive(struct mb_session *session);

/* For a libssh2 call that did not succeed: waiting if it would block, otherwise failed. */
enum mb_step mb_session_stalled(struct mb_session *session, int result, struct mb_error *err);

/* handshake.c: the stages of a login, each called until it is done. */
enum mb_step mb_find_known_keys(struct mb_session *session, struct mb_error *err);
enum mb_step mb_offer_algorithms(struct mb_session *session, struct mb_error *err);
enum mb_step mb_shake_hands(struct mb_session *session, struct mb_error *err);
enum mb_step mb_check_host_key(struct mb_session *session, struct mb_error *err);

/* keys.c and password.c: further stages. Those that try to log in set login->accepted. */
enum mb_step mb_gather_keys(struct mb_session *session, struct mb_error *err);
enum mb_step mb_list_first_methods(struct mb_session *session, struct mb_error *err);
enum mb_step mb_try_keys(struct mb_session *session, struct mb_error *err);
enum mb_step mb_list_methods(struct mb_session *session, struct mb_error *err);
enum mb_step mb_find_password(struct mb_session *session, struct mb_error *err);
enum mb_step mb_try_password(struct mb_session *session, struct mb_error *err);
enum mb_step mb_try_interactive(struct mb_session *session, struct mb_error *err);
enum mb_step mb_give_up(struct mb_session *session, struct mb_error *err);

/* Whether a key is left that the server may take. */
bool mb_has_keys_to_offer(const struct mb_session *session);

/* channel.c */
int mb_channel_add(struct mb_session *session, struct mb_stream *stream, struct mb_error *err);
struct mb_session *mb_channel_session(const struct mb_stream *stream);
void mb_channel_abandon(struct mb_stream *stream);

/* The shortest probe_interval of a stream whose command is running, or 0. */
unsigned mb_channels_probe_interval(const struct mb_session *session);

/* Moves data both ways on every channel, until none gets further. */
int mb_channels_serve(struct mb_session *session, struct mb_error *err);

/* Lets go of every stream. Those whose command was not yet sent are opened afresh if `reroute`; the
 * others end with `failure`. */
void mb_channels_end(struct mb_session *session, bool reroute, const struct mb_error *failure);

#endif
