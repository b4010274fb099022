#include "system.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool system_is_noexec(const char *path)
{
    struct statvfs status;

    return statvfs(path, &status) == 0 && status.f_flag & ST_NOEXEC;
}

bool system_can_work_here(void)
{
    mb_auto_free char *here = getcwd(NULL, 0);

    return here && access(here, R_OK | X_OK) == 0;
}

char *system_absolute(const char *path)
{
    if (path[0] == '/')
        return strdup(path);
    mb_auto_free char *here = getcwd(NULL, 0);
    while (mb_after(path, "./"))
        path += strspn(path + 1, "/") + 1;
    return here ? mb_path_join(here, path) : NULL;
}

int system_open_null(void)
{
    int ends[2], fd = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (fd >= 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fd;
    close(ends[1]);
    return ends[0];
}
