/* A marker's one member is its kind, or [code, message, maybe its source] for a failed part. */
#include "template/internal.h"

static const struct {
    const char *name;
    enum mb_code code;
} codes[] = {
    {"undefined", MB_ERR_UNDEFINED},
    {"unsupported", MB_ERR_UNSUPPORTED},
    {"vault", MB_ERR_VAULT},
    {"limit", MB_ERR_LIMIT},
};

static const json_t *content_of(const struct mb_templar *templar, const json_t *value)
{
    return json_object_size(value) == 1 ? json_object_get(value, templar->marker_key) : NULL;
}

json_t *mb_marker(const struct mb_templar *templar, const char *kind)
{
    return json_pack("{so}", templar->marker_key, mb_json_string(kind));
}

json_t *mb_marker_from_error(const struct mb_templar *templar, const struct mb_error *cause)
{
    const char *name = "input";

    for (size_t i = 0; i < MB_COUNT(codes); i++)
        if (codes[i].code == cause->code)
            name = codes[i].name;
    return json_pack("{s[oo]}", templar->marker_key, mb_json_string(name),
                     mb_json_string(cause->message));
}

json_t *mb_marker_as_written(const struct mb_templar *templar, const struct mb_error *cause,
                             const json_t *source)
{
    json_auto_t *marker = mb_marker_from_error(templar, cause);
    json_t *content = json_object_get(marker, templar->marker_key);

    return json_array_append(content, (json_t *)source) < 0 ? NULL : mb_take(&marker);
}

json_t *mb_marker_source(const struct mb_templar *templar, const json_t *value)
{
    return json_array_get(content_of(templar, value), 2);
}

bool mb_marker_is(const struct mb_templar *templar, const json_t *value, const char *kind)
{
    return mb_streq(json_string_value(content_of(templar, value)), kind);
}

int mb_marker_raise(const struct mb_templar *templar, const json_t *value, struct mb_error *err)
{
    const json_t *content = content_of(templar, value);
    const char *name = json_string_value(json_array_get(content, 0));
    const char *message = json_string_value(json_array_get(content, 1));
    enum mb_code code = MB_ERR_INPUT;

    if (!message)
        return 0;
    for (size_t i = 0; i < MB_COUNT(codes); i++)
        if (mb_streq(codes[i].name, name))
            code = codes[i].code;
    return mb_fail(err, code, "%s", message);
}
