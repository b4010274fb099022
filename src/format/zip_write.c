#include "format/zip_write.h"

#include "format/zip_format.h"

#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    VERSION_NEEDED = 20,
    FIRST_DOS_DATE = 1 << 5 | 1, /* 1980-01-01 */
    DEFLATE_LEVEL = 1,           /* compressing is most of the time that packing takes */
    DEFLATE_MEMORY_LEVEL = 8,
};

struct mb_deflater {
    z_stream stream;
};

static void add16(struct mb_buf *out, size_t value)
{
    unsigned char bytes[] = {value & 0xff, value >> 8 & 0xff};

    mb_buf_add(out, bytes, sizeof bytes);
}

static void add32(struct mb_buf *out, size_t value)
{
    add16(out, value);
    add16(out, value >> 16);
}

/* The fields that a member's header and its directory entry have in common. */
static void add_description(struct mb_buf *out, const struct mb_zip_entry *entry)
{
    add16(out, VERSION_NEEDED);
    add16(out, ZIP_FLAG_UTF8);
    add16(out, entry->deflated ? ZIP_DEFLATED : ZIP_STORED);
    add16(out, 0); /* midnight */
    add16(out, FIRST_DOS_DATE);
    add32(out, entry->crc);
    add32(out, entry->packed_size);
    add32(out, entry->size);
    add16(out, strlen(entry->name));
    add16(out, 0); /* no extra field */
}

struct mb_deflater *mb_deflater_new(void)
{
    struct mb_deflater *deflater = calloc(1, sizeof *deflater);

    if (deflater && deflateInit2(&deflater->stream, DEFLATE_LEVEL, Z_DEFLATED, -MAX_WBITS,
                                 DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        free(mb_take(&deflater));
    return deflater;
}

void mb_deflater_free(struct mb_deflater *deflater)
{
    if (deflater)
        deflateEnd(&deflater->stream);
    free(deflater);
}

/* False if that saves nothing, or if `out` has failed. */
static bool deflate_smaller(z_stream *stream, struct mb_buf *out, const char *data, size_t len)
{
    stream->next_in = (const Bytef *)data;
    stream->next_out = (Bytef *)mb_buf_reserve(out, len);
    stream->avail_in = stream->avail_out = (uInt)len;
    if (out->failed || deflateReset(stream) != Z_OK)
        return false;
    bool smaller = deflate(stream, Z_FINISH) == Z_STREAM_END && stream->avail_out > 0;
    mb_buf_commit(out, stream->total_out);
    return smaller;
}

void mb_zip_add_member(struct mb_buf *out, struct mb_zip_entry *entry, const char *data, size_t len,
                       struct mb_deflater *deflater)
{
    mb_auto_buf struct mb_buf packed = {0};

    entry->deflated = deflater && len > 0 && deflate_smaller(&deflater->stream, &packed, data, len);
    entry->crc = (uint32_t)crc32(0, (const Bytef *)data, (uInt)len);
    entry->size = len;
    entry->packed_size = entry->deflated ? packed.len : len;
    out->failed |= packed.failed;
    mb_buf_add_str(out, ZIP_LOCAL_MAGIC);
    add_description(out, entry);
    mb_buf_add_str(out, entry->name);
    mb_buf_add(out, entry->deflated ? packed.data : data, entry->packed_size);
}

size_t mb_zip_member_size(const struct mb_zip_entry *entry)
{
    return ZIP_LOCAL_SIZE + strlen(entry->name) + entry->packed_size;
}

void mb_zip_add_entry(struct mb_buf *out, const struct mb_zip_entry *entry, size_t member_offset)
{
    mb_buf_add_str(out, ZIP_ENTRY_MAGIC);
    add16(out, ZIP_SYSTEM_UNIX << 8 | VERSION_NEEDED);
    add_description(out, entry);
    add16(out, 0); /* no comment */
    add16(out, 0); /* disk number */
    add32(out, 0); /* internal and DOS attributes */
    add16(out, S_IFREG | (entry->executable ? 0700 : 0600));
    add32(out, member_offset);
    mb_buf_add_str(out, entry->name);
}

void mb_zip_add_end(struct mb_buf *out, size_t count, size_t directory_offset,
                    size_t directory_size)
{
    mb_buf_add_str(out, ZIP_END_MAGIC);
    add32(out, 0); /* disk numbers */
    add16(out, count);
    add16(out, count);
    add32(out, directory_size);
    add32(out, directory_offset);
    add16(out, 0); /* no comment */
}
