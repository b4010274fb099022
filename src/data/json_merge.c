#include "data/json_merge.h"

int mb_json_combine(json_t *into, json_t *more, bool deep)
{
    const char *key;
    json_t *value;

    if (!deep)
        return json_object_update(into, more);
    json_object_foreach(more, key, value) {
        json_t *old = json_object_get(into, key);
        bool both = json_is_object(old) && json_is_object(value);
        json_t *combined = both ? json_copy(old) : json_incref(value);

        if (mb_json_set(into, key, combined) < 0 ||
            (both && mb_json_combine(combined, value, true) < 0))
            return -1;
    }
    return 0;
}

json_t *mb_json_as_literal(json_t *value)
{
    const char *text = json_string_value(value), *key;
    size_t len = json_string_length(value);
    int failed = 0;
    json_t *part;

    if (text && mb_json_is_string(value) && !mb_json_is_literal(value) &&
        (memchr(text, '{', len) || *text == '#'))
        return mb_json_literal(text, len);
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);

    json_auto_t *copy = json_is_object(value) ? json_object() : json_array();
    json_object_foreach(value, key, part)
        failed |= mb_json_set(copy, key, mb_json_as_literal(part));
    for (size_t i = 0; (part = json_array_get(value, i)); i++)
        failed |= json_array_append_new(copy, mb_json_as_literal(part));
    return failed ? NULL : mb_take(&copy);
}
