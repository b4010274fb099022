/* Gets the vault's passwords from where each vault id says: a prompt, a file or a script. */
#include "config/internal.h"

#include "base/capture.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "data/textfile.h"

#define WHITE_SPACE " \t\r\n\v\f"
#define LINE_ENDS "\r\n"

struct reading {
    struct mb_config *config;
    const struct mb_vault_flags *flags;
    struct mb_strv failures;
    bool flag_failed;
};

/* `id` is NULL for the default. `strip` has the bytes that are dropped from both ends. */
static int add_password(struct reading *reading, const char *id, const struct mb_buf *text,
                        const char *strip, struct mb_error *err)
{
    struct mb_vault *vault = &reading->config->loader->vault;
    const char *start = mb_buf_str(text) + strspn(mb_buf_str(text), strip);
    const char *end = mb_buf_str(text) + text->len;

    while (end > start && end[-1] && strchr(strip, end[-1]))
        end--;
    if (end == start)
        return mb_fail(err, MB_ERR_INPUT, "it is empty");
    return mb_vault_add(vault, id ? id : vault->default_id, start, (size_t)(end - start), err);
}

static int ask(struct reading *reading, const char *id, struct mb_buf *text, struct mb_error *err)
{
    mb_auto_free char *question =
        id ? mb_format("Vault password (%s): ", id) : strdup("Vault password: ");

    if (!question)
        return mb_fail_memory(err);
    if (!reading->flags->ask)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "the library asks nothing; set vault_password");
    if (reading->flags->ask(question, text, err) < 0)
        return -1;
    return add_password(reading, id, text, WHITE_SPACE, err);
}

/* NAME-client or NAME-client.EXTENSION, which is told the id whose password is wanted. */
static bool is_client(const char *path)
{
    const char *name = mb_basename(path), *dot = strrchr(name, '.');
    size_t len = dot ? (size_t)(dot - name) : strlen(name), suffix = strlen("-client");

    return len >= suffix && mb_after(name + len - suffix, "-client");
}

/* Ansible takes a byte order mark as part of the password. So that is tried first, and then the
 * password as it was typed. */
static int add_saved_password(struct reading *reading, const char *id, const char *path,
                              struct mb_buf *text, struct mb_error *err)
{
    struct mb_error not_text;

    if (add_password(reading, id, text, WHITE_SPACE, err) < 0)
        return -1;
    if (!mb_has_byte_order_mark(mb_buf_str(text)) || mb_clean_text(text, path, &not_text) < 0)
        return 0;
    return add_password(reading, id, text, WHITE_SPACE, err);
}

static int read_file(struct reading *reading, const char *id, const char *path, struct mb_buf *text,
                     struct mb_error *err)
{
    if (mb_is_executable(path)) {
        if (mb_capture(NULL, path, id && is_client(path) ? "--vault-id" : NULL, id, text, err) < 0)
            return -1;
        return add_password(reading, id, text, LINE_ENDS, err);
    }
    if (mb_read_file(path, MB_MAX_TEXT_FILE, text, err) < 0)
        return -1;
    if (!mb_is_vault(mb_buf_str(text)))
        return add_saved_password(reading, id, path, text, err);

    /* A password may be locked by one that came before it. */
    const struct mb_buf *plaintext =
        mb_vault_decrypt(&reading->config->loader->vault, text->data, path, err);
    return plaintext ? add_password(reading, id, plaintext, LINE_ENDS, err) : -1;
}

