/* A module's messages name files within its payload. These name the user's own instead. */
#ifndef MB_ACTION_TRACEBACK_H
#define MB_ACTION_TRACEBACK_H

#include "payload/packer.h"

/* Where a bundle lies on a host. Until that is known, the first two are NULL. */
struct mb_placed_code {
    const struct mb_bundle *bundle;
    char *dir;
    const char *name; /* the job's */
};

/* Adds `text` with the path of each such file replaced by that of its source, if it has one. */
void mb_name_sources(struct mb_buf *out, const char *text, size_t len,
                     const struct mb_placed_code *code);

/* Does that in place to a result's `exception` and `module_stderr`. -1 when out of memory. */
int mb_name_sources_in(json_t *result, const struct mb_placed_code *code);

#endif
