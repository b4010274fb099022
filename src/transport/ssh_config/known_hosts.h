/* known_hosts files, read as OpenSSH reads them. libssh2's own reader ignores @revoked and
 * patterns, and gives up at a damaged line.
 */
#ifndef MB_TRANSPORT_SSH_CONFIG_KNOWN_HOSTS_H
#define MB_TRANSPORT_SSH_CONFIG_KNOWN_HOSTS_H

#include "transport/ssh_config/blob.h"

#include <sha1.h>

enum mb_key_marker {
    MB_KEY_PLAIN,
    MB_KEY_REVOKED,
    MB_KEY_AUTHORITY,
};

struct mb_known_key {
    const char *path;
    size_t line;
    enum mb_key_marker marker;
    struct mb_buf key;
    char *patterns; /* NULL if the name is hashed */
    uint8_t salt[SHA1_DIGEST_LENGTH], hash[SHA1_DIGEST_LENGTH];
};

/* `{0}` is valid and empty. */
struct mb_known_keys {
    struct mb_known_key *items;
    size_t count;
};

void mb_known_keys_free(struct mb_known_keys *keys);

struct mb_known_hosts {
    char *path;
    struct mb_known_keys keys;
    size_t lines;
    uint64_t stamp;
};

/* A file that is missing or cannot be read holds no keys. */
struct mb_known_hosts *mb_known_hosts_load(const char *path, struct mb_error *err);

/* Reads the file again if it has changed. */
int mb_known_hosts_refresh(struct mb_known_hosts *file, struct mb_error *err);

/* Takes in more lines, passing over damaged ones. Changes `text`. */
int mb_known_hosts_parse(struct mb_known_hosts *file, struct mb_buf *text, struct mb_error *err);

/* Adds copies of the keys listed for `name`, which is "host" or "[host]:port" in lower case. They
 * have no names, and borrow the file's path. */
int mb_known_hosts_find(const struct mb_known_hosts *file, const char *name,
                        struct mb_known_keys *found, struct mb_error *err);

/* Appends a line to the file, and knows the key from now on even if that fails. */
int mb_known_hosts_add(struct mb_known_hosts *file, const char *name, bool hashed,
                       struct mb_blob key, struct mb_error *err);

void mb_known_hosts_free(struct mb_known_hosts *file);

enum mb_key_verdict {
    MB_KEY_IS_UNKNOWN,
    MB_KEY_IS_CHANGED,
    MB_KEY_IS_KNOWN,
    MB_KEY_IS_REVOKED,
};

/* Judges the key that a host showed. Unless it is unknown, *why is the entry that decided. */
enum mb_key_verdict mb_known_keys_judge(const struct mb_known_keys *found, struct mb_blob key,
                                        const struct mb_known_key **why);

#endif
