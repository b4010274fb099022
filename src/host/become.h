/* What differs between sudo, su and doas. */
#ifndef MB_HOST_BECOME_H
#define MB_HOST_BECOME_H

#include "host/engine.h"

const char *mb_become_name(const struct mb_become *become);
const char *mb_become_user(const struct mb_become *become);
unsigned mb_become_timeout(const struct mb_become *become);

/* Adds the shell words that run `script` under /bin/sh as the other user. No secret is in them. */
int mb_become_command(struct mb_buf *out, const struct mb_become *become, const char *mark,
                      const char *script, struct mb_error *err);

/* Whether it is known beforehand that the method will insist on a terminal. */
bool mb_become_needs_terminal(const struct mb_become *become);

/* Each of these judges what the method has printed since it started, or since the last answer. */
bool mb_become_is_asking(const struct mb_become *become, const char *mark, const char *said);
bool mb_become_missed_terminal(const char *said);
bool mb_become_missed_password(const char *said);

#endif
