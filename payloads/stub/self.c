#include "self.h"

#include "base/file.h"
#include "format/zip_format.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

char *self_find(const char *argv0)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes this pointer as a number */
    const char *executed = (const char *)getauxval(AT_EXECFN);
    char *path = realpath("/proc/self/exe", NULL);

    if (!path && executed)
        path = realpath(executed, NULL);
    return path || !argv0 ? path : mb_find_program(argv0);
}

bool self_heads_zip(const char *path)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    char magic[ZIP_MAGIC_SIZE];
    ElfW(Ehdr) header;

    if (fd < 0 || read(fd, &header, sizeof header) != sizeof header)
        return false;
    /* Linkers put the section headers last. */
    off_t end = (off_t)header.e_shoff + (off_t)header.e_shnum * header.e_shentsize;
    return pread(fd, magic, sizeof magic, end) == sizeof magic &&
           memcmp(magic, ZIP_LOCAL_MAGIC, sizeof magic) == 0;
}