/* Notes a failure, since another source may be enough. A NULL `source` is the plain prompt. */
static void read_source(struct reading *reading, const char *id, const char *source, bool is_flag)
{
    mb_auto_free char *path = mb_config_expand_path(reading->config, source ? source : "");
    struct mb_buf text = {0};
    struct mb_error err;
    int status;

    if (!path)
        status = mb_fail_memory(&err);
    else if (!source || mb_streq(source, "prompt_ask_vault_pass"))
        status = ask(reading, NULL, &text, &err);
    else if (mb_streq(source, "prompt"))
        status = ask(reading, id ? id : reading->config->loader->vault.default_id, &text, &err);
    else
        status = read_file(reading, id, path, &text, &err);
    mb_buf_wipe(&text);
    if (status == 0)
        return;
    mb_strv_adopt(&reading->failures, mb_format("no vault password from %s: %s",
                                                source ? source : "the prompt", err.message));
    reading->flag_failed |= is_flag;
}

/* Each is SOURCE or ID@SOURCE. */
static void read_ids(struct reading *reading, const struct mb_strv *ids, bool are_flags)
{
    for (size_t i = 0; ids && i < ids->count; i++) {
        const char *written = ids->items[i], *at = strchr(written, '@');
        mb_auto_free char *id = strndup(written, at ? (size_t)(at - written) : 0);
        reading->failures.failed |= !id;
        read_source(reading, id && *id ? id : NULL, at ? at + 1 : written, are_flags);
    }
}

static void read_sources(struct reading *reading)
{
    const struct mb_config *config = reading->config;
    const struct mb_strv *files = reading->flags->password_files;
    const char *id = config->loader->vault.default_id;
    const char *file = mb_config_string(config, MB_CFG_VAULT_PASSWORD_FILE);

    read_ids(reading, mb_config_list(config, MB_CFG_VAULT_IDS), false);
    read_ids(reading, reading->flags->ids, true);
    for (size_t i = 0; files && i < files->count; i++)
        read_source(reading, id, files->items[i], true);
    if (file)
        read_source(reading, id, file, false);
    if (mb_config_bool(config, MB_CFG_ASK_VAULT_PASS))
        read_source(reading, NULL, NULL,
                    mb_config_origin(config, MB_CFG_ASK_VAULT_PASS) == MB_FROM_CALLER);
}

/* A source in the settings may serve another project or another person, and this run may have no
 * vault at all. So only a flag's failure is an error, and only if no password came. */
static int report(const struct reading *reading, struct mb_error *err)
{
    const struct mb_data_loader *loader = reading->config->loader;
    const struct mb_strv *failures = &reading->failures;
    bool is_error = reading->flag_failed && !loader->vault.count;

    if (mb_strv_check(failures, err) < 0)
        return -1;
    for (size_t i = 0; i + is_error < failures->count; i++)
        mb_log(loader->log, MB_LOG_WARNING, NULL, "%s", failures->items[i]);
    return is_error ? mb_fail(err, MB_ERR_VAULT, "%s", failures->items[failures->count - 1]) : 0;
}

int mb_config_prepare_loader(struct mb_config *config, const struct mb_vault_flags *flags,
                             const struct mb_log *log, struct mb_error *err)
{
    const char *duplicates = mb_config_string(config, MB_CFG_DUPLICATE_KEYS);
    const char *id = mb_config_string(config, MB_CFG_VAULT_IDENTITY);
    const char *password = mb_config_string(config, MB_CFG_VAULT_PASSWORD);
    struct reading reading = {config, flags ? flags : &(struct mb_vault_flags){0}, {0}, false};
    struct mb_data_loader *loader = config->loader;

    mb_data_loader_free(loader);
    loader->log = log;
    loader->duplicate_keys = mb_streq(duplicates, "error")  ? MB_DUPLICATES_ERROR
                             : mb_streq(duplicates, "warn") ? MB_DUPLICATES_WARN
                                                            : MB_DUPLICATES_IGNORE;
    loader->vault.default_id = id ? id : "default";
    loader->vault.match_ids = mb_config_bool(config, MB_CFG_VAULT_ID_MATCH);
    if (password &&
        mb_vault_add(&loader->vault, loader->vault.default_id, password, strlen(password), err) < 0)
        return -1;
    read_sources(&reading);

    int status = report(&reading, err);
    mb_strv_free(&reading.failures);
    return status;
}
