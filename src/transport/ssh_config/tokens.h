/* The ~, %x and ${NAME} of ssh_config. */
#ifndef MB_TRANSPORT_SSH_CONFIG_TOKENS_H
#define MB_TRANSPORT_SSH_CONFIG_TOKENS_H

#include "transport/ssh_config/account.h"

struct mb_ssh_tokens {
    const struct mb_ssh_account *account;
    const char *original, *hostname, *user, *key_alias; /* NULL where not allowed */
    unsigned port;
};

/* Returns a new string for the caller to free. */
char *mb_ssh_expand(const struct mb_ssh_tokens *tokens, const char *text, struct mb_error *err);

#endif
