/* Logging in when no key was accepted, and saying why when nothing is. */
#include "transport/ssh2/session.h"

#include "transport/ssh_config/pattern.h"

#include <stdio.h>

static void note_methods(struct mb_login *login, const char *methods)
{
    (void)snprintf(login->methods, sizeof login->methods, "%s", methods);
    login->methods_are_current = true;
    /* The keys have done their part. */
    if (login->offered && !mb_ssh_match_list(methods, "publickey")) {
        mb_buf_truncate(&login->obstacle, 0);
        mb_buf_truncate(&login->remarks, 0);
    }
}

enum mb_step mb_list_methods(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;
    LIBSSH2_SESSION *ssh = session->wire.ssh;

    if (login->methods_are_current)
        return MB_STEP_DONE;
    const char *methods = mb_wire_list_methods(&session->wire, session->settings->user);
    if (methods)
        note_methods(login, methods);
    else if (libssh2_userauth_authenticated(ssh))
        login->accepted = "no credentials";
    else if (libssh2_session_last_errno(ssh) == LIBSSH2_ERROR_EAGAIN)
        return MB_STEP_WAITING;
    else
        return mb_give_up(session, err);
    return MB_STEP_DONE;
}

static bool may_ask_user(const struct mb_session *session)
{
    return !session->settings->batch && session->shared->answers.prompter;
}

/* The question counts against MaxAuthTries unless it comes first. But where no password can follow
 * the keys, putting it off saves a round trip. */
enum mb_step mb_list_first_methods(struct mb_session *session, struct mb_error *err)
{
    if (session->connection->endpoint.password || may_ask_user(session))
        return mb_list_methods(session, err);
    return MB_STEP_DONE;
}

static bool may_use(const struct mb_session *session, bool allowed, const char *method)
{
    return allowed && !session->login->distrusted &&
           mb_ssh_match_list(session->login->methods, method);
}

static bool may_use_password(const struct mb_session *session)
{
    return may_use(session, session->settings->try_password, "password");
}

static bool may_use_interactive(const struct mb_session *session)
{
    return may_use(session, session->settings->try_interactive, "keyboard-interactive");
}

enum mb_step mb_find_password(struct mb_session *session, struct mb_error *err)
{
    const struct mb_endpoint *endpoint = &session->connection->endpoint;
    struct mb_login *login = session->login;
    bool can_switch = endpoint->kind != MB_TRANSPORT_LIBSSH2;

    if (can_switch && !login->obstacle.len &&
        may_use(session, session->settings->try_gssapi, "gssapi-with-mic"))
        mb_buf_add_str(&login->obstacle, "other methods failed, and the server offers GSSAPI");
    if (!login->password)
        login->password = endpoint->password;
    if (login->password || !may_ask_user(session) ||
        !(may_use_password(session) || may_use_interactive(session)))
        return MB_STEP_DONE;
    /* libssh2 cannot wait for the user once the server has put its question. */
    if (can_switch && !login->obstacle.len && !may_use_password(session))
        mb_buf_add_str(&login->obstacle, "the server has questions for the user");
    /* The user is not troubled while OpenSSH may get in without. */
    if (can_switch && login->obstacle.len)
        return mb_give_up(session, err);
    mb_session_stop_clock(session);
    return mb_ask_password(&session->shared->answers, &login->asker, session->settings->user,
                           &login->password)
               ? MB_STEP_DONE
               : MB_STEP_WAITING;
}

static enum mb_step conclude(struct mb_session *session, bool *tried, int result,
                             struct mb_error *err)
{
    struct mb_login *login = session->login;

    if (result == LIBSSH2_ERROR_EAGAIN)
        return MB_STEP_WAITING;
    *tried = true;
    /* libssh2 does not tell a refusal from one step of several. */
    login->methods_are_current = false;
    if (result == LIBSSH2_ERROR_PASSWORD_EXPIRED)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "the password of %s has expired; change it with ssh",
                       session->settings->user);
    if (result == 0)
        login->accepted = "a password";
    return result && session->wire.lost[0] ? mb_give_up(session, err) : MB_STEP_DONE;
}

enum mb_step mb_try_password(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;

    if (!login->password || login->tried_password || !may_use_password(session))
        return MB_STEP_DONE;
    int result =
        libssh2_userauth_password(session->wire.ssh, session->settings->user, login->password);
    return conclude(session, &login->tried_password, result, err);
}

static LIBSSH2_USERAUTH_KBDINT_RESPONSE_FUNC(respond)
{
    struct mb_wire *wire = *abstract;
    struct mb_login *login = ((struct mb_session *)wire->owner)->login;
    char prompt[200];

    (void)name;
    (void)name_len;
    (void)instruction;
    (void)instruction_len;
    if (num_prompts < 1)
        return;
    (void)snprintf(prompt, sizeof prompt, "%.*s", (int)prompts[0].length,
                   prompts[0].text ? (const char *)prompts[0].text : "");
    if (num_prompts > 1 || prompts[0].echo || login->password_was_sent ||
        !mb_ssh_is_password_prompt(prompt)) {
        login->cannot_answer = true;
        mb_buf_truncate(&login->obstacle, 0);
        mb_buf_printf(&login->obstacle, "the server asks \"%s\"", prompt);
        return;
    }
    login->password_was_sent = true;
    responses[0].text = mb_wire_copy(wire, login->password, strlen(login->password));
    responses[0].length = responses[0].text ? (unsigned)strlen(login->password) : 0;
}

enum mb_step mb_try_interactive(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;
    const char *user = session->settings->user;

    if (!login->password || login->tried_interactive || !may_use_interactive(session))
        return MB_STEP_DONE;
    int result = libssh2_userauth_keyboard_interactive(session->wire.ssh, user, respond);
    /* The empty answer is only queued, so it never counts as a failed attempt. */
    return login->cannot_answer ? mb_give_up(session, err)
                                : conclude(session, &login->tried_interactive, result, err);
}

static const char *outcome(const struct mb_session *session)
{
    const struct mb_login *login = session->login;

    if (session->wire.lost[0])
        return session->wire.lost;
    if (login->distrusted)
        return "no key was accepted, and no password goes to a host whose key has changed";
    if (!may_use_password(session) && !may_use_interactive(session))
        return login->identity_count ? "no key was accepted; check -u and --private-key"
                                     : "there is no key to offer; give one with --private-key";
    if (login->password)
        return "the password was refused";
    return "no key was accepted, and there is no password; give a key with --private-key, or a "
           "password with -k";
}

enum mb_step mb_give_up(struct mb_session *session, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    const struct mb_login *login = session->login;

    if (session->wire.lost[0] && !strstr(session->wire.lost, "authentication"))
        return mb_session_stalled(session, LIBSSH2_ERROR_SOCKET_DISCONNECT, err);
    if (login->obstacle.len && session->connection->endpoint.kind != MB_TRANSPORT_LIBSSH2)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s", login->obstacle.data);
    mb_auto_buf struct mb_buf message = {0};
    mb_buf_printf(&message, "permission denied for %s@%s", settings->user, settings->hostname);
    if (login->methods[0])
        mb_buf_printf(&message, " (%s)", login->methods);
    mb_buf_printf(&message, ": %s%s", outcome(session), mb_buf_str(&login->remarks));
    if (login->obstacle.len)
        mb_buf_printf(&message, "; %s: use -c ssh or -c openssh", login->obstacle.data);
    return mb_fail(err, MB_ERR_UNREACHABLE, "%s", mb_buf_str(&message));
}
