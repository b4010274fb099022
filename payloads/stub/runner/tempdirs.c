#include "runner/tempdirs.h"

#include "base/file.h"

#include <errno.h>

struct tempdir {
    struct tempdir *next;
    int lock;
    bool keep;
    char path[];
};

int tempdirs_add(struct tempdir **list, const char *path, int lock, bool keep)
{
    size_t size = strlen(path) + 1;
    struct tempdir *dir = malloc(sizeof *dir + size);

    if (!dir)
        return -1;
    *dir = (struct tempdir){.next = *list, .lock = lock, .keep = keep};
    memcpy(dir->path, path, size);
    *list = dir;
    return 0;
}

static void drop_first(struct tempdir **list)
{
    struct tempdir *dir = *list;

    *list = dir->next;
    mb_close(&dir->lock);
    free(dir);
}

static int remove_first(struct tempdir **list)
{
    struct mb_error ignored;
    int status = (*list)->keep ? 0 : mb_remove_tree((*list)->path, &ignored), failure = errno;

    drop_first(list);
    errno = failure;
    return status;
}

int tempdirs_remove(struct tempdir **list, const char *path)
{
    for (; *list; list = &(*list)->next)
        if (mb_streq((*list)->path, path))
            return remove_first(list);
    errno = EINVAL;
    return -1;
}

void tempdirs_remove_all(struct tempdir **list)
{
    while (*list)
        remove_first(list); /* nobody is left to tell of a failure; the next sweep tries again */
}

void tempdirs_abandon(struct tempdir **list)
{
    while (*list)
        drop_first(list);
}
