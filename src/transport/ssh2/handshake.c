/* Agreeing on algorithms, and making sure of the host. */
#include "transport/ssh2/session.h"

#include "base/text.h"
#include "transport/ssh_config/pattern.h"

#include <strings.h>

/* libssh2's defaults include SHA-1, CBC, RC4 and MD5. */
static const char *const exchanges[] = {"curve25519-sha256",
                                        "curve25519-sha256@libssh.org",
                                        "ecdh-sha2-nistp256",
                                        "ecdh-sha2-nistp384",
                                        "ecdh-sha2-nistp521",
                                        "diffie-hellman-group14-sha256",
                                        "diffie-hellman-group16-sha512",
                                        NULL};
static const char *const ciphers[] = {"aes128-gcm@openssh.com",
                                      "aes256-gcm@openssh.com",
                                      "aes128-ctr",
                                      "aes192-ctr",
                                      "aes256-ctr",
                                      NULL};
static const char *const macs[] = {"hmac-sha2-256", "hmac-sha2-512",
                                   "hmac-sha2-256-etm@openssh.com", "hmac-sha2-512-etm@openssh.com",
                                   NULL};
static const char *const host_keys[] = {"ssh-ed25519",
                                        "ecdsa-sha2-nistp256",
                                        "ecdsa-sha2-nistp384",
                                        "ecdsa-sha2-nistp521",
                                        "rsa-sha2-512",
                                        "rsa-sha2-256",
                                        NULL};

/* Not methods, but how a client asks for RSA with SHA-2 and for the strict key exchange. */
#define KEX_EXTENSIONS "ext-info-c,kex-strict-c-v00@openssh.com"
/* The bytes of an RSA public key that are not its modulus. */
#define RSA_OVERHEAD 23

static struct mb_known_hosts *known_hosts(struct mb_session *session, const char *path,
                                          struct mb_error *err)
{
    struct mb_table *files = &session->shared->known_hosts;
    struct mb_known_hosts *file = mb_table_get(files, path);

    if (file)
        return mb_known_hosts_refresh(file, err) < 0 ? NULL : file;
    if ((file = mb_known_hosts_load(path, err)) && mb_table_set(files, path, file, err) < 0)
        mb_known_hosts_free(mb_take(&file));
    return file;
}

static int look_up(struct mb_session *session, const char *name, struct mb_known_keys *found,
                   struct mb_error *err)
{
    const struct mb_strv *lists[] = {&session->settings->user_known_hosts,
                                     &session->settings->global_known_hosts};

    mb_known_keys_free(found);
    for (size_t list = 0; list < MB_COUNT(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const struct mb_known_hosts *file = known_hosts(session, lists[list]->items[i], err);
            if (!file || mb_known_hosts_find(file, name, found, err) < 0)
                return -1;
        }
    }
    return 0;
}

static bool signs_with(const struct mb_known_key *entry, const char *algorithm)
{
    struct mb_key_type type = mb_key_type(mb_blob_of(&entry->key));

    if (mb_after(algorithm, "rsa-"))
        return MB_LIBSSH2_HAS_RSA && mb_streq(type.name, "ssh-rsa");
    return mb_streq(type.name, algorithm);
}

static bool can_verify(const struct mb_known_key *entry)
{
    for (const char *const *algorithm = host_keys; *algorithm; algorithm++) {
        if (signs_with(entry, *algorithm))
            return entry->marker == MB_KEY_PLAIN;
    }
    return false;
}

/* An entry that vouches for the host in a way that only OpenSSH can check, or NULL. */
static const struct mb_known_key *unverifiable_key(const struct mb_known_keys *known)
{
    for (size_t i = 0; i < known->count; i++) {
        if (known->items[i].marker != MB_KEY_REVOKED && !can_verify(&known->items[i]))
            return &known->items[i];
    }
    return NULL;
}

