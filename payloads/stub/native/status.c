#include "native/status.h"

#include "native/mode.h"
#include "native/path.h"

#include <inttypes.h>

static void put_mode(json_t *facts, mode_t mode)
{
    static const struct {
        char name[7];
        mode_t mask, value;
    } tests[] = {
        {"isdir", S_IFMT, S_IFDIR},   {"ischr", S_IFMT, S_IFCHR},  {"isblk", S_IFMT, S_IFBLK},
        {"isreg", S_IFMT, S_IFREG},   {"isfifo", S_IFMT, S_IFIFO}, {"islnk", S_IFMT, S_IFLNK},
        {"issock", S_IFMT, S_IFSOCK}, {"wusr", S_IWUSR, S_IWUSR},  {"rusr", S_IRUSR, S_IRUSR},
        {"xusr", S_IXUSR, S_IXUSR},   {"wgrp", S_IWGRP, S_IWGRP},  {"rgrp", S_IRGRP, S_IRGRP},
        {"xgrp", S_IXGRP, S_IXGRP},   {"woth", S_IWOTH, S_IWOTH},  {"roth", S_IROTH, S_IROTH},
        {"xoth", S_IXOTH, S_IXOTH},   {"isuid", S_ISUID, S_ISUID}, {"isgid", S_ISGID, S_ISGID},
    };

    put_str(facts, "mode", pool_format("%04o", (unsigned)(mode & MODE_BITS)));
    for (size_t i = 0; i < MB_COUNT(tests); i++)
        put_bool(facts, tests[i].name, (mode & tests[i].mask) == tests[i].value);
}

/* Overlay and network file systems use all 64 bits, one more than a json_int_t has. */
static void put_unsigned(json_t *facts, const char *key, uint64_t number)
{
    const char *digits = pool_format("%" PRIu64, number);

    put(facts, key, mb_json_number(digits, strlen(digits)));
}

void status_describe(json_t *facts, const struct stat *status)
{
    put_mode(facts, status->st_mode);
    put_int(facts, "uid", status->st_uid);
    put_int(facts, "gid", status->st_gid);
    put_int(facts, "size", status->st_size);
    put_unsigned(facts, "inode", status->st_ino);
    put_unsigned(facts, "dev", status->st_dev);
    put_unsigned(facts, "nlink", status->st_nlink);
    put(facts, "atime", json_real(path_seconds(status->st_atim)));
    put(facts, "mtime", json_real(path_seconds(status->st_mtim)));
    put(facts, "ctime", json_real(path_seconds(status->st_ctim)));
}

void status_describe_storage(json_t *facts, const struct stat *status)
{
    put_int(facts, "blocks", status->st_blocks);
    put_int(facts, "block_size", status->st_blksize);
    put_unsigned(facts, "device_type", status->st_rdev);
}
