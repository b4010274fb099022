/* Users and groups without NSS, which a static program cannot load: /etc/passwd and /etc/group are
 * read directly, and getent is asked about whatever they lack.
 */
#ifndef MB_NATIVE_ACCOUNTS_H
#define MB_NATIVE_ACCOUNTS_H

#include "base/common.h"

enum account_database {
    USERS,
    GROUPS,
};

/* The fields of an entry. A group has only the name and the id. */
enum account_field {
    ACCOUNT_NAME,
    ACCOUNT_ID = 2,
    ACCOUNT_GROUP_ID,
    ACCOUNT_GECOS,
    ACCOUNT_HOME,
    ACCOUNT_SHELL,
    ACCOUNT_FIELDS,
};

/* An entry's fields, or NULL if there is no such entry. */
char **account_named(enum account_database database, const char *name);
char **account_numbered(enum account_database database, uint32_t id);

/* The same without getent, for the runner, whose children must all be its own to wait for. */
char **account_in_file(enum account_database database, const char *name);

/* Reads a number as itself, and looks up anything else. False if there is no such name. */
bool account_id(enum account_database database, const char *name, uint32_t *id);

#endif
