#include "payload/archive.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/table.h"
#include "base/text.h"
#include "payload/libarchive.h"

#include <inttypes.h>
#include <locale.h>

#define PIECE (64 * MB_KIB)

struct mb_archive {
    struct mb_libarchive lib;
    struct archive *reader;
    char *path;
    bool is_dir;
    locale_t utf8; /* libarchive gives names in the thread's locale, or not at all */
    struct mb_table symlinks;
    size_t count;
    uint64_t total;
    uint64_t unread; /* of the current entry */
    enum {
        UNSENT,
        SENDING,
        SENT
    } stream;
};

static int fail(const struct mb_archive *archive, struct mb_error *err)
{
    const char *why = archive->lib.error_string(archive->reader);

    return mb_fail(err, MB_ERR_INPUT, "cannot read the archive %s: %s", archive->path,
                   why ? why : "it is damaged");
}

static int open_dir(struct mb_archive *archive)
{
    archive->lib.read_disk_set_symlink_hybrid(archive->reader);
    archive->lib.read_disk_set_behavior(archive->reader, ARCHIVE_READDISK_NO_XATTR |
                                                             ARCHIVE_READDISK_NO_ACL |
                                                             ARCHIVE_READDISK_NO_FFLAGS);
    return archive->lib.read_disk_open(archive->reader, archive->path);
}

static int open_file(struct mb_archive *archive, const struct mb_buf *content)
{
    archive->lib.read_support_filter_gzip(archive->reader);
    archive->lib.read_support_filter_bzip2(archive->reader);
    archive->lib.read_support_filter_compress(archive->reader);
    archive->lib.read_support_filter_lzma(archive->reader);
    archive->lib.read_support_filter_xz(archive->reader);
    archive->lib.read_support_filter_zstd(archive->reader);
    archive->lib.read_support_format_tar(archive->reader);
    /* Only the central directory has modes and links, and every size. */
    archive->lib.read_support_format_zip_seekable(archive->reader);
    if (content)
        return archive->lib.read_open_memory(archive->reader, mb_buf_str(content), content->len);
    return archive->lib.read_open_filename(archive->reader, archive->path, PIECE);
}

struct mb_archive *mb_archive_open(const char *path, struct mb_error *err)
{
    return mb_archive_open_content(path, NULL, err);
}

struct mb_archive *mb_archive_open_content(const char *path, const struct mb_buf *content,
                                           struct mb_error *err)
{
    mb_auto_archive struct mb_archive *archive = calloc(1, sizeof *archive);

    mb_fail_memory(err);
    if (!archive || !(archive->path = strdup(path)))
        return NULL;
    if (mb_libarchive_load(&archive->lib, err) < 0) {
        mb_fail_within(err, "cannot read the archive %s", path);
        return NULL;
    }
    archive->is_dir = !content && mb_is_dir(path);
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!(archive->reader =
              archive->is_dir ? archive->lib.read_disk_new() : archive->lib.read_new()))
        return NULL;
    if ((archive->is_dir ? open_dir(archive) : open_file(archive, content)) == ARCHIVE_OK)
        return mb_take(&archive);
    fail(archive, err);
    return NULL;
}

