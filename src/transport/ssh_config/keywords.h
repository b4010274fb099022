/* The keywords of ssh_config, and which of them only OpenSSH can honour. */
#ifndef MB_TRANSPORT_SSH_CONFIG_KEYWORDS_H
#define MB_TRANSPORT_SSH_CONFIG_KEYWORDS_H

#include "base/common.h"

enum mb_ssh_role {
    MB_SSH_HONOURED, /* the libssh2 transport acts on it */
    MB_SSH_MOOT,     /* it makes no difference to a command on a link */
    MB_SSH_TUNING,   /* moot, and so usual in ssh_args that it causes no switch even there */
    MB_SSH_FOREIGN,  /* it takes OpenSSH, unless there is a value `off` and it has that */
};

struct mb_ssh_keyword {
    const char *name;
    enum mb_ssh_role role;
    const char *off;
};

/* In any case, or by an older name. NULL if we do not know it: it is then left to OpenSSH. */
const struct mb_ssh_keyword *mb_ssh_keyword(const char *name);

#endif