enum mb_step mb_find_known_keys(struct mb_session *session, struct mb_error *err)
{
    struct mb_known_keys *known = &session->login->known;
    bool forced = session->connection->endpoint.kind == MB_TRANSPORT_LIBSSH2, verifiable = false;
    const struct mb_known_key *authority = NULL;

    if (look_up(session, session->settings->key_name, known, err) < 0)
        return MB_STEP_FAILED;
    for (size_t i = 0; i < known->count; i++) {
        verifiable |= can_verify(&known->items[i]);
        if (known->items[i].marker == MB_KEY_AUTHORITY)
            authority = &known->items[i];
    }
    if (authority && !(forced && verifiable))
        return mb_fail(err, MB_ERR_UNSUPPORTED, "a host certificate (@cert-authority, %s:%zu)",
                       authority->path, authority->line);
    const struct mb_known_key *other = verifiable ? NULL : unverifiable_key(known);
    if (!other)
        return MB_STEP_DONE;
    struct mb_key_type type = mb_key_type(mb_blob_of(&other->key));
    return mb_fail(err, MB_ERR_UNSUPPORTED, "the known host key is %s (%s:%zu)%s", type.name,
                   other->path, other->line,
                   mb_streq(type.name, "ssh-rsa") ? ", and RSA needs libssh2 1.11" : "");
}

static bool is_recorded(const struct mb_known_keys *known, const char *algorithm)
{
    for (size_t i = 0; i < known->count; i++) {
        if (known->items[i].marker == MB_KEY_PLAIN && signs_with(&known->items[i], algorithm))
            return true;
    }
    return false;
}

/* The types that we hold a key of come first, or a known host would look changed. The others are
 * left out if a type that we lack might be the right one. */
static void order_host_keys(const struct mb_known_keys *known, const char **ordered)
{
    for (const char *const *algorithm = host_keys; *algorithm; algorithm++) {
        if (is_recorded(known, *algorithm))
            *ordered++ = *algorithm;
    }
    for (const char *const *algorithm = host_keys; *algorithm && !unverifiable_key(known);
         algorithm++) {
        if (!is_recorded(known, *algorithm))
            *ordered++ = *algorithm;
    }
    *ordered = NULL;
}

/* libssh2 1.10 would drop the names that it lacks, but with an overlapping memcpy(). */
static void add_usable(struct mb_buf *names, LIBSSH2_SESSION *ssh, int method,
                       const char *const *ours, const char *setting)
{
    const char **supported = NULL;
    int count = libssh2_session_supported_algs(ssh, method, &supported);

    for (; *ours; ours++) {
        for (int i = 0; i < count; i++) {
            if (mb_streq(*ours, supported[i]) && mb_ssh_allows(setting, *ours))
                mb_buf_printf(names, "%s%s", names->len ? "," : "", *ours);
        }
    }
    if (count > 0)
        libssh2_free(ssh, supported);
}

enum mb_step mb_offer_algorithms(struct mb_session *session, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    const char *ordered[MB_COUNT(host_keys)];
    const struct {
        int method;
        const char *const *ours;
        const char *keyword, *setting;
    } lists[] = {
        {LIBSSH2_METHOD_KEX, exchanges, "KexAlgorithms", settings->kex},
        {LIBSSH2_METHOD_HOSTKEY, ordered, "HostKeyAlgorithms", settings->host_key_algorithms},
        {LIBSSH2_METHOD_CRYPT_CS, ciphers, "Ciphers", settings->ciphers},
        {LIBSSH2_METHOD_CRYPT_SC, ciphers, "Ciphers", settings->ciphers},
        {LIBSSH2_METHOD_MAC_CS, macs, "MACs", settings->macs},
        {LIBSSH2_METHOD_MAC_SC, macs, "MACs", settings->macs},
    };

    order_host_keys(&session->login->known, ordered);
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        mb_auto_buf struct mb_buf names = {0};
        add_usable(&names, session->wire.ssh, lists[i].method, lists[i].ours, lists[i].setting);
        if (names.len && lists[i].method == LIBSSH2_METHOD_KEX && MB_LIBSSH2_HAS_RSA)
            mb_buf_add_str(&names, "," KEX_EXTENSIONS);
        if (mb_buf_check(&names, err) < 0)
            return MB_STEP_FAILED;
        if (!names.len ||
            libssh2_session_method_pref(session->wire.ssh, lists[i].method, names.data))
            return mb_fail(err, MB_ERR_UNSUPPORTED, "%s allows no algorithm that libssh2 has",
                           lists[i].keyword);
    }
    return MB_STEP_DONE;
}

