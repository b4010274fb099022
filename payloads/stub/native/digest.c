#include "native/digest.h"

#include "base/file.h"
#include "base/text.h"
#include "native/module.h"

#include <fcntl.h>
#include <md5.h>
#include <sha1.h>
#include <sha2.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORTH_A_PROCESS ((off_t)MB_MIB)

/* An algorithm is known by the length of its digest. */
enum algorithm {
    MD5 = 16,
    SHA1 = 20,
    SHA224 = 28,
    SHA256 = 32,
    SHA384 = 48,
    SHA512 = 64
};

struct digest {
    enum algorithm algorithm;
    union {
        MD5_CTX md5;
        SHA1_CTX sha1;
        SHA2_CTX sha2;
    };
};

static void start(struct digest *digest, const char *name)
{
    /* libmd lacks SHA-224, which is SHA-256 from another state and cut short (FIPS 180-4). */
    static const uint32_t sha224_state[8] = {0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939,
                                             0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4};

    digest->algorithm = mb_streq(name, "md5")    ? MD5
                        : mb_streq(name, "sha1") ? SHA1
                                                 : strtol(mb_after(name, "sha"), NULL, 10) / 8;
    if (digest->algorithm == MD5)
        MD5Init(&digest->md5);
    else if (digest->algorithm == SHA1)
        SHA1Init(&digest->sha1);
    else if (digest->algorithm <= SHA256)
        SHA256Init(&digest->sha2);
    else if (digest->algorithm == SHA384)
        SHA384Init(&digest->sha2);
    else
        SHA512Init(&digest->sha2);
    if (digest->algorithm == SHA224)
        memcpy(digest->sha2.state.st32, sha224_state, sizeof sha224_state);
}

static void add(struct digest *digest, const uint8_t *data, size_t len)
{
    if (digest->algorithm == MD5)
        MD5Update(&digest->md5, data, len);
    else if (digest->algorithm == SHA1)
        SHA1Update(&digest->sha1, data, len);
    else if (digest->algorithm <= SHA256)
        SHA256Update(&digest->sha2, data, len);
    else
        SHA512Update(&digest->sha2, data, len);
}

static const char *finish(struct digest *digest)
{
    uint8_t bytes[SHA512];
    struct mb_buf hex = {0};

    if (digest->algorithm == MD5)
        MD5Final(bytes, &digest->md5);
    else if (digest->algorithm == SHA1)
        SHA1Final(bytes, &digest->sha1);
    else if (digest->algorithm <= SHA256)
        SHA256Final(bytes, &digest->sha2);
    else
        SHA512Final(bytes, &digest->sha2);
    mb_add_hex(&hex, bytes, digest->algorithm);
    return pool_string(&hex);
}

const char *digest_bytes(const char *algorithm, const void *data, size_t len)
{
    struct digest digest;

    start(&digest, algorithm);
    add(&digest, data, len);
    return finish(&digest);
}

/* NULL, with errno, if it cannot be read. */
static const char *try_file(const char *algorithm, const char *path)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t block[64 * MB_KIB];
    struct digest digest;
    ssize_t got = -1;

    start(&digest, algorithm);
    while (fd >= 0 && (got = read(fd, block, sizeof block)) > 0)
        add(&digest, block, (size_t)got);
    return got < 0 ? NULL : finish(&digest);
}

const char *digest_file(const char *algorithm, const char *path)
{
    const char *text = try_file(algorithm, path);

    if (!text)
        module_fail_errno("cannot read %s", path);
    return text;
}

/* Leaves a digest out if the file is small, or anything fails. */
static void digest_side_by_side(const char *path, struct digest_pair *pair)
{
    struct stat status;
    int ends[2];

    if (stat(path, &status) < 0 || status.st_size < WORTH_A_PROCESS || pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        const char *md5 = try_file("md5", path);
        _exit(!md5 || mb_write_all(ends[1], md5, strlen(md5)) < 0);
    }
    close(ends[1]);
    pair->sha1 = try_file("sha1", path);

    char md5[2 * MD5];
    if (read(ends[0], md5, sizeof md5) == sizeof md5)
        pair->md5 = pool_copy(md5, sizeof md5);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
}

struct digest_pair digest_file_both(const char *path)
{
    struct digest_pair pair = {0};

    digest_side_by_side(path, &pair);
    if (!pair.sha1)
        pair.sha1 = digest_file("sha1", path);
    if (!pair.md5)
        pair.md5 = digest_file("md5", path);
    return pair;
}
