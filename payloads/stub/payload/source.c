#include "payload/source.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int fail_damaged(const struct source *source, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_INPUT, "the payload %s is damaged: %s; pack or copy it again",
                   source->path, err->message);
}

static int map_file(struct source *source, struct mb_error *err)
{
    mb_auto_fd int fd = open(source->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return mb_fail_errno(err, "cannot open %s", source->path);
    if ((uint64_t)status.st_size > MB_MAX_PAYLOAD)
        return mb_fail(err, MB_ERR_LIMIT, "%s is larger than the limit of %s", source->path,
                       mb_size_text(MB_MAX_PAYLOAD));
    if (status.st_size == 0)
        return 0;
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED)
        return mb_fail_errno(err, "cannot read %s", source->path);
    source->mapping = mapping;
    source->size = (size_t)status.st_size;
    return 0;
}

int source_open(struct source *source, const char *path, struct mb_error *err)
{
    source->exploded = mb_is_dir(path);
    source->path = source->exploded ? realpath(path, NULL) : system_absolute(path);
    if (!source->path || !(source->parent = mb_dirname(source->path)))
        return mb_fail_errno(err, "cannot open %s", path);
    if (source->exploded)
        return 0;
    if (map_file(source, err) < 0)
        return -1;
    if (mb_zip_open(&source->zip, source->size ? source->mapping : "", source->size, err) < 0)
        return fail_damaged(source, err);
    return 0;
}

void source_close(struct source *source)
{
    mb_zip_close(&source->zip);
    if (source->mapping)
        munmap(source->mapping, source->size);
    free(source->path);
    free(source->parent);
}

bool source_has(const struct source *source, const char *member)
{
    if (!source->exploded)
        return mb_zip_find(&source->zip, member);
    mb_auto_free char *path = mb_format("%s/%s", source->path, member);
    return path && mb_is_file(path);
}

int source_read(const struct source *source, const char *member, struct mb_buf *out,
                struct mb_error *err)
{
    if (source->exploded) {
        mb_auto_free char *path = mb_format("%s/%s", source->path, member);
        return path ? mb_read_file(path, MB_MAX_UNPACKED, out, err) : mb_fail_memory(err);
    }
    const struct mb_zip_member *found = mb_zip_find(&source->zip, member);
    if (!found)
        mb_fail(err, MB_ERR_INPUT, "it has no %s", member);
    return found && mb_zip_read(found, out, err) == 0 ? 0 : fail_damaged(source, err);
}
