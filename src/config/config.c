/* The store of settings. */
#include "config/internal.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <ctype.h>

static void clear_value(struct mb_config_value *value)
{
    if (value->text)
        explicit_bzero(value->text, strlen(value->text));
    free(value->text);
    mb_strv_free(&value->list);
}

void mb_config_free(struct mb_config *config)
{
    if (!config)
        return;
    for (size_t id = 0; id < mb_settings_count; id++)
        clear_value(&config->values[id]);
    mb_strv_free(&config->warnings);
    if (config->loader)
        mb_data_loader_free(config->loader);
    free(config->loader);
    free(config->file);
    free(config);
}

struct mb_config *mb_config_allocate(struct mb_error *err)
{
    struct mb_config *config =
        calloc(1, sizeof *config + mb_settings_count * sizeof *config->values);

    if (config && (config->loader = calloc(1, sizeof *config->loader)))
        return config;
    mb_config_free(config);
    mb_fail_memory(err);
    return NULL;
}

char *mb_config_unquote(char *text)
{
    size_t len = strlen(text);

    if (len < 2 || text[0] != text[len - 1] || !strchr("'\"", text[0]) || text[len - 2] == '\\')
        return text;
    text[len - 1] = '\0';
    return text + 1;
}

/* Adds the value of the $NAME or ${NAME} at `text`, and returns its length: 0 if it has none. */
static size_t add_variable(struct mb_buf *out, const char *text)
{
    size_t braces = text[1] == '{', len = 0;
    const char *start = text + 1 + braces;

    while (isalnum((unsigned char)start[len]) || start[len] == '_')
        len++;
    mb_auto_free char *name = strndup(start, len);
    const char *value = name ? getenv(name) : NULL;
    out->failed |= !name;
    if (!value || (braces && start[len] != '}'))
        return 0;
    mb_buf_add_str(out, value);
    return 1 + len + 2 * braces;
}

static char *expand_path(const struct mb_config *config, const char *path,
                         const struct mb_config_offer *offer)
{
    const char *home = mb_config_string(config, MB_CFG_ANSIBLE_HOME), *rest;
    mb_auto_buf struct mb_buf text = {0};

    if (offer->origin == MB_FROM_DEFAULT && home && (rest = mb_after(path, "~/.ansible/")))
        return mb_path_join(home, rest);
    if ((rest = mb_after(path, "{{CWD}}")))
        return mb_format(".%s", rest);
    while (*path) {
        size_t used = *path == '$' ? add_variable(&text, path) : 0;
        if (!used)
            mb_buf_add_char(&text, path[used++]);
        path += used;
    }
    mb_auto_free char *expanded = text.failed ? NULL : mb_expand_home(mb_buf_str(&text));
    return expanded && offer->dir ? mb_path_join(offer->dir, expanded) : mb_take(&expanded);
}

char *mb_config_expand_path(const struct mb_config *config, const char *path)
{
    return expand_path(config, path, &(struct mb_config_offer){.origin = MB_FROM_CALLER});
}

static int parse_list(const struct mb_config *config, enum mb_setting_type type,
                      const struct mb_config_offer *offer, struct mb_strv *list,
                      struct mb_error *err)
{
    mb_auto_strv struct mb_strv items = {0};

    mb_strv_split(&items, offer->text, type == MB_TYPE_SEARCH_PATH ? ":" : ",");
    for (size_t i = 0; i < items.count; i++) {
        const char *item = mb_config_unquote(mb_trim(items.items[i]));
        if (*item)
            mb_strv_adopt(list,
                          type == MB_TYPE_LIST ? strdup(item) : expand_path(config, item, offer));
    }
    return items.failed ? mb_fail_memory(err) : mb_strv_check(list, err);
}

static int parse_value(const struct mb_config *config, const struct mb_setting_spec *spec,
                       const struct mb_config_offer *offer, struct mb_config_value *value,
                       struct mb_error *err)
{
    const char *text = offer->text;

    if (spec->type >= MB_TYPE_LIST)
        return parse_list(config, spec->type, offer, &value->list, err);
    if (mb_setting_parse(spec, text, &value->number, err) < 0)
        return -1;
    if (!*text)
        return 0;
    bool is_path = spec->type == MB_TYPE_PATH && !(spec->choices && mb_one_of(text, spec->choices));
    value->text = is_path ? expand_path(config, text, offer) : strdup(text);
    return value->text ? 0 : mb_fail_memory(err);
}

