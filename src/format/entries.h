/* An archive as a stream of plain entries, which the controller writes and the stub reads.
 *
 * It is MB_ENTRIES_MAGIC, then for each entry a file frame followed by `size` bytes, and then a
 * done frame. docs/protocol.md lists the members.
 */
#ifndef MB_FORMAT_ENTRIES_H
#define MB_FORMAT_ENTRIES_H

#include "format/frame.h"

#define MB_ENTRIES_MAGIC "modball entries\n"

/* Strings are borrowed. */
struct mb_entry {
    const char *name; /* as the archive has it */
    const char *link; /* a symbolic link's text, or the name that a regular file is a link to */
    const char *user, *group; /* NULL where there is only a number */
    uint32_t uid, gid;
    uint32_t mode; /* with the type, as in st_mode */
    uint32_t major, minor;
    int64_t mtime;
    uint64_t size;
    bool from_zip; /* so it has no owner */
};

int mb_entry_write(struct mb_buf *out, const struct mb_entry *entry, struct mb_error *err);

/* Adds `name` as a path below the destination: without its first `strip` components, a leading
 * slash, or any ".". Fails if it would climb out. */
int mb_entry_path(struct mb_buf *out, const char *name, unsigned strip, struct mb_error *err);

/* Reads no more than it is asked for. Set `fd`, and `timeout` in seconds unless there is none. */
struct mb_entry_reader {
    int fd;
    unsigned timeout;
    json_t *body; /* of the last frame */
};

void mb_entry_reader_free(struct mb_entry_reader *reader);

/* Exactly `len` bytes. */
int mb_entry_read_bytes(struct mb_entry_reader *reader, void *data, size_t len,
                        struct mb_error *err);

/* Any frame whose body is JSON. Sets reader->body, and returns the type. */
int mb_entry_read_frame(struct mb_entry_reader *reader, struct mb_error *err);

bool mb_entry_read_magic(struct mb_entry_reader *reader);

/* 1 with an entry that lasts until the next call, or 0 at the end. The caller takes its bytes. */
int mb_entry_read(struct mb_entry_reader *reader, struct mb_entry *entry, struct mb_error *err);

/* Writes the next `size` bytes to `fd`, which is the file `path`. */
int mb_entry_copy(struct mb_entry_reader *reader, uint64_t size, int fd, const char *path,
                  struct mb_error *err);

#endif
