#include "self.h"

#include "base/file.h"

#include <sys/auxv.h>

char *self_find(const char *argv0)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes this pointer as a number */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    char *path = realpath("/proc/self/exe", NULL);

    if (!path && executed)
        path = realpath(executed, NULL);
    return path || !argv0 ? path : mb_find_program(argv0);
}
