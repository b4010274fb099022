/* Writes a zip piece by piece, so that the pieces can be kept and used in other zips. A zip is its
 * members, then a directory entry for each, then the end record. The same input gives the same
 * bytes. Failures stick to the buffer, and the caller keeps the whole within MB_MAX_PAYLOAD.
 */
#ifndef MB_FORMAT_ZIP_WRITE_H
#define MB_FORMAT_ZIP_WRITE_H

#include "base/buf.h"

/* The caller sets the first two, and mb_zip_add_member() the rest. */
struct mb_zip_entry {
    const char *name;
    bool executable;
    bool deflated;
    uint32_t crc;
    size_t size, packed_size;
};

/* zlib's working memory, which costs more to set up than a small file does to compress. NULL when
 * out of memory. */
struct mb_deflater *mb_deflater_new(void);
void mb_deflater_free(struct mb_deflater *deflater);

/* The member is stored if `deflater` is NULL, or would not make it smaller. */
void mb_zip_add_member(struct mb_buf *out, struct mb_zip_entry *entry, const char *data, size_t len,
                       struct mb_deflater *deflater);

/* The number of bytes that mb_zip_add_member() added. */
size_t mb_zip_member_size(const struct mb_zip_entry *entry);

/* Offsets count from the start of the file, whatever comes before the zip. */
void mb_zip_add_entry(struct mb_buf *out, const struct mb_zip_entry *entry, size_t member_offset);
void mb_zip_add_end(struct mb_buf *out, size_t count, size_t directory_offset,
                    size_t directory_size);

#endif