enum mb_step mb_shake_hands(struct mb_session *session, struct mb_error *err)
{
    LIBSSH2_SESSION *ssh = session->wire.ssh;
    int result = mb_wire_shake_hands(&session->wire);

    if (result == LIBSSH2_ERROR_KEX_FAILURE)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "the server wants an algorithm that libssh2 lacks");
    if (result != 0)
        return mb_session_stalled(session, result, err);
    session->login->greeted = mb_now_ms();
    mb_log(session->connection->transports->log, MB_LOG_DEBUG, session->connection->endpoint.name,
           "SSH: %s: %s, %s, %s", libssh2_session_banner_get(ssh),
           libssh2_session_methods(ssh, LIBSSH2_METHOD_KEX),
           libssh2_session_methods(ssh, LIBSSH2_METHOD_HOSTKEY),
           libssh2_session_methods(ssh, LIBSSH2_METHOD_CRYPT_CS));
    return MB_STEP_DONE;
}

/* The key that the host showed. */
struct shown {
    struct mb_blob key;
    struct mb_key_type type;
    const char *fingerprint;
    enum mb_key_verdict verdict;
    const struct mb_known_key *entry;
};

static int judge(struct mb_session *session, struct shown *shown, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    struct mb_known_keys *known = &session->login->known;

    shown->verdict = mb_known_keys_judge(known, shown->key, &shown->entry);
    if (shown->verdict != MB_KEY_IS_UNKNOWN)
        return 0;
    /* Another login may have added it by now. */
    if (look_up(session, settings->key_name, known, err) < 0)
        return -1;
    shown->verdict = mb_known_keys_judge(known, shown->key, &shown->entry);
    if (shown->verdict != MB_KEY_IS_UNKNOWN || !settings->portless_name)
        return 0;
    /* As with ssh, an entry without the port can vouch for a key, but not against it. */
    struct mb_known_keys *portless = &session->login->portless;
    if (look_up(session, settings->portless_name, portless, err) < 0)
        return -1;
    enum mb_key_verdict verdict = mb_known_keys_judge(portless, shown->key, &shown->entry);
    shown->verdict = verdict == MB_KEY_IS_CHANGED ? MB_KEY_IS_UNKNOWN : verdict;
    return 0;
}

static enum mb_step ask_user(struct mb_session *session, const struct shown *shown,
                             struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    mb_auto_free char *question =
        mb_format("The authenticity of host '%s' can't be established.\n"
                  "Its %s key fingerprint is %s.\n"
                  "Are you sure you want to continue connecting (yes/no/[fingerprint])? ",
                  settings->key_name, shown->type.name, shown->fingerprint);
    const char *answer = NULL;

    if (settings->checking == MB_CHECK_ASK && !settings->batch &&
        !mb_ask(&session->shared->answers, &session->login->asker, question, 0, &answer)) {
        mb_session_stop_clock(session);
        return MB_STEP_WAITING;
    }
    if (answer && (strcasecmp(answer, "yes") == 0 || mb_streq(answer, shown->fingerprint)))
        return MB_STEP_DONE;
    if (answer)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "host key verification failed: the key of %s was not accepted with 'yes'",
                       settings->key_name);
    return mb_fail(
        err, MB_ERR_UNREACHABLE,
        "host key verification failed: the host key of %s is unknown (%s %s); " MB_SSH_TRUST_ADVICE,
        settings->key_name, shown->type.name, shown->fingerprint);
}

