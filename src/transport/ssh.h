/* What the two SSH transports share, and the choice between them. */
#ifndef MB_TRANSPORT_SSH_H
#define MB_TRANSPORT_SSH_H

#include "transport/answers.h"
#include "transport/gate.h"
#include "transport/internal.h"
#include "transport/ssh_config/settings.h"

#define MB_SSH_TRUST_ADVICE                                                                        \
    "check it and accept it on a terminal, add it to known_hosts, or set StrictHostKeyChecking "   \
    "accept-new"

#define MB_SSH_BUSY_ADVICE                                                                         \
    "the server keeps turning logins away: it has too many at once (MaxStartups), or has shut "    \
    "this address out after failed ones (PerSourcePenalties)"

extern const struct mb_transport_ops mb_libssh2_ops, mb_openssh_ops;

/* One for a run, made when the first host needs SSH. A file is read on first use, and again
 * only if it has changed. */
struct mb_ssh_shared {
    struct mb_ssh_account account;
    struct mb_answers answers;
    struct mb_table configs, known_hosts, keys, agents; /* by path */
    struct mb_table gates;
    struct mb_table
        switch_reasons; /* by user@host:port, why a login there had to move to OpenSSH */
    bool libssh2_is_ready;
};

/* One for a connection. */
struct mb_ssh_host {
    struct mb_ssh_settings settings;
    struct mb_strv leading_words, extra_words; /* of ssh_args, and of ssh_extra_args */
    struct mb_ssh_config options;
    char *config_file; /* what ssh is to get with -F, or NULL */
    bool uses_openssh;
    struct mb_list sessions; /* of libssh2 */
};

/* Reads the host's settings if it has not yet, and chooses its transport. */
const struct mb_transport_ops *mb_ssh_choose(struct mb_connection *connection,
                                             struct mb_error *err);

/* Moves the host to OpenSSH because of `reason`; or fails, if the user insists on libssh2. */
int mb_ssh_switch(struct mb_connection *connection, const char *reason, struct mb_error *err);

/* A login that moves to OpenSSH halfway is a failed one to the server, which soon shuts out an
 * address that has many. So the reason is kept for other hosts that are the same account. The
 * second gives it, or NULL. */
void mb_ssh_remember_switch(struct mb_connection *connection, const char *reason);
const char *mb_ssh_earlier_switch(const struct mb_connection *connection);

/* The path of the host's ssh program, for the caller to free; NULL if there is none. */
char *mb_ssh_find_program(const struct mb_connection *connection, struct mb_error *err);

/* Takes a place in the queue for the host's server or jump host. */
int mb_ssh_take_ticket(struct mb_connection *connection, struct mb_ticket *ticket,
                       void (*go)(void *owner), void *owner, struct mb_error *err);

/* The server hung up before it named itself. Returns whether the login will be tried again; `busy`
 * is what mb_ssh_says_busy() makes of its words. */
bool mb_ssh_retry(struct mb_connection *connection, struct mb_ticket *ticket, bool busy);

/* Whether a server's first line, which may be NULL, means that it takes no login just now. */
bool mb_ssh_says_busy(const char *greeting);

/* Whether a server's prompt asks for the login password, and not for a code or a new password. */
bool mb_ssh_is_password_prompt(const char *prompt);

/* Traces the start of a login. */
void mb_ssh_announce(const struct mb_connection *connection, const char *transport);

/* The connection has no streams left, and will get no more. */
void mb_libssh2_log_out(struct mb_connection *connection);
void mb_libssh2_free_shared(struct mb_ssh_shared *shared);

/* Both take NULL. */
void mb_ssh_host_free(struct mb_ssh_host *host);
void mb_ssh_shared_free(struct mb_ssh_shared *shared);

#endif
