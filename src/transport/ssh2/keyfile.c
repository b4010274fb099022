#include "transport/ssh2/keyfile.h"

#include "base/file.h"
#include "base/text.h"
#include "transport/ssh_config/stamp.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_KEY_FILE (64 * MB_KIB)
#define BEGIN "-----BEGIN OPENSSH PRIVATE KEY-----"
#define MAGIC "openssh-key-v1"
#define CERTIFICATE "%s-cert.pub"

static void parse_openssh_format(struct mb_keyfile *key, const char *digits)
{
    struct mb_buf bytes = {0};
    size_t len = strcspn(digits, "-");

    if (mb_buf_reserve(&bytes, len) && mb_decode_base64(&bytes, digits, len)) {
        struct mb_blob rest = mb_blob_of(&bytes), magic = mb_blob_bytes(&rest, sizeof MAGIC);
        struct mb_blob cipher = mb_blob_string(&rest);
        key->encrypted = !mb_blob_is(cipher, "none");
        key->is_exotic = key->encrypted && !mb_blob_is(cipher, "aes256-ctr") &&
                         !mb_blob_is(cipher, "aes256-cbc");
        mb_blob_string(&rest); /* how the passphrase becomes a key */
        mb_blob_string(&rest);
        mb_blob_u32(&rest);
        struct mb_blob public = mb_blob_string(&rest);
        if (!mb_blob_string(&rest).bad && memcmp(magic.data, MAGIC, sizeof MAGIC) == 0)
            mb_buf_add(&key->public, public.data, public.len);
    }
    mb_buf_wipe(&bytes);
    if (!key->public.len)
        key->defect = "is damaged";
}

void mb_keyfile_parse(struct mb_keyfile *key)
{
    const char *text = mb_buf_str(&key->text), *begin = strstr(text, BEGIN);

    if (begin) {
        parse_openssh_format(key, begin + strlen(BEGIN));
    } else if (strstr(text, "PRIVATE KEY-----")) {
        key->encrypted = strstr(text, "ENCRYPTED") != NULL;
        /* PKCS #8 does not say what type of key it holds. */
        key->is_exotic =
            key->encrypted || !(strstr(text, "BEGIN RSA ") || strstr(text, "BEGIN EC "));
    } else {
        /* A public key may be named, to choose one of the agent's. */
        if (!mb_key_parse_text(text, &key->public))
            mb_buf_truncate(&key->public, 0);
        key->has_certificate |= strstr(text, "-cert-v01@openssh.com ") != NULL;
        key->defect = "is not a private key";
    }
    key->type = mb_key_type(mb_blob_of(&key->public));
    if (strstr(text, "BEGIN RSA PRIVATE KEY"))
        key->type = (struct mb_key_type){"ssh-rsa"};
}

/* Takes over `*path` if that file has the private half's own public key, as ssh-keygen writes it.
 */
static void read_public_half(struct mb_keyfile *key, char **path)
{
    mb_auto_buf struct mb_buf text = {0}, expected = {0};
    struct mb_error ignored;

    if (!mb_is_file(*path) || mb_read_file(*path, MAX_KEY_FILE, &text, &ignored) < 0)
        return;
    if (key->public.len) {
        mb_key_add_text(&expected, mb_blob_of(&key->public));
        const char *rest = mb_after(mb_buf_str(&text), mb_buf_str(&expected));
        if (!expected.failed && rest && strchr(" \n", *rest))
            key->public_path = mb_take(path);
    } else if (mb_key_parse_text(mb_buf_str(&text), &key->public)) {
        key->type = mb_key_type(mb_blob_of(&key->public));
    } else {
        mb_buf_truncate(&key->public, 0);
    }
}

static void read_private_half(struct mb_keyfile *key)
{
    struct mb_error ignored;
    struct stat info;

    key->exists = stat(key->path, &info) == 0;
    if (!key->exists) {
        key->defect = "does not exist";
        return;
    }
    /* Room for all of it, or growing would leave copies on the heap. */
    if (!mb_buf_reserve(&key->text, 2 * MAX_KEY_FILE) ||
        mb_read_file(key->path, MAX_KEY_FILE, &key->text, &ignored) < 0) {
        key->defect = "cannot be read";
        return;
    }
    mb_keyfile_parse(key);
    if (!key->defect && info.st_uid == getuid() && (info.st_mode & (S_IRWXG | S_IRWXO)))
        key->defect = "is open to others (chmod 600 it)";
}

static uint64_t stamp_of(const char *path, const char *certificate)
{
    return mb_stamp_file(mb_stamp_file(0, path), certificate);
}

bool mb_keyfile_is_current(const struct mb_keyfile *key)
{
    mb_auto_free char *certificate = mb_format(CERTIFICATE, key->path);

    return !certificate || stamp_of(key->path, certificate) == key->stamp;
}

struct mb_keyfile *mb_keyfile_load(const char *path, struct mb_error *err)
{
    mb_auto_free char *public = mb_format("%s.pub", path);
    mb_auto_free char *certificate = mb_format(CERTIFICATE, path);
    struct mb_keyfile *key = public && certificate ? calloc(1, sizeof *key) : NULL;

    if (!key || !(key->path = strdup(path))) {
        free(key);
        return mb_fail_memory_null(err);
    }
    key->stamp = stamp_of(path, certificate);
    key->has_certificate = mb_is_file(certificate);
    read_private_half(key);
    read_public_half(key, &public);
    /* A thousand hosts may each have a key, so keep no more room than it takes. */
    struct mb_buf roomy = key->text;
    key->text = (struct mb_buf){0};
    if (!key->defect)
        mb_buf_add(&key->text, roomy.data, roomy.len);
    mb_buf_wipe(&roomy);
    return key;
}

void mb_keyfile_free(void *keyfile)
{
    struct mb_keyfile *key = keyfile;

    if (!key)
        return;
    mb_keyfile_free(key->older);
    mb_buf_wipe(&key->text);
    mb_buf_free(&key->public);
    free(key->public_path);
    free(key->path);
    free(key);
}
