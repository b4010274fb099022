#include "native/full/scratch.h"

#include "native/path.h"

static char *scratch_dir;

static void remove_scratch(void)
{
    struct mb_error ignored;

    mb_remove_tree(scratch_dir, &ignored);
}

/* The task's own directory comes first, since that goes even if the module is killed. */
static void make_scratch(void)
{
    const char *parents[] = {task.tmpdir, getenv("TMPDIR"), "/tmp"};

    for (size_t i = 0; i < MB_COUNT(parents) && !scratch_dir; i++) {
        char *name =
            parents[i] ? pool_format("%s/modball-XXXXXX", path_absolute(parents[i])) : NULL;
        if (name && mkdtemp(name) && (!(scratch_dir = strdup(name)) || atexit(remove_scratch)))
            pool_exhausted();
    }
    if (!scratch_dir)
        module_fail_errno("cannot make a directory in /tmp");
}

const char *scratch_path(const char *name)
{
    make_scratch();
    return path_join(scratch_dir, name);
}

const char *scratch_file(const char *name, struct text contents)
{
    const char *path = scratch_path(name);
    struct mb_error err;

    if (mb_write_file(path, contents.data, contents.len, 0600, &err) < 0)
        module_fail("%s", err.message);
    return path;
}