void mb_archive_close(struct mb_archive **slot)
{
    struct mb_archive *archive = mb_take(slot);

    if (!archive)
        return;
    if (archive->reader)
        archive->lib.read_free(archive->reader);
    mb_libarchive_release(&archive->lib);
    if (archive->utf8)
        freelocale(archive->utf8);
    mb_table_free(&archive->symlinks, NULL);
    free(archive->path);
    free(archive);
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

static void describe(const struct mb_archive *archive, struct archive_entry *header,
                     struct mb_entry *entry)
{
    const char *hardlink = unless_empty(archive->lib.entry_hardlink(header));

    *entry = (struct mb_entry){
        .name = archive->lib.entry_pathname(header),
        .user = unless_empty(archive->lib.entry_uname(header)),
        .group = unless_empty(archive->lib.entry_gname(header)),
        .uid = (uint32_t)archive->lib.entry_uid(header),
        .gid = (uint32_t)archive->lib.entry_gid(header),
        .mode =
            hardlink ? AE_IFREG | archive->lib.entry_perm(header) : archive->lib.entry_mode(header),
        .major = (uint32_t)archive->lib.entry_rdevmajor(header),
        .minor = (uint32_t)archive->lib.entry_rdevminor(header),
        .mtime = archive->lib.entry_mtime(header),
        .from_zip = archive->lib.format(archive->reader) == ARCHIVE_FORMAT_ZIP,
    };
    entry->link = S_ISLNK(entry->mode) ? archive->lib.entry_symlink(header) : hardlink;
    if (S_ISREG(entry->mode) && !hardlink)
        entry->size = (uint64_t)archive->lib.entry_size(header);
    if (archive->is_dir && entry->name)
        entry->name = mb_after(entry->name, archive->path);
}

static int read_header(struct mb_archive *archive, struct mb_entry *entry, struct mb_error *err)
{
    struct archive_entry *header;
    locale_t before = uselocale(archive->utf8);
    int status = archive->lib.read_next_header(archive->reader, &header);
    /* A warning is of a name in another encoding, which is then passed on as the bytes it is. */
    bool found = status == ARCHIVE_OK || status == ARCHIVE_WARN;

    *entry = (struct mb_entry){0};
    if (found)
        describe(archive, header, entry);
    uselocale(before);
    if (status == ARCHIVE_EOF)
        return 0;
    if (!found || !entry->name || (S_ISLNK(entry->mode) && !entry->link))
        return fail(archive, err);
    if (archive->is_dir && archive->lib.read_disk_descend(archive->reader) != ARCHIVE_OK)
        return fail(archive, err);
    return 1;
}

/* Adds `name` to the empty `path`, unless it climbs or goes through one of the archive's links. */
static int check_name(const struct mb_archive *archive, const char *name, struct mb_buf *path,
                      struct mb_error *err)
{
    if (mb_entry_path(path, name, 0, err) < 0)
        return -1;
    for (char *slash = path->data; slash && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        if (mb_table_get(&archive->symlinks, path->data))
            return mb_fail(err, MB_ERR_INPUT,
                           "the entry '%.300s' could climb out of the destination through the "
                           "link '%.300s'",
                           name, path->data);
    }
    return 0;
}

static int check_entry(struct mb_archive *archive, const struct mb_entry *entry,
                       struct mb_error *err)
{
    mb_auto_buf struct mb_buf path = {0};
    mb_auto_buf struct mb_buf target = {0};

    if (++archive->count > MB_MAX_ARCHIVE_ENTRIES)
        return mb_fail(err, MB_ERR_LIMIT, "it has over %d entries", MB_MAX_ARCHIVE_ENTRIES);
    if (entry->size > MB_MAX_ARCHIVE - archive->total)
        return mb_fail(err, MB_ERR_LIMIT, "it unpacks to over the limit of %" PRIu64 " GiB",
                       MB_MAX_ARCHIVE >> 30);
    archive->total += entry->size;
    if (check_name(archive, entry->name, &path, err) < 0)
        return -1;
    if (S_ISLNK(entry->mode))
        return mb_table_set(&archive->symlinks, mb_buf_str(&path), archive, err);
    return entry->link ? check_name(archive, entry->link, &target, err) : 0;
}

int mb_archive_next(struct mb_archive *archive, struct mb_entry *entry, struct mb_error *err)
{
    int status = read_header(archive, entry, err);

    if (status <= 0)
        return status;
    if (check_entry(archive, entry, err) < 0)
        return mb_fail_within(err, "refusing the archive %s", archive->path);
    archive->unread = entry->size;
    return 1;
}

int mb_archive_read(struct mb_archive *archive, struct mb_buf *out, struct mb_error *err)
{
    size_t wanted = archive->unread < PIECE ? (size_t)archive->unread : PIECE;
    char beyond;

    if (!wanted)
        return 0;
    char *room = mb_buf_reserve(out, wanted);
    if (!room)
        return mb_fail_memory(err);
    la_ssize_t got = archive->lib.read_data(archive->reader, room, wanted);
    if (got <= 0)
        return fail(archive, err);
    mb_buf_commit(out, (size_t)got);
    archive->unread -= (size_t)got;
    /* A zip member's checksum is compared only once its end has been seen. */
    if (!archive->unread && archive->lib.read_data(archive->reader, &beyond, 1) != 0)
        return fail(archive, err);
    return 1;
}

static int add_entry_or_end(struct mb_archive *archive, struct mb_buf *out, struct mb_error *err)
{
    struct mb_entry entry;
    int status = mb_archive_next(archive, &entry, err);

    if (status != 0)
        return status < 0 ? -1 : mb_entry_write(out, &entry, err);
    mb_frame_add(out, MB_FRAME_DONE, "{}", 2);
    archive->stream = SENT;
    return 0;
}

int mb_archive_stream(struct mb_archive *archive, struct mb_buf *out, struct mb_error *err)
{
    size_t start = out->len;

    if (archive->stream == UNSENT) {
        mb_buf_add_str(out, MB_ENTRIES_MAGIC);
        archive->stream = SENDING;
    }
    while (archive->stream == SENDING && out->len - start < PIECE)
        if ((archive->unread ? mb_archive_read : add_entry_or_end)(archive, out, err) < 0)
            return -1;
    return mb_buf_check(out, err);
}

bool mb_archive_is_sent(const struct mb_archive *archive)
{
    return archive->stream == SENT;
}
