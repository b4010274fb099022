#include "transport/ssh_config/stamp.h"

#include <sys/stat.h>

#define FNV_PRIME UINT64_C(0x100000001b3)

uint64_t mb_stamp_file(uint64_t stamp, const char *path)
{
    struct stat info;

    if (stat(path, &info) < 0 || !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
        info = (struct stat){0};
    const uint64_t facts[] = {info.st_ino, (uint64_t)info.st_size, (uint64_t)info.st_ctim.tv_sec,
                              (uint64_t)info.st_ctim.tv_nsec};
    for (size_t i = 0; i < MB_COUNT(facts); i++)
        stamp = (stamp ^ facts[i]) * FNV_PRIME;
    return stamp;
}
