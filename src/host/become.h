/* What differs between sudo, su and doas. */
#ifndef MB_HOST_BECOME_H
#define MB_HOST_BECOME_H

#include "host/engine.h"

const char *mb_become_name(const struct mb_become *become);
const char *mb_become_user(const struct mb_become *become);
const char *mb_become_ordinary_user(const struct mb_become *become); /* NULL for root, or none */
unsigned mb_become_timeout(const struct mb_become *become);

/* Adds the line that replaces a shell with one of the other user's. It prints the marker `becoming`
 * before the method starts, and `became` once that is through. No secret is in it. */
int mb_become_line(struct mb_buf *out, const struct mb_target *target, const char *mark,
                   bool terminal, struct mb_error *err);

/* Whether that shell drops its input up to a line that is the mark. */
bool mb_become_skips_to_mark(const struct mb_become *become);

/* Whether it is known beforehand that the method will insist on a terminal. */
bool mb_become_needs_terminal(const struct mb_become *become);

/* Each of these judges what the method has printed since it started, or since the last answer. */
bool mb_become_is_asking(const struct mb_become *become, const char *mark, const char *said);
bool mb_become_may_miss_terminal(const char *said, int status);

/* Why the method asks when there is no more to answer; and why it ended, or "" if `said` tells. */
const char *mb_become_why_asking(const struct mb_become *become);
const char *mb_become_why_ended(const struct mb_become *become, const char *said,
                                bool password_sent);

#endif
