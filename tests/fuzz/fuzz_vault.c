/* Any text as a vault, and as YAML whose !vault values are then decrypted. The seeds' password is
 * "fuzz". No one can forge a digest, so whatever opens must be a seed's plaintext. */
#include "fuzz/fuzz.h"

#include "data/loader.h"

static void check(const char *plaintext, const struct mb_error *err)
{
    if (plaintext ? !mb_streq(plaintext, "a: 1\n") : err->code != MB_ERR_VAULT)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_data_loader loader = {.duplicate_keys = MB_DUPLICATES_WARN};
    mb_auto_free char *text = strndup((const char *)data, size);
    struct mb_error err;

    if (!text || mb_vault_add(&loader.vault, "fuzz", "fuzz", 4, &err) < 0)
        abort();
    const struct mb_buf *plaintext = mb_vault_decrypt(&loader.vault, text, "fuzz", &err);
    check(plaintext ? mb_buf_str(plaintext) : NULL, &err);

    json_auto_t *value = mb_load_yaml_text(&loader, text, strlen(text), "fuzz", NULL, &err);
    if (mb_json_encrypted_place(value)) {
        json_auto_t *string = mb_vault_decrypt_value(&loader.vault, value, &err);
        check(json_string_value(string), &err);
    }
    mb_data_loader_free(&loader);
    return 0;
}
