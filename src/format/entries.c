#include "format/entries.h"

#include "base/file.h"
#include "base/limits.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE (32 * MB_KIB)

int mb_entry_write(struct mb_buf *out, const struct mb_entry *entry, struct mb_error *err)
{
    json_auto_t *body = json_object();
    int failed = mb_json_set(body, "name", mb_json_string(entry->name));

    failed |= mb_json_set(body, "link", mb_json_string(entry->link));
    failed |= mb_json_set(body, "user", mb_json_string(entry->user));
    failed |= mb_json_set(body, "group", mb_json_string(entry->group));
    failed |= mb_json_set(body, "uid", json_integer(entry->uid));
    failed |= mb_json_set(body, "gid", json_integer(entry->gid));
    failed |= mb_json_set(body, "mode", json_integer(entry->mode));
    failed |= mb_json_set(body, "major", json_integer(entry->major));
    failed |= mb_json_set(body, "minor", json_integer(entry->minor));
    failed |= mb_json_set(body, "mtime", json_integer(entry->mtime));
    failed |= mb_json_set(body, "size", json_integer((json_int_t)entry->size));
    failed |= mb_json_set(body, "zip", json_boolean(entry->from_zip));
    return mb_frame_add_json(out, MB_FRAME_FILE, failed ? NULL : body, err);
}

int mb_entry_path(struct mb_buf *out, const char *name, unsigned strip, struct mb_error *err)
{
    mb_auto_strv struct mb_strv parts = {0};
    size_t start = out->len;

    mb_strv_split(&parts, name, "/");
    if (mb_strv_has(&parts, ".."))
        return mb_fail(err, MB_ERR_INPUT, "the entry '%.500s' would climb out of the destination",
                       name);
    for (size_t i = strip; i < parts.count; i++)
        if (!mb_streq(parts.items[i], "."))
            mb_buf_printf(out, "%s%s", out->len > start ? "/" : "", parts.items[i]);
    return parts.failed ? mb_fail_memory(err) : mb_buf_check(out, err);
}

void mb_entry_reader_free(struct mb_entry_reader *reader)
{
    json_decref(mb_take(&reader->body));
}

int mb_entry_read_bytes(struct mb_entry_reader *reader, void *data, size_t len,
                        struct mb_error *err)
{
    for (size_t have = 0; have < len;) {
        struct pollfd input = {.fd = reader->fd, .events = POLLIN};
        if (reader->timeout && poll(&input, 1, (int)reader->timeout * 1000) == 0)
            return mb_fail(err, MB_ERR_SYSTEM, "nothing has come for %u s", reader->timeout);
        ssize_t got = read(reader->fd, (char *)data + have, len - have);
        if (got == 0)
            return mb_fail(err, MB_ERR_INPUT, "the archive's entries end early");
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return mb_fail_errno(err, "cannot read the archive's entries");
        have += got > 0 ? (size_t)got : 0;
    }
    return 0;
}

int mb_entry_read_frame(struct mb_entry_reader *reader, struct mb_error *err)
{
    mb_auto_buf struct mb_buf body = {0};
    unsigned char header[MB_FRAME_HEADER];
    struct mb_frame frame;

    mb_entry_reader_free(reader);
    if (mb_entry_read_bytes(reader, header, sizeof header, err) < 0 ||
        mb_frame_parse((const char *)header, sizeof header, &frame, err) < 0)
        return -1;
    size_t len = mb_frame_body_size(header);
    char *room = mb_buf_reserve(&body, len);
    if (!room)
        return mb_fail_memory(err);
    if (mb_entry_read_bytes(reader, room, len, err) < 0)
        return -1;
    frame = (struct mb_frame){.type = header[0], .body = room, .len = len};
    return (reader->body = mb_frame_object(&frame, err)) ? frame.type : -1;
}

bool mb_entry_read_magic(struct mb_entry_reader *reader)
{
    char magic[sizeof MB_ENTRIES_MAGIC] = {0};
    struct mb_error ignored;

    return mb_entry_read_bytes(reader, magic, sizeof magic - 1, &ignored) == 0 &&
           mb_streq(magic, MB_ENTRIES_MAGIC);
}

static json_int_t number(const json_t *body, const char *key)
{
    return json_integer_value(json_object_get(body, key));
}

int mb_entry_read(struct mb_entry_reader *reader, struct mb_entry *entry, struct mb_error *err)
{
    int type = mb_entry_read_frame(reader, err);
    const json_t *body = reader->body;

    if (type < 0 || type == MB_FRAME_DONE)
        return type < 0 ? -1 : 0;
    *entry = (struct mb_entry){
        .name = mb_json_get_string(body, "name"),
        .link = mb_json_get_string(body, "link"),
        .user = mb_json_get_string(body, "user"),
        .group = mb_json_get_string(body, "group"),
        .uid = (uint32_t)number(body, "uid"),
        .gid = (uint32_t)number(body, "gid"),
        .mode = (uint32_t)number(body, "mode"),
        .major = (uint32_t)number(body, "major"),
        .minor = (uint32_t)number(body, "minor"),
        .mtime = number(body, "mtime"),
        .size = (uint64_t)number(body, "size"),
        .from_zip = json_is_true(json_object_get(body, "zip")),
    };
    if (type != MB_FRAME_FILE || !entry->name || entry->size > MB_MAX_ARCHIVE ||
        (S_ISLNK(entry->mode) && !entry->link))
        return mb_fail(err, MB_ERR_INPUT, "the archive's entries are damaged");
    return 1;
}

int mb_entry_copy(struct mb_entry_reader *reader, uint64_t size, int fd, const char *path,
                  struct mb_error *err)
{
    char piece[PIECE];

    for (size_t len; size; size -= len) {
        len = size < PIECE ? (size_t)size : PIECE;
        if (mb_entry_read_bytes(reader, piece, len, err) < 0)
            return -1;
        if (mb_write_all(fd, piece, len) < 0)
            return mb_fail_errno(err, "cannot write %s", path);
    }
    return 0;
}
