/* The user who runs us, as ssh sees them. */
#ifndef MB_TRANSPORT_SSH_CONFIG_ACCOUNT_H
#define MB_TRANSPORT_SSH_CONFIG_ACCOUNT_H

#include "base/error.h"

struct mb_ssh_account {
    char *name;
    char *home;
    bool home_is_moved; /* $HOME is not the home that ssh would look in */
};

int mb_ssh_account_init(struct mb_ssh_account *account, struct mb_error *err);
void mb_ssh_account_free(struct mb_ssh_account *account);

#endif
