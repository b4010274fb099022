/* Logging in with the agent's keys and with key files. */
#include "transport/ssh2/session.h"

#include "base/text.h"
#include "transport/ssh_config/pattern.h"

static void remark(struct mb_login *login, const struct mb_keyfile *file, const char *what)
{
    mb_buf_printf(&login->remarks, "; the key %s %s", file->path, what);
}

static void leave_to_openssh(struct mb_login *login, const struct mb_keyfile *file,
                             const char *what)
{
    if (!login->obstacle.len)
        mb_buf_printf(&login->obstacle, "%s%s %s", file ? "the key " : "a key in the agent",
                      file ? file->path : "", what);
}

/* Why libssh2 cannot sign with such a key, or NULL. */
static const char *limitation(const char *type)
{
    if (mb_streq(type, "ssh-rsa"))
        return MB_LIBSSH2_HAS_RSA ? NULL : "is RSA, which needs libssh2 1.11";
    if (strstr(type, "-cert-"))
        return "is a certificate";
    if (mb_after(type, "sk-"))
        return "is on a security key";
    if (!*type || mb_streq(type, "ssh-ed25519") || mb_after(type, "ecdsa-sha2-"))
        return NULL;
    return "is of a type that libssh2 lacks";
}

static bool is_allowed(const struct mb_ssh_settings *settings, const char *type)
{
    return mb_ssh_allows(settings->key_algorithms,
                         mb_streq(type, "ssh-rsa") ? "rsa-sha2-256" : type);
}

static bool is_listed(const struct mb_login *login, struct mb_blob public)
{
    for (size_t i = 0; public.len && i < login->identity_count; i++) {
        if (mb_blob_equal(login->identities[i].public, public))
            return true;
    }
    return false;
}

static void add_identity(struct mb_session *session, struct mb_blob public,
                         const struct mb_keyfile *file)
{
    struct mb_login *login = session->login;
    struct mb_key_type type = file ? file->type : mb_key_type(public);

    if (limitation(type.name)) {
        leave_to_openssh(login, file, limitation(type.name));
    } else if (!is_allowed(session->settings, type.name)) {
        leave_to_openssh(login, file, "may be ruled out by PubkeyAcceptedAlgorithms");
    } else if (!is_listed(login, public)) {
        if (mb_grow(&login->identities, login->identity_count, sizeof *login->identities))
            login->identities[login->identity_count++] = (struct mb_identity){public, file};
        else
            login->remarks.failed = true;
    }
}

/* Adds the agent's keys, or only the one that `file` names. */
static void add_agent_keys(struct mb_session *session, struct mb_blob keys,
                           const struct mb_keyfile *file)
{
    while (keys.len) {
        struct mb_blob public = mb_blob_string(&keys);
        if (!mb_blob_string(&keys).bad && public.len &&
            (!file || mb_blob_equal(public, mb_blob_of(&file->public))))
            add_identity(session, public, NULL);
    }
}

static void add_file(struct mb_session *session, const struct mb_keyfile *file, bool named)
{
    struct mb_login *login = session->login;

    if (file->has_certificate)
        leave_to_openssh(login, file, "has a certificate");
    if (is_listed(login, mb_blob_of(&file->public)))
        return;
    if (file->defect) {
        if (file->exists || named)
            remark(login, file, file->defect);
        return;
    }
    if (file->is_exotic)
        leave_to_openssh(login, file, "has a format or a cipher that libssh2 may lack");
    if (file->public.len || !file->encrypted)
        add_identity(session, mb_blob_of(&file->public), file);
}

static const struct mb_keyfile *key_file(struct mb_session *session, size_t index,
                                         struct mb_error *err)
{
    const char *path = session->settings->identities.items[index];
    struct mb_keyfile *known = mb_table_get(&session->shared->keys, path);

    if (known && mb_keyfile_is_current(known))
        return known;
    struct mb_keyfile *file = mb_keyfile_load(path, err);
    if (!file || mb_table_set(&session->shared->keys, path, file, err) < 0) {
        mb_keyfile_free(file);
        return NULL;
    }
    file->older = known;
    return file;
}

