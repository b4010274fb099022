#include "action/checksum.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <md5.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE (64 * MB_KIB)
#define NO_SHA1 "libcrypto cannot compute SHA-1"

/* Feeds the file to whichever of `sha1` and `md5` is not NULL. */
static mb_waits int digest_file(struct mb_runtime *runtime, const char *path, EVP_MD_CTX *sha1,
                                MD5_CTX *md5, struct mb_error *err)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    mb_auto_free uint8_t *piece = fd < 0 ? NULL : malloc(PIECE);

    if (!piece)
        return mb_fail_errno(err, "cannot read %s", path);
    while (!mb_runtime_cancelled(runtime)) {
        ssize_t len = read(fd, piece, PIECE);

        if (len == 0)
            return 0;
        if (len < 0 && errno != EINTR)
            return mb_fail_errno(err, "cannot read %s", path);
        if (len > 0 && sha1 && !EVP_DigestUpdate(sha1, piece, (size_t)len))
            return mb_fail(err, MB_ERR_UNSUPPORTED, NO_SHA1);
        if (len > 0 && md5)
            MD5Update(md5, piece, (size_t)len);
        mb_yield_if_due(runtime->scheduler);
    }
    return mb_fail(err, MB_ERR_HOST, "the task was cancelled while %s was being read", path);
}

static void free_digest(EVP_MD_CTX **state)
{
    EVP_MD_CTX_free(*state);
}

/* libcrypto's uses the CPU's vector or SHA instructions, which libmd's does not. */
static mb_waits int read_sha1(struct mb_runtime *runtime, const char *path,
                              char sha1[MB_SHA1_TEXT_SIZE], struct mb_error *err)
{
    __attribute__((cleanup(free_digest))) EVP_MD_CTX *state = EVP_MD_CTX_new();
    mb_auto_buf struct mb_buf text = {0};
    unsigned char digest[MB_SHA1_TEXT_SIZE / 2];

    if (!state || !EVP_DigestInit_ex(state, EVP_sha1(), NULL))
        return mb_fail(err, MB_ERR_UNSUPPORTED, NO_SHA1);
    if (digest_file(runtime, path, state, NULL, err) < 0)
        return -1;
    if (!EVP_DigestFinal_ex(state, digest, NULL))
        return mb_fail(err, MB_ERR_UNSUPPORTED, NO_SHA1);
    mb_add_hex(&text, digest, sizeof digest);
    if (mb_buf_check(&text, err) < 0)
        return -1;
    memcpy(sha1, mb_buf_str(&text), MB_SHA1_TEXT_SIZE);
    return 0;
}

/* The entry under `key` is null while another task is reading the file. */
static mb_waits int share_sha1(struct mb_runtime *runtime, const char *key, const char *path,
                               char sha1[MB_SHA1_TEXT_SIZE], struct mb_error *err)
{
    while (json_is_null(json_object_get(runtime->checksums, key)))
        mb_wait(runtime->scheduler, &runtime->checksum_waiters);

    const char *known = mb_json_get_string(runtime->checksums, key);
    if (known) {
        memcpy(sha1, known, MB_SHA1_TEXT_SIZE);
        return 0;
    }
    if (mb_json_set(runtime->checksums, key, json_null()) < 0)
        return mb_fail_memory(err);

    int status = read_sha1(runtime, path, sha1, err);
    if (status < 0 || mb_json_set(runtime->checksums, key, mb_json_string(sha1)) < 0)
        json_object_del(runtime->checksums, key);
    mb_wake_all(&runtime->checksum_waiters);
    return status;
}

mb_waits int mb_local_sha1(struct mb_runtime *runtime, const char *path,
                           char sha1[MB_SHA1_TEXT_SIZE], struct mb_error *err)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a regular file", path);
    /* A small file is cheap to read again, and could change twice within one tick of the clock. */
    if (status.st_size <= (off_t)MB_MIB)
        return read_sha1(runtime, path, sha1, err);

    mb_auto_free char *key = mb_file_version(&status);
    return key ? share_sha1(runtime, key, path, sha1, err) : mb_fail_memory(err);
}

mb_waits int mb_local_md5(struct mb_runtime *runtime, const char *path, char md5[MB_MD5_TEXT_SIZE],
                          struct mb_error *err)
{
    MD5_CTX state;

    MD5Init(&state);
    if (digest_file(runtime, path, NULL, &state, err) < 0)
        return -1;
    MD5End(&state, md5);
    return 0;
}
