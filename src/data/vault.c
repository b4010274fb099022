/* A vault is the line "$ANSIBLE_VAULT;VERSION;AES256[;LABEL]", and then in hex three more lines,
 * each itself in hex: a salt, an HMAC of the ciphertext, and the ciphertext. PBKDF2 makes the keys
 * from the password and the salt. The cipher is AES-256 in counter mode, on padded text.
 */
#include "data/vault.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <sys/stat.h>
#include <unistd.h>

#define ITERATIONS 10000
#define BLOCK_SIZE 16
#define DIGEST_SIZE 32
#define LEAST_BODY 300 /* hex digits, roughly; no header is that long */

struct envelope {
    char *label; /* NULL if there is none */
    struct mb_buf salt, digest, ciphertext;
};

/* In the order that PBKDF2 gives them. */
struct keys {
    unsigned char cipher[32], hmac[32], counter[BLOCK_SIZE];
};

int mb_vault_add(struct mb_vault *vault, const char *id, const char *password, size_t len,
                 struct mb_error *err)
{
    struct mb_vault_secret secret = {.id = strdup(id)};

    mb_buf_add(&secret.password, password, len);
    if (!secret.id || secret.password.failed ||
        !mb_grow(&vault->secrets, vault->count, sizeof secret)) {
        free(secret.id);
        mb_buf_wipe(&secret.password);
        return mb_fail_memory(err);
    }
    vault->secrets[vault->count++] = secret;
    return 0;
}

static void free_plaintext(void *plaintext)
{
    if (plaintext)
        mb_buf_wipe(plaintext);
    free(plaintext);
}

void mb_vault_clear(struct mb_vault *vault)
{
    for (size_t i = 0; i < vault->count; i++) {
        free(vault->secrets[i].id);
        mb_buf_wipe(&vault->secrets[i].password);
    }
    free(vault->secrets);
    mb_table_free(&vault->large_files, NULL);
    mb_table_free(&vault->plaintexts, free_plaintext);
    *vault = (struct mb_vault){0};
}

bool mb_is_vault(const char *text)
{
    return mb_after(text, MB_VAULT_HEADER);
}

/* Skips white space. False if anything else is not a pair of hex digits. */
static bool decode_hex(struct mb_buf *out, const char *text, size_t len)
{
    char *bytes = mb_buf_reserve(out, len / 2 + 1);
    size_t digits = 0;

    for (size_t i = 0; bytes && i < len; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)text[i]);
        if (digit < 0 && !isspace((unsigned char)text[i]))
            return false;
        if (digit < 0)
            continue;
        bytes[digits / 2] = (char)(digits % 2 ? bytes[digits / 2] | digit : digit << 4);
        digits++;
    }
    if (bytes)
        mb_buf_commit(out, digits / 2);
    return digits % 2 == 0;
}

static int damaged(const char *how, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_VAULT, "this vault is damaged: %s", how);
}

static int read_header(struct envelope *envelope, const char *text, size_t len,
                       struct mb_error *err)
{
    mb_auto_strv struct mb_strv fields = {0};
    mb_auto_free char *line = strndup(text, len);

    if (line)
        mb_strv_split(&fields, line, ";");
    if (!line || fields.failed)
        return mb_fail_memory(err);
    if (!mb_is_vault(line) || fields.count < 3)
        return damaged("its first line must be like " MB_VAULT_HEADER "1.1;AES256", err);
    if (len > LEAST_BODY)
        return damaged("its lines have been joined; in YAML, write `!vault |`", err);

    const char *cipher = mb_trim(fields.items[2]);
    if (!mb_streq(cipher, "AES256"))
        return mb_fail(err, MB_ERR_VAULT, "the cipher '%.20s' is unknown; vaults use AES256",
                       cipher);
    if (fields.count > 3 && !(envelope->label = strdup(mb_trim(fields.items[3]))))
        return mb_fail_memory(err);
    return 0;
}