static enum mb_step list_agent_keys(struct mb_session *session, struct mb_blob *keys,
                                    struct mb_error *err)
{
    struct mb_login *login = session->login;
    const char *path = session->settings->agent;

    if (!path)
        return MB_STEP_DONE;
    if (!(login->agent = mb_table_get(&session->shared->agents, path))) {
        login->agent = mb_agent_new(session->connection->transports->loop, path, err);
        if (!login->agent || mb_table_set(&session->shared->agents, path, login->agent, err) < 0) {
            mb_agent_free(mb_take(&login->agent));
            return MB_STEP_FAILED;
        }
    }
    return mb_agent_keys(login->agent, &login->request, keys);
}

/* If our keys were refused, the server would count a failed login before ssh had its turn. */
static bool is_for_openssh(const struct mb_session *session)
{
    const struct mb_connection *connection = session->connection;
    struct mb_error ignored;

    if (!session->login->obstacle.len || connection->endpoint.kind == MB_TRANSPORT_LIBSSH2)
        return false;
    mb_auto_free char *program = mb_ssh_find_program(connection, &ignored);
    return program || (!session->login->identity_count && !connection->endpoint.password);
}

/* In ssh's order: named keys that the agent holds, the agent's others, and then the files. */
enum mb_step mb_gather_keys(struct mb_session *session, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    struct mb_login *login = session->login;
    struct mb_blob held = {0};
    const struct mb_keyfile *file;

    if (!settings->try_keys)
        return MB_STEP_DONE;
    enum mb_step step = list_agent_keys(session, &held, err);
    if (step != MB_STEP_DONE)
        return step;
    for (size_t i = 0; i < settings->identities.count; i++) {
        if (!(file = key_file(session, i, err)))
            return MB_STEP_FAILED;
        add_agent_keys(session, held, file);
    }
    if (!settings->identities_only)
        add_agent_keys(session, held, NULL);
    for (size_t i = 0; i < settings->identities.count; i++) {
        if (!(file = key_file(session, i, err)))
            return MB_STEP_FAILED;
        add_file(session, file, mb_streq(file->path, settings->private_key));
    }
    if (is_for_openssh(session))
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s", login->obstacle.data);
    return mb_buf_check(&login->remarks, err);
}

static const struct mb_identity *on_offer(const struct mb_session *session)
{
    return &session->login->identities[session->login->offered];
}

/* libssh2 calls this once the server has said that it would accept the key. */
static LIBSSH2_USERAUTH_PUBLICKEY_SIGN_FUNC(sign)
{
    struct mb_session *ours = *abstract;
    struct mb_login *login = ours->login;
    struct mb_blob signature, request = {.data = (const char *)data, .len = data_len};

    (void)session;
    login->key_is_wanted = true;
    if (on_offer(ours)->file)
        return -1;
    enum mb_step step =
        mb_agent_sign(login->agent, &login->request, on_offer(ours)->public, request, &signature);
    if (step == MB_STEP_WAITING)
        return LIBSSH2_ERROR_EAGAIN;
    if (step == MB_STEP_FAILED) {
        /* A key that is bound to certain hosts needs proof that only ssh can give. */
        leave_to_openssh(login, NULL, "would not sign for libssh2");
        return -1;
    }
    *sig = mb_wire_copy(&ours->wire, signature.data, signature.len);
    *sig_len = signature.len;
    return *sig ? 0 : -1;
}

/* For a key file, this only finds out whether the server wants it. */
static int offer_public_half(struct mb_session *session)
{
    struct mb_blob public = on_offer(session)->public;
    void *context = session;

    return libssh2_userauth_publickey(session->wire.ssh, session->settings->user,
                                      (const unsigned char *)public.data, public.len, sign,
                                      &context);
}

