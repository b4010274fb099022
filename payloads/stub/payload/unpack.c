#include "payload/unpack.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int add_path(struct mb_buf *path, const char *dir, const char *name, struct mb_error *err)
{
    mb_buf_printf(path, "%s/", dir);
    return mb_entry_path(path, name, 0, err);
}

/* The time is kept, since Python holds its bytecode to it. */
static int write_file(struct mb_entry_reader *reader, const struct mb_entry *entry,
                      const char *path, struct mb_error *err)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = (time_t)entry->mtime}};
    mb_auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                             S_IRUSR | S_IWUSR | (entry->mode & S_IXUSR));

    if (fd < 0)
        return mb_fail_errno(err, "cannot make %s", path);
    if (mb_entry_copy(reader, entry->size, fd, path, err) < 0)
        return -1;
    return futimens(fd, times) < 0 ? mb_fail_errno(err, "cannot set the time of %s", path) : 0;
}

static int unpack_entry(struct mb_entry_reader *reader, const struct mb_entry *entry,
                        const char *dir, struct mb_error *err)
{
    mb_auto_buf struct mb_buf path = {0};
    mb_auto_buf struct mb_buf target = {0};

    if (add_path(&path, dir, entry->name, err) < 0)
        return -1;
    if (S_ISDIR(entry->mode))
        return mb_make_dirs(path.data, S_IRWXU, err);
    if (!S_ISREG(entry->mode) && !S_ISLNK(entry->mode))
        return 0;
    mb_auto_free char *parent = mb_dirname(path.data);
    if (!parent)
        return mb_fail_memory(err);
    if (!mb_is_dir(parent) && mb_make_dirs(parent, S_IRWXU, err) < 0)
        return -1;
    if (unlink(path.data) < 0 && errno != ENOENT) /* of two entries of one name, the last counts */
        return mb_fail_errno(err, "cannot replace %s", path.data);
    if (!entry->link)
        return write_file(reader, entry, path.data, err);
    if (S_ISREG(entry->mode) && add_path(&target, dir, entry->link, err) < 0)
        return -1;
    if ((target.len ? link(target.data, path.data) : symlink(entry->link, path.data)) < 0)
        return mb_fail_errno(err, "cannot make the link %s", path.data);
    return 0;
}

int unpack_entries(struct mb_entry_reader *reader, const char *dir, struct mb_error *err)
{
    struct mb_entry entry;
    int status;

    if (!mb_entry_read_magic(reader))
        return mb_fail(err, MB_ERR_INPUT, "the archive's entries did not come");
    while ((status = mb_entry_read(reader, &entry, err)) > 0)
        if (unpack_entry(reader, &entry, dir, err) < 0)
            return -1;
    return status;
}
