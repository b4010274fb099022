#include "native/full/unpacking.h"

#include "native/accounts.h"
#include "native/attrs.h"
#include "native/path.h"
#include "native/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define PIECE (32 * MB_KIB)

/* Directories that still lack their modes, as [path, mode, time or null]. */
static json_t *unfinished_dirs;

/* A name that the host knows outranks the number. Each is looked up once. */
static uint32_t id_of(enum account_database database, const char *name, uint32_t number)
{
    static json_t *known[2];

    if (!name)
        return number;
    if (!known[database])
        known[database] = json_object();
    if (!json_object_get(known[database], name)) {
        uint32_t id;
        put(known[database], name,
            account_id(database, name, &id) ? json_integer(id) : json_null());
    }
    const json_t *id = json_object_get(known[database], name);
    return json_is_null(id) ? number : (uint32_t)json_integer_value(id);
}

/* As with tar, only root's files get the owners that the archive names. */
static void apply_owner(const char *path, const struct mb_entry *entry)
{
    struct stat status = path_status(path);

    if (geteuid() == 0 && !entry->from_zip) {
        uint32_t uid = arg_str("owner") ? status.st_uid : id_of(USERS, entry->user, entry->uid);
        uint32_t gid = arg_str("group") ? status.st_gid : id_of(GROUPS, entry->group, entry->gid);
        if ((uid != status.st_uid || gid != status.st_gid) && module_may_change() &&
            lchown(path, uid, gid) < 0)
            module_fail_errno("chown failed on %s", path);
    }
    attrs_apply_owner(path, NULL);
}

/* unzip drops the special bits. So does tar for all but root, and applies the umask too. */
static mode_t mode_of(const struct mb_entry *entry)
{
    mode_t kept = entry->from_zip ? 0777 : geteuid() == 0 ? MODE_BITS : 0777 & ~attrs_umask();

    return attrs_mode(arg_value("mode"), entry->mode & (S_IFMT | kept));
}

static void apply_mode(const char *path, mode_t mode)
{
    json_auto_t *number = json_integer(mode);

    attrs_apply_mode(path, number, NULL);
}

static void apply_time(const char *path, int64_t mtime)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_NOW}, {.tv_sec = (time_t)mtime}};

    if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) < 0)
        module_fail_errno("cannot set the time of %s", path);
}

static int open_bytes(const struct item *item)
{
    int fd = open(item->file, O_RDONLY | O_CLOEXEC);

    if (fd < 0 || lseek(fd, item->offset, SEEK_SET) < 0)
        module_fail_errno("cannot read %s", item->file);
    return fd;
}

static bool has_same_bytes(const struct item *item, const char *path)
{
    mb_auto_fd int theirs = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC), ours = open_bytes(item);
    struct mb_entry_reader readers[] = {{.fd = theirs}, {.fd = ours}};
    char pieces[2][PIECE];
    struct mb_error ignored;

    for (uint64_t left = item->entry.size; left;) {
        size_t len = left < PIECE ? (size_t)left : PIECE;
        if (mb_entry_read_bytes(&readers[0], pieces[0], len, &ignored) < 0 ||
            mb_entry_read_bytes(&readers[1], pieces[1], len, &ignored) < 0 ||
            memcmp(pieces[0], pieces[1], len) != 0)
            return false;
        left -= len;
    }
    return true;
}

static bool is_in_place(const struct item *item, const char *path, const struct stat *status)
{
    const struct mb_entry *entry = &item->entry;

    if ((status->st_mode & S_IFMT) != (entry->mode & S_IFMT))
        return false;
    if (S_ISLNK(entry->mode))
        return mb_streq(path_read_link(path), entry->link);
    if (!S_ISREG(entry->mode))
        return S_ISFIFO(entry->mode) || status->st_rdev == makedev(entry->major, entry->minor);
    return (uint64_t)status->st_size == entry->size && status->st_mtime == entry->mtime &&
           has_same_bytes(item, path);
}

