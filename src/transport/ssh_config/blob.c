#include "transport/ssh_config/blob.h"

#include "base/text.h"

#include <sha2.h>

struct mb_blob mb_blob_of(const struct mb_buf *buf)
{
    return (struct mb_blob){.data = mb_buf_str(buf), .len = buf->len};
}

struct mb_blob mb_blob_bytes(struct mb_blob *blob, size_t len)
{
    struct mb_blob front = {.data = blob->data, .len = len};

    if (blob->bad || len > blob->len) {
        *blob = (struct mb_blob){.data = "", .bad = true};
        return *blob;
    }
    blob->data += len;
    blob->len -= len;
    return front;
}

uint32_t mb_blob_u32(struct mb_blob *blob)
{
    struct mb_blob bytes = mb_blob_bytes(blob, 4);
    uint32_t value = 0;

    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (unsigned char)bytes.data[i];
    return value;
}

struct mb_blob mb_blob_string(struct mb_blob *blob)
{
    return mb_blob_bytes(blob, mb_blob_u32(blob));
}

bool mb_blob_equal(struct mb_blob a, struct mb_blob b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

bool mb_blob_is(struct mb_blob blob, const char *text)
{
    return mb_blob_equal(blob, (struct mb_blob){.data = text, .len = strlen(text)});
}

void mb_blob_add_u32(struct mb_buf *out, uint32_t value)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        mb_buf_add_char(out, (char)(value >> shift));
}

void mb_blob_add_string(struct mb_buf *out, struct mb_blob string)
{
    mb_blob_add_u32(out, (uint32_t)string.len);
    mb_buf_add(out, string.data, string.len);
}

struct mb_key_type mb_key_type(struct mb_blob key)
{
    struct mb_blob name = mb_blob_string(&key);
    struct mb_key_type type = {{0}};

    if (name.len < sizeof type.name)
        memcpy(type.name, name.data, name.len);
    return type;
}

void mb_key_add_text(struct mb_buf *out, struct mb_blob key)
{
    struct mb_key_type type = mb_key_type(key);

    mb_buf_printf(out, "%s ", type.name);
    mb_add_base64(out, key.data, key.len);
}

bool mb_key_parse_text(const char *text, struct mb_buf *key)
{
    struct mb_blob name = {.data = text, .len = strcspn(text, " \t\n")};
    const char *digits = text + name.len + strspn(text + name.len, " \t");

    if (!name.len || !mb_decode_base64(key, digits, strcspn(digits, " \t\n")))
        return false;
    struct mb_blob rest = mb_blob_of(key);
    if (!mb_blob_equal(mb_blob_string(&rest), name) || !rest.len)
        return false;
    /* A plain key is nothing but strings, which shows up one that was cut short. */
    while (rest.len)
        mb_blob_string(&rest);
    return !rest.bad;
}

void mb_key_add_fingerprint(struct mb_buf *out, struct mb_blob key)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX context;

    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)key.data, key.len);
    SHA256Final(digest, &context);
    mb_buf_add_str(out, "SHA256:");
    mb_add_base64(out, digest, sizeof digest);
    if (!out->failed)
        mb_buf_truncate(out, out->len - strlen("="));
}
