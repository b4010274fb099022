/* The SSH wire encoding, in which keys, signatures and agent messages are written. */
#ifndef MB_TRANSPORT_SSH_CONFIG_BLOB_H
#define MB_TRANSPORT_SSH_CONFIG_BLOB_H

#include "base/buf.h"

/* Borrowed bytes, used up from the front. A read past the end sets `bad` and gives nothing. */
struct mb_blob {
    const char *data;
    size_t len;
    bool bad;
};

struct mb_blob mb_blob_of(const struct mb_buf *buf);
struct mb_blob mb_blob_bytes(struct mb_blob *blob, size_t len);
uint32_t mb_blob_u32(struct mb_blob *blob);
struct mb_blob mb_blob_string(struct mb_blob *blob);
bool mb_blob_is(struct mb_blob blob, const char *text);
bool mb_blob_equal(struct mb_blob a, struct mb_blob b);

void mb_blob_add_u32(struct mb_buf *out, uint32_t value);
void mb_blob_add_string(struct mb_buf *out, struct mb_blob string);

/* The name at the start of a public key, such as ssh-ed25519; empty if there is none. */
struct mb_key_type {
    char name[64];
};
struct mb_key_type mb_key_type(struct mb_blob key);

/* Adds a public key as "TYPE BASE64". */
void mb_key_add_text(struct mb_buf *out, struct mb_blob key);

/* Reads "TYPE BASE64" at the start of `text` into the empty `key`. */
bool mb_key_parse_text(const char *text, struct mb_buf *key);

/* Adds "SHA256:...", as ssh-keygen -l shows it. */
void mb_key_add_fingerprint(struct mb_buf *out, struct mb_blob key);

#endif
