/* How to log in to one host: its endpoint, ssh's options and ssh_config together, first value
 * first. */
#ifndef MB_TRANSPORT_SSH_CONFIG_SETTINGS_H
#define MB_TRANSPORT_SSH_CONFIG_SETTINGS_H

#include "transport/ssh_config/account.h"
#include "transport/ssh_config/ssh_config.h"
#include "transport/transport.h"

enum mb_key_checking {
    MB_CHECK_ASK,
    MB_CHECK_STRICT,
    MB_CHECK_ACCEPT_NEW,
    MB_CHECK_OFF,
};

struct mb_ssh_settings {
    char *host; /* as it was given, less any "user@" */
    char *hostname, *user;
    unsigned port, timeout;
    int family;
    bool user_is_chosen;

    char *key_name;      /* the host's name in known_hosts */
    char *portless_name; /* another that will do, or NULL */
    struct mb_strv user_known_hosts, global_known_hosts;
    enum mb_key_checking checking;
    bool hash_known_hosts;
    unsigned min_rsa_bits;

    struct mb_strv identities;
    char *private_key; /* the endpoint's, among them; NULL if only ssh can expand it */
    char *agent;       /* its socket, or NULL */
    bool identities_only, batch;
    bool try_keys, try_password, try_interactive, try_gssapi;

    /* For mb_ssh_allows(). These and `proxy` are borrowed from the lines. */
    const char *kex, *ciphers, *macs, *host_key_algorithms, *key_algorithms;
    struct mb_strv env; /* NAME=VALUE */

    const struct mb_ssh_line *proxy;
    bool undecided;   /* a Match line may change any of this */
    char *obstacle;   /* what libssh2 cannot honour, or NULL */
    char *preference; /* why OpenSSH would serve better, or NULL */
};

/* Fills in the zeroed `settings`, which are to be freed even on failure. */
int mb_ssh_settings_init(struct mb_ssh_settings *settings, const struct mb_endpoint *endpoint,
                         const struct mb_ssh_config *options, const struct mb_ssh_config *config,
                         const struct mb_ssh_account *account, struct mb_error *err);
void mb_ssh_settings_free(struct mb_ssh_settings *settings);

/* Whether ssh is sure to connect straight to `hostname`. */
static inline bool mb_ssh_is_direct(const struct mb_ssh_settings *settings)
{
    return !settings->proxy && !settings->undecided;
}

#endif
