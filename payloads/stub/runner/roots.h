/* The temp roots: choosing one, and removing from them what is ours and no longer in use. */
#ifndef MB_STUB_RUNNER_ROOTS_H
#define MB_STUB_RUNNER_ROOTS_H

#include "data/json.h"

/* `{0}` is valid and empty. */
struct roots {
    struct mb_strv paths; /* absolute, but for a ~USER who is not known */
    char host[9];         /* the HOST in our names */
    char tag[32];         /* HOST-PID */
};

/* Tries the roots that hello lists, sweeps them, and sets ready's members about them. */
int roots_choose(struct roots *roots, const json_t *wanted, json_t *ready);

/* Sets those members of done if a root other than `failed` will serve, trying the next first. */
int roots_choose_other(const struct roots *roots, const char *failed, json_t *done);

/* Adds what it removed to `removed`. On a failure it carries on, and returns -1 with errno set and
 * the path added to `stuck`. */
int roots_clean(const struct roots *roots, json_t *removed, struct mb_buf *stuck);

/* The same for one path, if it is of a kind that roots_clean() removes. */
int roots_clean_one(const struct roots *roots, const char *path, json_t *removed);

/* The user's kept directories: a new list, or NULL. */
json_t *roots_list_kept(const struct roots *roots);

#endif