static int read_body(struct envelope *envelope, const char *text, struct mb_error *err)
{
    struct mb_buf *const parts[] = {&envelope->salt, &envelope->digest, &envelope->ciphertext};
    mb_auto_buf struct mb_buf lines = {0};
    bool is_hex = decode_hex(&lines, text, strlen(text));
    const char *at = mb_buf_str(&lines), *end = at + lines.len;

    for (size_t i = 0; is_hex && i < MB_COUNT(parts) && at < end; i++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        is_hex = decode_hex(parts[i], at, (size_t)((newline ? newline : end) - at));
        lines.failed |= parts[i]->failed;
        at = newline ? newline + 1 : end;
    }
    if (mb_buf_check(&lines, err) < 0)
        return -1;
    if (!is_hex)
        return damaged("all after its first line must be pairs of hex digits", err);
    if (!envelope->salt.len || envelope->digest.len != DIGEST_SIZE || !envelope->ciphertext.len ||
        envelope->ciphertext.len % BLOCK_SIZE || at != end)
        return damaged("a part of it is missing", err);
    return 0;
}

static void free_envelope(struct envelope *envelope)
{
    free(envelope->label);
    mb_buf_free(&envelope->salt);
    mb_buf_free(&envelope->digest);
    mb_buf_free(&envelope->ciphertext);
}

static const unsigned char *bytes_of(const struct mb_buf *buf)
{
    return (const unsigned char *)mb_buf_str(buf);
}

static int fail_in_libcrypto(struct mb_error *err)
{
    return mb_fail(err, MB_ERR_SYSTEM, "libcrypto cannot do AES-256, SHA-256 or PBKDF2 here");
}

/* Returns 1 if the keys are the vault's and it is intact, 0 if not, or -1. */
static int derive_keys(const struct envelope *envelope, const struct mb_buf *password,
                       struct keys *keys, struct mb_error *err)
{
    unsigned char digest[DIGEST_SIZE];

    if (!PKCS5_PBKDF2_HMAC(mb_buf_str(password), (int)password->len, bytes_of(&envelope->salt),
                           (int)envelope->salt.len, ITERATIONS, EVP_sha256(), sizeof *keys,
                           (unsigned char *)keys) ||
        !HMAC(EVP_sha256(), keys->hmac, sizeof keys->hmac, bytes_of(&envelope->ciphertext),
              envelope->ciphertext.len, digest, NULL))
        return fail_in_libcrypto(err);
    return CRYPTO_memcmp(digest, envelope->digest.data, sizeof digest) == 0;
}

/* Tries the secrets of the vault's own label first. Returns as derive_keys() does. */
static int find_keys(const struct mb_vault *vault, const struct envelope *envelope,
                     const char *label, struct keys *keys, struct mb_error *err)
{
    int found = 0;

    for (size_t i = 0; !found && i < vault->count; i++)
        if (mb_streq(vault->secrets[i].id, label))
            found = derive_keys(envelope, &vault->secrets[i].password, keys, err);
    for (size_t i = 0; !found && i < vault->count && !vault->match_ids; i++)
        if (!mb_streq(vault->secrets[i].id, label))
            found = derive_keys(envelope, &vault->secrets[i].password, keys, err);
    return found;
}

/* Playbooks test for the first words of these, which are Ansible's. */
static int fail_for_password(const struct mb_vault *vault, const char *label, struct mb_error *err)
{
    if (!vault->count)
        return mb_fail(err, MB_ERR_VAULT,
                       "Attempting to decrypt but no vault secrets found; give --ask-vault-pass, "
                       "--vault-password-file or --vault-id");
    return mb_fail(err, MB_ERR_VAULT,
                   "Decryption failed (no vault secrets were found that could decrypt)%s%.100s%s",
                   label ? "; its vault id is " : "", label ? label : "",
                   vault->match_ids ? ", and vault_id_match is set" : "");
}

static int decipher(const struct mb_buf *ciphertext, const struct keys *keys, struct mb_buf *out,
                    struct mb_error *err)
{
    unsigned char *text = (unsigned char *)mb_buf_reserve(out, ciphertext->len);
    EVP_CIPHER_CTX *context = text ? EVP_CIPHER_CTX_new() : NULL;
    int len = 0;

    if (!context)
        return mb_fail_memory(err);
    bool done = EVP_DecryptInit_ex(context, EVP_aes_256_ctr(), NULL, keys->cipher, keys->counter) &&
                EVP_DecryptUpdate(context, text, &len, bytes_of(ciphertext), (int)ciphertext->len);
    EVP_CIPHER_CTX_free(context);
    if (!done || (size_t)len != ciphertext->len)
        return fail_in_libcrypto(err);

    size_t padding = text[len - 1];
    if (!padding || padding > BLOCK_SIZE)
        return damaged("its padding is wrong", err);
    mb_buf_commit(out, ciphertext->len - padding);
    return 0;
}

