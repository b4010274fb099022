/* Compares the files that a request lists with the host's, a step at a time. */
#ifndef MB_STUB_RUNNER_COMPARE_H
#define MB_STUB_RUNNER_COMPARE_H

#include "data/json.h"

#include <sha1.h>

struct comparison {
    const json_t *listing;
    json_t *found; /* borrowed; it gets an entry for each of the listing's */
    int file;      /* the last of those while it is being read, or -1 */
    SHA1_CTX sha1;
};

/* Returns 1 when all are compared, 0 if there is more to do, or -1 when out of memory. */
int comparison_advance(struct comparison *comparison);

bool comparison_first_is_same(const struct comparison *comparison);

#endif
