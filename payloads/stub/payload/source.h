/* Where a payload's members come from: its file, or the folder that it was exploded into. */
#ifndef MB_STUB_PAYLOAD_SOURCE_H
#define MB_STUB_PAYLOAD_SOURCE_H

#include "format/zip.h"

/* `{0}` is valid and empty. */
struct source {
    char *path; /* absolute */
    char *parent;
    bool exploded;
    void *mapping; /* of the file, so that its head is never read */
    size_t size;
    struct mb_zip zip;
};

#define auto_source __attribute__((cleanup(source_close)))

/* source_close() is due even after a failure. */
int source_open(struct source *source, const char *path, struct mb_error *err);
void source_close(struct source *source);

bool source_has(const struct source *source, const char *member);

/* Adds the member's contents to `out`. */
int source_read(const struct source *source, const char *member, struct mb_buf *out,
                struct mb_error *err);

#endif