static int check_refused(const struct mb_setting_spec *spec, const char *text, struct mb_error *err)
{
    uint64_t given = 0, usual = 0;

    if (!*text)
        return 0;
    if (mb_setting_parse(spec, text, &given, err) < 0 ||
        (spec->fallback && mb_setting_parse(spec, spec->fallback, &usual, err) < 0))
        return -1;
    if (given != usual)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "'%s' is not supported; use %s", text,
                       spec->fallback);
    return 0;
}

int mb_config_offer(struct mb_config *config, size_t index, const struct mb_config_offer *offer,
                    struct mb_error *err)
{
    struct mb_config_value value = {.origin = offer->origin, .alias = offer->alias};
    struct mb_config_value *held = &config->values[index];
    const struct mb_setting_spec *spec = &mb_settings[index];

    if (value.origin < held->origin || (value.origin == held->origin && value.alias < held->alias))
        return 0;
    if (index >= MB_CFG_COUNT ? check_refused(spec, offer->text, err) < 0
                              : parse_value(config, spec, offer, &value, err) < 0) {
        clear_value(&value);
        return -1;
    }
    clear_value(held);
    *held = value;
    return 0;
}

int mb_config_apply_defaults(struct mb_config *config, struct mb_error *err)
{
    for (size_t id = 0; id < MB_CFG_COUNT; id++) {
        const struct mb_config_offer offer = {.text = mb_settings[id].fallback};
        if (offer.text && mb_config_offer(config, id, &offer, err) < 0)
            return -1;
    }
    return 0;
}

struct mb_config *mb_config_new(struct mb_error *err)
{
    struct mb_config *config = mb_config_allocate(err);

    if (config && mb_config_apply_defaults(config, err) == 0)
        return config;
    mb_config_free(config);
    return NULL;
}

int mb_config_set(struct mb_config *config, enum mb_setting id, const char *text,
                  struct mb_error *err)
{
    return mb_config_offer(config, id,
                           &(struct mb_config_offer){.text = text, .origin = MB_FROM_CALLER}, err);
}

int mb_config_set_list(struct mb_config *config, enum mb_setting id, const struct mb_strv *items,
                       struct mb_error *err)
{
    if (mb_strv_check(items, err) < 0 || mb_config_set(config, id, "", err) < 0)
        return -1;
    mb_strv_add_all(&config->values[id].list, items);
    return mb_strv_check(&config->values[id].list, err);
}

int mb_config_prepend(struct mb_config *config, enum mb_setting id, const char *text,
                      struct mb_error *err)
{
    struct mb_config_value *value = &config->values[id];
    mb_auto_strv struct mb_strv before = value->list;

    value->list = (struct mb_strv){0};
    int status = mb_config_set(config, id, text, err);
    mb_strv_add_all(&value->list, &before);
    return status < 0 ? -1 : mb_strv_check(&value->list, err);
}

const char *mb_config_string(const struct mb_config *config, enum mb_setting id)
{
    return config->values[id].text;
}

bool mb_config_bool(const struct mb_config *config, enum mb_setting id)
{
    return config->values[id].number != 0;
}

unsigned mb_config_number(const struct mb_config *config, enum mb_setting id)
{
    return (unsigned)config->values[id].number;
}

size_t mb_config_size(const struct mb_config *config, enum mb_setting id)
{
    return (size_t)config->values[id].number;
}

const struct mb_strv *mb_config_list(const struct mb_config *config, enum mb_setting id)
{
    return &config->values[id].list;
}

enum mb_config_origin mb_config_origin(const struct mb_config *config, enum mb_setting id)
{
    return config->values[id].origin;
}

struct mb_data_loader *mb_config_loader(const struct mb_config *config)
{
    return config->loader;
}

void mb_config_warn(const struct mb_config *config, const struct mb_log *log)
{
    for (size_t i = 0; i < config->warnings.count; i++)
        mb_log(log, MB_LOG_WARNING, NULL, "%s", config->warnings.items[i]);
}

const char *mb_config_file(const struct mb_config *config)
{
    return config->file;
}
