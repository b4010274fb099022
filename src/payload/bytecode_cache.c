#include "payload/bytecode_cache.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define CHECKSUM_SIZE 4
#define MAX_ENTRY (32 * MB_MIB)

static char *cache_path(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    struct stat status;

    if (base && base[0] == '/')
        return mb_format("%s/modball/bytecode", base);
    /* Under sudo, HOME may be another user's. */
    if (home && home[0] == '/' && stat(home, &status) == 0 && status.st_uid == geteuid())
        return mb_format("%s/.cache/modball/bytecode", home);
    return NULL;
}

/* What is in the cache will run on hosts, so it must be the user's alone. */
void mb_bytecode_cache_open(struct mb_bytecode_cache *cache, const struct mb_log *log)
{
    struct mb_error ignored;
    struct stat status;

    *cache = (struct mb_bytecode_cache){.dir = cache_path(), .fd = -1};
    if (!cache->dir || mb_make_dirs(cache->dir, 0700, &ignored) < 0)
        return;
    cache->fd = open(cache->dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fstat(cache->fd, &status) < 0 || status.st_uid != geteuid() || (status.st_mode & 077)) {
        mb_log(log, MB_LOG_TRACE, NULL, "BYTECODE not using %s, which is not private", cache->dir);
        mb_close(&cache->fd);
    }
}

void mb_bytecode_cache_close(struct mb_bytecode_cache *cache)
{
    mb_close(&cache->fd);
    free(mb_take(&cache->dir));
}

static bool is_intact(const char *key, const struct mb_buf *file)
{
    const unsigned char *bytes = (const unsigned char *)file->data;

    if (file->len < CHECKSUM_SIZE)
        return false;
    uLong sum = crc32(0, (const unsigned char *)key, (uInt)strlen(key));
    sum = crc32(sum, bytes + CHECKSUM_SIZE, (uInt)(file->len - CHECKSUM_SIZE));
    return sum == ((uLong)bytes[0] << 24 | (uLong)bytes[1] << 16 | (uLong)bytes[2] << 8 | bytes[3]);
}

bool mb_bytecode_cache_read(const struct mb_bytecode_cache *cache, const char *key,
                            struct mb_buf *bytes)
{
    mb_auto_fd int fd = openat(cache->fd, key, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct mb_error ignored;

    if (fd < 0 || mb_read_fd(fd, key, MAX_ENTRY, bytes, &ignored) < 0 || !is_intact(key, bytes)) {
        mb_buf_free(bytes);
        return false;
    }
    mb_buf_drop_front(bytes, CHECKSUM_SIZE);
    return true;
}

int mb_bytecode_cache_scratch(const struct mb_bytecode_cache *cache)
{
    char name[MB_TOKEN_SIZE];
    struct mb_error ignored;

    if (mb_random_token(name, &ignored) < 0)
        return -1;
    int fd = openat(cache->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        unlinkat(cache->fd, name, 0);
    return fd;
}
