/* Reads a project's own files: playbooks, inventories and variables, any of which may be a vault.
 */
#ifndef MB_DATA_LOADER_H
#define MB_DATA_LOADER_H

#include "data/vault.h"
#include "data/yaml.h"

struct mb_log;

enum mb_duplicate_keys {
    MB_DUPLICATES_IGNORE,
    MB_DUPLICATES_WARN,
    MB_DUPLICATES_ERROR,
};

/* `{0}` is valid. A run's own is mb_config_loader(). */
struct mb_data_loader {
    struct mb_vault vault;
    enum mb_duplicate_keys duplicate_keys;
    const struct mb_log *log; /* borrowed; may be NULL */
    struct mb_table warned;
    size_t vaults_loaded; /* so far, for a caller that must not show what came from one */
};

/* Like mb_read_text(), but a vault gives its plaintext. */
int mb_load_text(struct mb_data_loader *loader, const char *path, struct mb_buf *out,
                 struct mb_error *err);

/* Like mb_yaml_load() and mb_yaml_parse(), but they heed `duplicate_keys` and take vault. A value
 * tagged !vault stays encrypted, to be decrypted if a template uses it. */
json_t *mb_load_yaml(struct mb_data_loader *loader, const char *path, struct mb_origins *origins,
                     struct mb_error *err);
json_t *mb_load_yaml_text(struct mb_data_loader *loader, const char *text, size_t len,
                          const char *name, struct mb_origins *origins, struct mb_error *err);

/* Logs a warning, unless it has done so before: a file may be read once for each host. */
void mb_data_loader_warn(struct mb_data_loader *loader, const char *message);

void mb_data_loader_free(struct mb_data_loader *loader);

#endif
