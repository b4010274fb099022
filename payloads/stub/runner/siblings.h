/* New files beside one that a module has made. Each has no name until it is complete, so nothing
 * can leave a part of one behind. After a failure the rest are passed over, for a module to make.
 */
#ifndef MB_STUB_RUNNER_SIBLINGS_H
#define MB_STUB_RUNNER_SIBLINGS_H

#include "data/json.h"

struct siblings {
    const json_t *request;
    int dir;  /* -1 after a failure */
    int file; /* or -1 */
    char *name;
    json_int_t added;
};

/* `request` is borrowed. */
void siblings_open(struct siblings *siblings, const json_t *request);

/* Completes the last file, and begins one of this name unless it is NULL. */
void siblings_next(struct siblings *siblings, const char *name);
void siblings_write(struct siblings *siblings, const char *data, size_t len);

/* Drops a file that is not complete. */
void siblings_close(struct siblings *siblings);

#endif
