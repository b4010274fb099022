#include "data/loader.h"

#include "base/log.h"
#include "data/textfile.h"

int mb_load_text(struct mb_data_loader *loader, const char *path, struct mb_buf *out,
                 struct mb_error *err)
{
    if (mb_read_text(path, out, err) < 0)
        return -1;
    if (!mb_is_vault(mb_buf_str(out)))
        return 0;

    const struct mb_buf *plaintext = mb_vault_decrypt(&loader->vault, out->data, path, err);
    if (!plaintext)
        return -1;
    loader->vaults_loaded++;
    mb_buf_truncate(out, 0);
    mb_buf_add(out, plaintext->data, plaintext->len);
    return mb_buf_check(out, err) < 0 ? -1 : mb_clean_text(out, path, err);
}

json_t *mb_load_yaml(struct mb_data_loader *loader, const char *path, struct mb_origins *origins,
                     struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (mb_load_text(loader, path, &text, err) < 0)
        return NULL;
    return mb_load_yaml_text(loader, mb_buf_str(&text), text.len, path, origins, err);
}

void mb_data_loader_warn(struct mb_data_loader *loader, const char *message)
{
    struct mb_error ignored;

    if (mb_table_get(&loader->warned, message))
        return;
    mb_table_set(&loader->warned, message, loader, &ignored);
    mb_log(loader->log, MB_LOG_WARNING, NULL, "%s", message);
}

void mb_data_loader_free(struct mb_data_loader *loader)
{
    mb_vault_clear(&loader->vault);
    mb_table_free(&loader->warned, NULL);
}