static int offer_file(struct mb_session *session)
{
    const struct mb_keyfile *file = on_offer(session)->file;
    const char *user = session->settings->user, *passphrase = session->login->passphrase;
    mb_auto_buf struct mb_buf public = {0};

    /* From memory libssh2 first tries the key as PEM, which costs as much as the key exchange.
     * From a file it does not, but then it wants the public half in a tidy file too. */
    if (file->public_path && !file->encrypted && mb_streq(file->type.name, "ssh-ed25519"))
        return libssh2_userauth_publickey_fromfile(session->wire.ssh, user, file->public_path,
                                                   file->path, "");
    /* Given this, libssh2 reads the private key only to sign. */
    if (file->public.len)
        mb_key_add_text(&public, mb_blob_of(&file->public));
    return libssh2_userauth_publickey_frommemory(session->wire.ssh, user, strlen(user), public.data,
                                                 public.len, file->text.data, file->text.len,
                                                 passphrase ? passphrase : "");
}

static void work(uv_work_t *request)
{
    struct mb_session *session = request->data;

    session->login->work_result = offer_file(session);
}

static void after_work(uv_work_t *request, int status)
{
    struct mb_session *session = request->data;

    session->login->working = false;
    session->login->worked = status == 0;
    mb_session_start_clock(session);
    mb_session_turn(session);
}

/* libssh2 derives the key from the passphrase anew for each login, which takes a tenth of a second
 * or more. It does so when the server's answer arrives: that call is made off the loop. */
static int offer_encrypted_file(struct mb_session *session)
{
    struct mb_login *login = session->login;

    if (login->worked) {
        login->worked = false;
        return login->work_result;
    }
    if (!session->wire.readable)
        return offer_file(session);
    login->work.data = session;
    login->working = true;
    mb_watch_for(&session->wire.watch, 0);
    mb_session_stop_clock(session);
    (void)uv_queue_work(session->connection->transports->loop, &login->work, work, after_work);
    return LIBSSH2_ERROR_EAGAIN;
}

/* The passphrase is asked for only if the server wants this key. */
static int offer_locked_file(struct mb_session *session)
{
    struct mb_login *login = session->login;
    const struct mb_keyfile *file = on_offer(session)->file;

    if (!login->key_is_wanted) {
        int result = offer_public_half(session);
        if (!login->key_is_wanted)
            return result;
    }
    if (!login->passphrase && !session->settings->batch) {
        mb_session_stop_clock(session);
        if (!mb_ask_passphrase(&session->shared->answers, &login->asker, file->path,
                               &login->passphrase))
            return LIBSSH2_ERROR_EAGAIN;
        mb_session_start_clock(session);
    }
    if (!login->passphrase || !*login->passphrase) {
        remark(login, file, "needs its passphrase: add it to an agent, or run on a terminal");
        return LIBSSH2_ERROR_FILE;
    }
    int result = offer_encrypted_file(session);
    if (result == 0 || result == LIBSSH2_ERROR_EAGAIN)
        return result;
    remark(login, file, "was not unlocked by that passphrase");
    return result;
}

bool mb_has_keys_to_offer(const struct mb_session *session)
{
    const struct mb_login *login = session->login;

    return login->offered < login->identity_count &&
           (!login->methods[0] || mb_ssh_match_list(login->methods, "publickey"));
}

enum mb_step mb_try_keys(struct mb_session *session, struct mb_error *err)
{
    struct mb_login *login = session->login;

    while (mb_has_keys_to_offer(session)) {
        const struct mb_keyfile *file = on_offer(session)->file;
        int result = !file             ? offer_public_half(session)
                     : file->encrypted ? offer_locked_file(session)
                                       : offer_file(session);
        if (result == LIBSSH2_ERROR_EAGAIN)
            return MB_STEP_WAITING;
        if (result == 0) {
            login->accepted = file ? file->path : "a key in the agent";
            break;
        }
        if (session->wire.lost[0])
            return mb_give_up(session, err);
        if (file && !file->encrypted && result == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED)
            leave_to_openssh(login, file, "did not work with libssh2");
        mb_agent_forget(&login->request);
        login->key_is_wanted = false;
        login->passphrase = NULL;
        login->offered++;
        mb_session_start_clock(session);
        /* libssh2 also gives this for a key that was accepted as one step of several. */
        if (result == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED) {
            login->methods_are_current = false;
            break;
        }
    }
    return MB_STEP_DONE;
}
