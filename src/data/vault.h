/* Reads what ansible-vault encrypts. Plaintext is only ever in memory. */
#ifndef MB_DATA_VAULT_H
#define MB_DATA_VAULT_H

#include "base/table.h"
#include "data/json.h"

#define MB_VAULT_HEADER "$ANSIBLE_VAULT;"

struct mb_vault_secret {
    char *id;
    struct mb_buf password;
};

/* `{0}` is valid, and has no secrets. It serves one thread at a time. */
struct mb_vault {
    struct mb_vault_secret *secrets;
    size_t count;
    /* With `match_ids`, only a secret whose id is a vault's label is tried on it. A vault with no
     * label then has `default_id`, which is borrowed. */
    bool match_ids;
    const char *default_id;
    struct mb_table plaintexts;  /* by salt and digest, since deriving a key is slow by design */
    struct mb_table large_files; /* some of the same, by their file's identity and age */
};

/* Copies both. */
int mb_vault_add(struct mb_vault *vault, const char *id, const char *password, size_t len,
                 struct mb_error *err);

/* Wipes the passwords and the plaintexts, and leaves the vault valid and empty. */
void mb_vault_clear(struct mb_vault *vault);

/* Whether `text` starts as a vault does. */
bool mb_is_vault(const char *text);

/* The plaintext of the vault in the string `text`. It is borrowed, and lasts until the vault is
 * cleared. A wrong or missing password is MB_ERR_VAULT. An error starts "NAME: ". */
const struct mb_buf *mb_vault_decrypt(struct mb_vault *vault, const char *text, const char *name,
                                      struct mb_error *err);

/* A new reference to the string that an encrypted value stands for; see mb_json_encrypted(). */
json_t *mb_vault_decrypt_value(struct mb_vault *vault, const json_t *value, struct mb_error *err);

/* Whether some vault has decrypted to this string. */
bool mb_vault_gave(const struct mb_vault *vault, const json_t *string);

/* Sets `*plaintext` as mb_vault_decrypt() would for the file, or to NULL if that is no vault, in
 * which case only its start is read. */
int mb_vault_decrypt_file(struct mb_vault *vault, const char *path, const struct mb_buf **plaintext,
                          struct mb_error *err);

#endif