static int open_envelope(const struct mb_vault *vault, const struct envelope *envelope,
                         struct mb_buf *plaintext, struct mb_error *err)
{
    const char *label = envelope->label ? envelope->label : vault->default_id;
    struct keys keys;
    int status = find_keys(vault, envelope, label, &keys, err);

    if (status == 0)
        status = fail_for_password(vault, vault->match_ids ? label : envelope->label, err);
    else if (status > 0)
        status = decipher(&envelope->ciphertext, &keys, plaintext, err);
    OPENSSL_cleanse(&keys, sizeof keys);
    return status;
}

static struct mb_buf *plaintext_of(struct mb_vault *vault, const struct envelope *envelope,
                                   struct mb_error *err)
{
    mb_auto_buf struct mb_buf key = {0};

    mb_add_hex(&key, envelope->salt.data, envelope->salt.len);
    mb_add_hex(&key, envelope->digest.data, envelope->digest.len);
    if (mb_buf_check(&key, err) < 0)
        return NULL;

    struct mb_buf *plaintext = mb_table_get(&vault->plaintexts, key.data);
    if (plaintext)
        return plaintext;
    if ((plaintext = calloc(1, sizeof *plaintext)) &&
        open_envelope(vault, envelope, plaintext, err) < 0) {
        free_plaintext(plaintext);
        return NULL;
    }
    return mb_table_adopt(&vault->plaintexts, key.data, plaintext, free_plaintext, err);
}

const struct mb_buf *mb_vault_decrypt(struct mb_vault *vault, const char *text, const char *name,
                                      struct mb_error *err)
{
    size_t header = strcspn(text, "\r\n");
    struct envelope envelope = {0};
    const struct mb_buf *plaintext = NULL;

    if (read_header(&envelope, text, header, err) == 0 &&
        read_body(&envelope, text + header, err) == 0)
        plaintext = plaintext_of(vault, &envelope, err);
    free_envelope(&envelope);
    if (!plaintext)
        mb_fail_within(err, "%s", name);
    return plaintext;
}

json_t *mb_vault_decrypt_value(struct mb_vault *vault, const json_t *value, struct mb_error *err)
{
    const struct mb_buf *plaintext =
        mb_vault_decrypt(vault, json_string_value(value), mb_json_encrypted_place(value), err);

    return plaintext ? mb_allocated(mb_json_from_buf(plaintext), err) : NULL;
}

bool mb_vault_gave(const struct mb_vault *vault, const json_t *string)
{
    for (size_t i = 0; json_is_string(string) && i < vault->plaintexts.count; i++) {
        const struct mb_buf *plaintext = vault->plaintexts.entries[i].value;
        if (plaintext->len == json_string_length(string) &&
            memcmp(mb_buf_str(plaintext), json_string_value(string), plaintext->len) == 0)
            return true;
    }
    return false;
}

/* A large file that goes to many hosts is read once. A small one is cheap to read again, and could
 * change twice within one tick of the clock. */
static const struct mb_buf *decrypt_open_file(struct mb_vault *vault, int fd, const char *path,
                                              struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    struct stat status;
    bool is_large = fstat(fd, &status) == 0 && status.st_size > (off_t)MB_MIB;
    mb_auto_free char *version = is_large ? mb_file_version(&status) : NULL;
    const struct mb_buf *plaintext = mb_table_get(&vault->large_files, version);

    if (plaintext || mb_read_fd(fd, path, MB_MAX_VAULT_FILE, &text, err) < 0)
        return plaintext;
    plaintext = mb_vault_decrypt(vault, mb_buf_str(&text), path, err);
    if (plaintext && version &&
        mb_table_set(&vault->large_files, version, (void *)plaintext, err) < 0)
        return NULL;
    return plaintext;
}

int mb_vault_decrypt_file(struct mb_vault *vault, const char *path, const struct mb_buf **plaintext,
                          struct mb_error *err)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char start[sizeof MB_VAULT_HEADER] = "";

    *plaintext = NULL;
    if (fd < 0 || pread(fd, start, sizeof start - 1, 0) < 0)
        return mb_fail_errno(err, "cannot read %s", path);
    if (!mb_is_vault(start))
        return 0;
    return (*plaintext = decrypt_open_file(vault, fd, path, err)) ? 0 : -1;
}