static void write_bytes(const struct item *item, const char *draft)
{
    mb_auto_fd int in = open_bytes(item);
    int out = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct mb_error err;

    if (out < 0)
        module_fail_errno("cannot unpack %s", item->entry.name);
    if (mb_entry_copy(&(struct mb_entry_reader){.fd = in}, item->entry.size, out, item->entry.name,
                      &err) < 0)
        module_fail("%s", err.message);
    if (close(out) < 0)
        module_fail_errno("cannot write %s", item->entry.name);
}

static void make(const char *draft, const void *arg)
{
    const struct item *item = arg;
    const struct mb_entry *entry = &item->entry;

    if (S_ISREG(entry->mode))
        write_bytes(item, draft);
    else if (S_ISLNK(entry->mode)
                 ? symlink(entry->link, draft)
                 : mknod(draft, entry->mode & S_IFMT, makedev(entry->major, entry->minor)))
        module_fail_errno("cannot unpack %s", entry->name);
    apply_owner(draft, entry);
    apply_mode(draft, mode_of(entry));
    apply_time(draft, entry->mtime);
}

/* False in check mode. */
static bool begin_change(const char *path)
{
    if (!module_may_change())
        return false;
    path_make_dirs(path_parent(path), NULL);
    return true;
}

/* A link to a directory serves as one, and stays as it is. */
static void place_dir(const struct item *item, const char *path)
{
    bool fresh = !mb_is_dir(path);

    if (fresh && !begin_change(path))
        return;
    if (fresh && ((unlink(path) < 0 && errno != ENOENT) || mkdir(path, S_IRWXU) < 0))
        module_fail_errno("cannot create the directory %s", path);
    if (path_is_link(path))
        return;
    if (!fresh && item->implied) {
        attrs_apply(path, arg_value("mode"), NULL);
        return;
    }
    mode_t mode = mode_of(&item->entry);
    apply_owner(path, &item->entry);
    if (!fresh && mode == (path_status(path).st_mode & MODE_BITS))
        return;
    module_changed(true);
    if (!unfinished_dirs)
        unfinished_dirs = json_array();
    append(unfinished_dirs, json_pack("[o, i, o]", mb_json_string(path), (int)mode,
                                      fresh ? json_integer(item->entry.mtime) : json_null()));
}

static void place_hard_link(const char *path, const char *target)
{
    struct stat ours, theirs;

    if (lstat(path, &ours) == 0 && lstat(target, &theirs) == 0 && path_same_file(&ours, &theirs))
        return;
    if (begin_change(path))
        replace_with_link(path, target, true);
}

static void place_other(const struct item *item, const char *path, const char *target)
{
    struct stat status;
    bool exists = lstat(path, &status) == 0;

    if (exists && arg_bool("keep_newer") && status.st_mtime > item->entry.mtime)
        return;
    if (target) {
        place_hard_link(path, target);
    } else if (exists && is_in_place(item, path, &status)) {
        apply_owner(path, &item->entry);
        apply_mode(path, mode_of(&item->entry));
    } else if (begin_change(path)) {
        replace_with_new(path, make, item);
    }
}

bool entry_place(const struct item *item, const char *path, const char *target)
{
    bool earlier = module_has_changed();

    module_changed(false);
    if (S_ISDIR(item->entry.mode))
        place_dir(item, path);
    else
        place_other(item, path, target);
    bool differed = module_has_changed();
    module_changed(earlier || differed);
    return differed;
}

void entry_place_finish(void)
{
    for (size_t i = json_array_size(unfinished_dirs); i-- > 0;) {
        const json_t *dir = json_array_get(unfinished_dirs, i), *mtime = json_array_get(dir, 2);
        const char *path = json_string_value(json_array_get(dir, 0));
        /* A later entry may have put something else there. */
        if (path_is_link(path) || !mb_is_dir(path))
            continue;
        apply_mode(path, (mode_t)json_integer_value(json_array_get(dir, 1)));
        if (!json_is_null(mtime))
            apply_time(path, json_integer_value(mtime));
    }
}
