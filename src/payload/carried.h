/* A relocatable Python, to be carried to hosts that have none. */
#ifndef MB_PAYLOAD_CARRIED_H
#define MB_PAYLOAD_CARRIED_H

#include "base/table.h"
#include "format/frame.h"

/* Read-only to callers. */
struct mb_carried {
    char *python; /* the interpreter's path within the archive */
    unsigned char digest[MB_DIGEST_SIZE];
    uint64_t size;
    struct mb_buf program; /* the start of its first binary, which tells the CPU */
};

/* Reads the archive or directory at `path` through, unless `known` holds it already. */
const struct mb_carried *mb_carried_survey(struct mb_table *known, const char *path,
                                           struct mb_error *err);
void mb_carried_forget(struct mb_table *known);

#endif
