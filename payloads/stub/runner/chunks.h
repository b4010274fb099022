/* The pieces of payloads that the runner holds between tasks. */
#ifndef MB_STUB_RUNNER_CHUNKS_H
#define MB_STUB_RUNNER_CHUNKS_H

#include "format/frame.h"

struct chunk {
    char digest[MB_DIGEST_SIZE];
    struct mb_buf bytes;
};

/* `{0}` is valid and empty. */
struct chunks {
    struct mb_buf image;  /* the stub itself, whose name is the all-zero digest */
    struct chunk *sorted; /* by digest */
    size_t count;
};

/* False when out of memory. */
bool chunks_append(struct chunks *chunks, const char *digest, const char *data, size_t len);

/* NULL if there is none. Valid until the chunks change. */
const struct mb_buf *chunks_find(const struct chunks *chunks, const char *digest);

/* Drops all but the image. */
void chunks_forget(struct chunks *chunks);

#endif
