/* The temp roots: choosing one, and removing from them what is ours and no longer in use. */
#ifndef MB_STUB_RUNNER_ROOTS_H
#define MB_STUB_RUNNER_ROOTS_H

#include "data/json.h"

/* `{0}` is valid and empty. */
struct roots {
    struct mb_strv paths; /* absolute, but for a ~USER who is not known */
    const char *chosen;   /* one of those, or NULL */
    char host[9];         /* the HOST in our names */
};

/* Tries the roots that hello lists, sweeps them, and sets ready's members about them. */
int roots_choose(struct roots *roots, const json_t *wanted, json_t *ready);

/* Adds what it removed to `removed`. On a failure it carries on, and returns -1 with errno set and
 * the path added to `stuck`. */
int roots_clean(const struct roots *roots, json_t *removed, struct mb_buf *stuck);

#endif