static enum mb_step accept_new_key(struct mb_session *session, const struct shown *shown,
                                   struct mb_error *err)
{
    const struct mb_ssh_settings *settings = session->settings;
    const struct mb_connection *connection = session->connection;

    if (settings->checking == MB_CHECK_ASK || settings->checking == MB_CHECK_STRICT) {
        enum mb_step step = ask_user(session, shown, err);
        if (step != MB_STEP_DONE)
            return step;
    }
    if (!settings->user_known_hosts.count)
        return MB_STEP_DONE;
    struct mb_known_hosts *file = known_hosts(session, settings->user_known_hosts.items[0], err);
    if (!file)
        return MB_STEP_FAILED;
    /* People name this file to have nothing remembered. */
    if (mb_streq(file->path, "/dev/null"))
        return MB_STEP_DONE;
    if (mb_known_hosts_add(file, settings->key_name, settings->hash_known_hosts, shown->key, err) <
        0)
        mb_log(connection->transports->log, MB_LOG_WARNING, connection->endpoint.name, "%s",
               err->message);
    else
        mb_trace(connection, "SSH: added the host key %s to %s", shown->fingerprint, file->path);
    return MB_STEP_DONE;
}

static enum mb_step meet_changed_key(struct mb_session *session, const struct shown *shown,
                                     struct mb_error *err)
{
    const struct mb_connection *connection = session->connection;
    const char *name = session->settings->key_name;

    mb_fail(
        err, MB_ERR_UNREACHABLE,
        "the host key of %s has changed: it is %s %s, not the one at %s:%zu. Someone may be "
        "intercepting the connection; if the change is expected, run ssh-keygen -f '%s' -R '%s'",
        name, shown->type.name, shown->fingerprint, shown->entry->path, shown->entry->line,
        shown->entry->path, name);
    if (session->settings->checking != MB_CHECK_OFF)
        return mb_fail_within(err, "host key verification failed");
    mb_log(connection->transports->log, MB_LOG_WARNING, connection->endpoint.name, "%s",
           err->message);
    session->login->distrusted = true;
    return MB_STEP_DONE;
}

enum mb_step mb_check_host_key(struct mb_session *session, struct mb_error *err)
{
    mb_auto_buf struct mb_buf fingerprint = {0};
    struct shown shown = {0};

    shown.key.data = libssh2_session_hostkey(session->wire.ssh, &shown.key.len, NULL);
    if (!shown.key.data)
        return mb_fail(err, MB_ERR_UNREACHABLE, "the server showed no host key");
    shown.type = mb_key_type(shown.key);
    mb_key_add_fingerprint(&fingerprint, shown.key);
    shown.fingerprint = fingerprint.data;
    if (mb_buf_check(&fingerprint, err) < 0 || judge(session, &shown, err) < 0)
        return MB_STEP_FAILED;
    if (mb_streq(shown.type.name, "ssh-rsa") &&
        shown.key.len < session->settings->min_rsa_bits / 8 + RSA_OVERHEAD)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "the host's RSA key is shorter than RequiredRSASize");
    if (shown.verdict == MB_KEY_IS_UNKNOWN)
        return accept_new_key(session, &shown, err);
    mb_ask_cancel(&session->login->asker);
    if (shown.verdict == MB_KEY_IS_CHANGED)
        return meet_changed_key(session, &shown, err);
    if (shown.verdict == MB_KEY_IS_REVOKED)
        return mb_fail(err, MB_ERR_UNREACHABLE,
                       "host key verification failed: the host key of %s is revoked (%s:%zu)",
                       session->settings->key_name, shown.entry->path, shown.entry->line);
    return MB_STEP_DONE;
}
