/* Reads a document as JSON if it is that, and otherwise as YAML. */
#include "data/yaml_internal.h"

#include "base/text.h"
#include "data/loader.h"
#include "data/textfile.h"

/* Nearly all JSON is YAML of the same shape, and that reading knows the lines. */
static int place_json(json_t *value, struct mb_yaml_source source, struct mb_origins *origins)
{
    struct mb_origins known = {0};
    struct mb_error ignored;
    json_auto_t *twin = mb_yaml_build(source, &known, &ignored);
    json_auto_t *file = mb_json_string(source.name);
    int status = twin ? mb_origins_copy(origins, value, &known, twin)
                      : mb_origins_record(origins, value, file, 1, json_null());

    mb_origins_free(&known);
    return status;
}

/* `err` says why the text is not JSON. If it is not YAML either, that may be the better reason. */
static json_t *parse_other_than_json(struct mb_yaml_source source, struct mb_origins *origins,
                                     struct mb_error *err)
{
    struct mb_error as_json = *err;
    json_t *value = mb_yaml_build(source, origins, err);

    if (!value && err->code == MB_ERR_INPUT &&
        mb_ends_with(as_json.message, MB_JSON_HAS_NO_COMMENTS))
        mb_fail(err, MB_ERR_INPUT, "%s: %s", source.name, as_json.message);
    return value;
}

json_t *mb_load_yaml_text(struct mb_data_loader *loader, const char *text, size_t len,
                          const char *name, struct mb_origins *origins, struct mb_error *err)
{
    if (len >= strlen(MB_VAULT_HEADER) && mb_is_vault(text))
        return mb_fail_null(err, MB_ERR_UNSUPPORTED, "%s:1: a vault cannot be used here", name);
    json_t *value = mb_json_parse(text, len, err);
    if (!value)
        return parse_other_than_json((struct mb_yaml_source){len ? text : "", len, name, loader},
                                     origins, err);
    if (origins && place_json(value, (struct mb_yaml_source){text, len, name, NULL}, origins) < 0) {
        mb_fail_memory(err);
        json_decref(mb_take(&value));
    }
    return value;
}

json_t *mb_yaml_parse(const char *text, size_t len, const char *name, struct mb_origins *origins,
                      struct mb_error *err)
{
    return mb_load_yaml_text(NULL, text, len, name, origins, err);
}

json_t *mb_yaml_load(const char *path, struct mb_origins *origins, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (mb_read_text(path, &text, err) < 0)
        return NULL;
    return mb_yaml_parse(text.data, text.len, path, origins, err);
}
