/* Changing users and groups: with shadow's tools, or on a host that lacks them in the files
 * themselves. Busybox's applets would not do: none changes an account, and OpenWrt has none at all.
 */
#ifndef MB_NATIVE_FULL_PASSWD_H
#define MB_NATIVE_FULL_PASSWD_H

#include "native/accounts.h"
#include "native/full/tool.h"

#include <sys/types.h>

#define SECONDS_PER_DAY 86400

/* The fields of /etc/shadow and /etc/group that enum account_field has no name for. */
enum {
    SHADOW_PASSWORD = 1,
    SHADOW_LAST_CHANGE,
    SHADOW_MIN_DAYS,
    SHADOW_MAX_DAYS,
    SHADOW_EXPIRY = 7,
    SHADOW_FIELDS = 9,
    GROUP_MEMBERS = 3,
    GROUP_FIELDS,
};

/* What is NULL or false stays as it is, or gets the host's default. A group has only `id`. */
struct account_change {
    const char *id;
    const char *group;  /* the primary one, by name */
    const char *groups; /* all the others, separated by commas */
    const char *comment, *home, *shell;
    const char *password; /* a hash */
    const char *expiry;   /* in days since 1970; empty for never */
    const char *min_days, *max_days;
    bool lock, unlock;
    bool system, non_unique;
    bool create_home, move_home;
    const char *skeleton, *umask; /* for a new home */
};

/* Each of these does its job, or fails the module. */
struct account_editor {
    void (*add_user)(const char *name, const struct account_change *change);
    void (*change_user)(const char *name, const struct account_change *change);
    void (*remove_user)(const char *name, bool with_home, bool by_force);
    void (*add_group)(const char *name, const struct account_change *change);
    void (*change_group)(const char *name, const struct account_change *change);
    void (*remove_group)(const char *name);
};

extern const struct account_editor editor_of_tools, editor_of_files;

const struct account_editor *account_editor(void);

/* The task's option, which may be a number, as a field; NULL if it was not given. Fails the module
 * if it holds what would end a field or a line. */
const char *passwd_field(const char *option);

/* A line's fields, with empty ones added up to SHADOW_FIELDS, and then NULL. */
const char **passwd_split(const char *line);

/* The fields of a user's password and its ages, which are empty where they cannot be read. */
const char **passwd_shadow(const char *name);

bool passwd_lists(const char *members, const char *name); /* commas separate them */

/* These take the fields of a user. Only root changes an owner, and never through a link. */
void passwd_chown(const char *path, char *const *user);
void passwd_write_for(char *const *user, const char *path, struct text contents, mode_t mode);

/* Fails the module if `path` or its directory is a user's link to what is someone else's, which
 * root would then read or write for that user. */
void passwd_check_links(const char *path, char *const *user);

/* Makes the user's home directory from the skeleton, if it is not there. */
void passwd_make_home(const char *name, const struct account_change *change);

#endif
