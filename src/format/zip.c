#include "format/zip.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "format/zip_format.h"

#define ZLIB_CONST
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

/* Where things are, as offsets into `data`. */
struct layout {
    const char *data;
    size_t origin; /* what the zip's own offsets count from */
    size_t directory, end;
};

static size_t u16(const char *at)
{
    return (size_t)(unsigned char)at[0] | (size_t)(unsigned char)at[1] << 8;
}

static size_t u32(const char *at)
{
    return u16(at) | u16(at + 2) << 16;
}

static bool has_magic(const char *at, const char *magic)
{
    return memcmp(at, magic, ZIP_MAGIC_SIZE) == 0;
}

static int damaged(struct mb_error *err, const char *what)
{
    return mb_fail(err, MB_ERR_INPUT, "the zip is damaged: %s", what);
}

/* The end record is the one whose comment reaches exactly to the last byte. */
static const char *find_end(const char *data, size_t len)
{
    for (size_t comment = 0; comment <= ZIP_MAX_COMMENT && comment + ZIP_END_SIZE <= len;
         comment++) {
        const char *end = data + len - comment - ZIP_END_SIZE;
        if (has_magic(end, ZIP_END_MAGIC) && u16(end + 20) == comment)
            return end;
    }
    return NULL;
}

static int locate_contents(const struct layout *layout, size_t offset, struct mb_zip_member *member,
                           struct mb_error *err)
{
    size_t room = layout->directory - layout->origin;

    if (offset > room || room - offset < ZIP_LOCAL_SIZE)
        return damaged(err, "a member lies outside it");
    const char *local = layout->data + layout->origin + offset;
    size_t header = ZIP_LOCAL_SIZE + u16(local + 26) + u16(local + 28);
    room -= offset;
    if (!has_magic(local, ZIP_LOCAL_MAGIC) || header > room || member->packed_size > room - header)
        return damaged(err, "a member is not where the directory says");
    member->packed = local + header;
    return 0;
}

/* Reads the directory entry at *at, and moves past it. */
static int read_entry(struct mb_zip *zip, const struct layout *layout, size_t *at,
                      struct mb_error *err)
{
    const char *entry = layout->data + *at;
    size_t room = layout->end - *at;

    if (room < ZIP_ENTRY_SIZE || !has_magic(entry, ZIP_ENTRY_MAGIC))
        return damaged(err, "its directory is cut short");
    size_t method = u16(entry + 10), name_len = u16(entry + 28), offset = u32(entry + 42);
    size_t size = ZIP_ENTRY_SIZE + name_len + u16(entry + 30) + u16(entry + 32);
    if (size > room || !name_len || memchr(entry + ZIP_ENTRY_SIZE, '\0', name_len))
        return damaged(err, "a member has no valid name");
    *at += size;

    struct mb_zip_member *member = &zip->members[zip->count++];
    *member = (struct mb_zip_member){
        .name = strndup(entry + ZIP_ENTRY_SIZE, name_len),
        .mode = entry[5] == ZIP_SYSTEM_UNIX ? (unsigned)u16(entry + 40) : 0,
        .deflated = method == ZIP_DEFLATED,
        .crc = (uint32_t)u32(entry + 16),
        .packed_size = u32(entry + 20),
        .size = u32(entry + 24),
    };
    if (!member->name)
        return mb_fail_memory(err);
    if (u16(entry + 8) & ZIP_FLAG_ENCRYPTED || (method != ZIP_STORED && !member->deflated))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "the member %s is encrypted, or neither stored nor deflated", member->name);
    if (locate_contents(layout, offset, member, err) < 0)
        return -1;
    if (layout->origin + offset < zip->head_size)
        zip->head_size = layout->origin + offset;
    return 0;
}

int mb_zip_open(struct mb_zip *zip, const char *data, size_t len, struct mb_error *err)
{
    const char *end = find_end(data, len);

    *zip = (struct mb_zip){0};
    if (!end)
        return mb_fail(err, MB_ERR_NOT_FOUND, "it does not end in a zip directory");
    struct layout layout = {.data = data, .end = (size_t)(end - data)};
    size_t count = u16(end + 10), size = u32(end + 12), offset = u32(end + 16);
    if (size > layout.end || offset > layout.end - size)
        return damaged(err, "its directory lies outside it");
    if (count > MB_MAX_MEMBERS)
        return mb_fail(err, MB_ERR_LIMIT, "the zip has more than the limit of %d members",
                       MB_MAX_MEMBERS);
    layout.directory = zip->head_size = layout.end - size;
    layout.origin = layout.directory - offset;
    if (!(zip->members = calloc(count + 1, sizeof *zip->members)))
        return mb_fail_memory(err);

    size_t at = layout.directory;
    for (uint64_t unpacked = 0; zip->count < count;) {
        if (read_entry(zip, &layout, &at, err) < 0)
            return -1;
        if ((unpacked += zip->members[zip->count - 1].size) > MB_MAX_UNPACKED)
            return mb_fail(err, MB_ERR_LIMIT, "the zip unpacks to more than the limit of %s",
                           mb_size_text(MB_MAX_UNPACKED));
    }
    return at == layout.end ? 0 : damaged(err, "its directory has the wrong count");
}

void mb_zip_close(struct mb_zip *zip)
{
    for (size_t i = 0; i < zip->count; i++)
        free(zip->members[i].name);
    free(zip->members);
    *zip = (struct mb_zip){0};
}

const struct mb_zip_member *mb_zip_find(const struct mb_zip *zip, const char *name)
{
    /* From the end, as Python does: of two members with one name, it runs the last. */
    for (size_t i = zip->count; i-- > 0;)
        if (mb_streq(zip->members[i].name, name))
            return &zip->members[i];
    return NULL;
}

/* Returns Z_OK if the member fills `room` exactly. */
static int unpack(const struct mb_zip_member *member, char *room)
{
    z_stream stream = {
        .next_in = (const Bytef *)member->packed,
        .avail_in = (uInt)member->packed_size,
        .next_out = (Bytef *)room,
        .avail_out = (uInt)member->size,
    };

    if (!member->deflated) {
        if (member->size != member->packed_size)
            return Z_DATA_ERROR;
        memcpy(room, member->packed, member->size);
        return Z_OK;
    }
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return Z_MEM_ERROR;
    int status = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    if (status == Z_STREAM_END && stream.avail_out == 0)
        return Z_OK;
    return status == Z_MEM_ERROR ? Z_MEM_ERROR : Z_DATA_ERROR;
}

int mb_zip_read(const struct mb_zip_member *member, struct mb_buf *out, struct mb_error *err)
{
    char *room = mb_buf_reserve(out, member->size);
    int status = room ? unpack(member, room) : Z_MEM_ERROR;

    if (status == Z_OK && crc32(0, (const Bytef *)room, (uInt)member->size) == member->crc) {
        mb_buf_commit(out, member->size);
        return 0;
    }
    if (room)
        *room = '\0';
    if (status == Z_MEM_ERROR)
        return mb_fail_memory(err);
    return mb_fail(err, MB_ERR_INPUT, "the zip is damaged: %s fails its checksum", member->name);
}

bool mb_ends_in_zip(const char *path)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char magic[ZIP_MAGIC_SIZE];

    /* A payload has no zip comment, so its end record is at a fixed place. */
    return fd >= 0 && lseek(fd, -ZIP_END_SIZE, SEEK_END) >= 0 &&
           read(fd, magic, sizeof magic) == sizeof magic &&
           memcmp(magic, ZIP_END_MAGIC, sizeof magic) == 0;
}
