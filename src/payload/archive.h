/* Reads a user's archive with libarchive: tar, plain or under gzip, bzip2, xz or zstd; zip; or a
 * directory. No entry that it gives leads out of where the archive is unpacked, and together they
 * are within MB_MAX_ARCHIVE and MB_MAX_ARCHIVE_ENTRIES.
 */
#ifndef MB_PAYLOAD_ARCHIVE_H
#define MB_PAYLOAD_ARCHIVE_H

#include "format/entries.h"

struct mb_archive;

#define mb_auto_archive __attribute__((cleanup(mb_archive_close)))

struct mb_archive *mb_archive_open(const char *path, struct mb_error *err);

/* Reads `content`, which is borrowed, unless it is NULL. `path` is then only for messages. */
struct mb_archive *mb_archive_open_content(const char *path, const struct mb_buf *content,
                                           struct mb_error *err);

/* Sets *slot, which may be NULL already, to NULL. */
void mb_archive_close(struct mb_archive **slot);

/* 1 with an entry that lasts until the next call, or 0 at the end. */
int mb_archive_next(struct mb_archive *archive, struct mb_entry *entry, struct mb_error *err);

/* Adds a piece of that entry's bytes, and returns 1; or 0 if they have all been read. */
int mb_archive_read(struct mb_archive *archive, struct mb_buf *out, struct mb_error *err);

/* In place of those two: adds a piece of the stream that format/entries.h describes. Once that is
 * complete, it adds nothing. */
int mb_archive_stream(struct mb_archive *archive, struct mb_buf *out, struct mb_error *err);
bool mb_archive_is_sent(const struct mb_archive *archive);

#endif
