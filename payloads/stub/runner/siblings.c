#include "runner/siblings.h"

#include "base/file.h"
#include "runner/names.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Of what listxattr() returned. Only a module knows what ACL or security label a file is due. */
static bool lists_nothing(ssize_t size)
{
    return size == 0 || (size < 0 && errno == ENOTSUP);
}

void siblings_open(struct siblings *siblings, const json_t *request)
{
    mb_auto_free char *model = names_as_task_sees(mb_json_get_string(request, "path"));
    mb_auto_free char *dir = model ? mb_dirname(model) : NULL;

    *siblings = (struct siblings){.request = request, .dir = -1, .file = -1};
    if (dir && lists_nothing(llistxattr(model, NULL, 0)))
        siblings->dir = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static json_int_t number_of(const struct siblings *siblings, const char *key)
{
    return json_integer_value(json_object_get(siblings->request, key));
}

static bool complete(struct siblings *siblings)
{
    mb_auto_free char *unnamed = mb_format("/proc/self/fd/%d", siblings->file);
    int fd = siblings->file;

    if (!unnamed ||
        fchown(fd, (uid_t)number_of(siblings, "uid"), (gid_t)number_of(siblings, "gid")) < 0 ||
        fchmod(fd, (mode_t)(number_of(siblings, "mode") & 07777)) < 0 ||
        linkat(AT_FDCWD, unnamed, siblings->dir, siblings->name, AT_SYMLINK_FOLLOW) < 0)
        return false;
    siblings->added++;
    mb_close(&siblings->file);
    free(mb_take(&siblings->name));
    return true;
}

static bool begin(struct siblings *siblings, const char *name)
{
    if (strchr(name, '/') || !(siblings->name = strdup(name)))
        return false;
    siblings->file = openat(siblings->dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    return siblings->file >= 0 && lists_nothing(flistxattr(siblings->file, NULL, 0));
}

void siblings_next(struct siblings *siblings, const char *name)
{
    if (siblings->dir < 0)
        return;
    if ((siblings->file >= 0 && !complete(siblings)) || (name && !begin(siblings, name)))
        siblings_close(siblings);
}

void siblings_write(struct siblings *siblings, const char *data, size_t len)
{
    if (siblings->file < 0 || mb_write_all(siblings->file, data, len) < 0)
        siblings_close(siblings);
}

void siblings_close(struct siblings *siblings)
{
    mb_close(&siblings->file);
    mb_close(&siblings->dir);
    free(mb_take(&siblings->name));
}
