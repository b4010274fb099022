/* Checksums, as lower-case hex in the pool. */
#ifndef MB_NATIVE_DIGEST_H
#define MB_NATIVE_DIGEST_H

#include <stddef.h>

#define DIGEST_ALGORITHMS "md5 sha1 sha224 sha256 sha384 sha512"

/* `algorithm` is one of DIGEST_ALGORITHMS. A file is read a block at a time. */
const char *digest_bytes(const char *algorithm, const void *data, size_t len);
const char *digest_file(const char *algorithm, const char *path);

struct digest_pair {
    const char *sha1, *md5;
};

/* For a large file, a second process computes one of the two meanwhile. */
struct digest_pair digest_file_both(const char *path);

#endif
