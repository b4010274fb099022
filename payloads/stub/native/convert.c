#include "native/convert.h"

#include "base/shell.h"

#include <errno.h>

static json_t *to_string(const json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    if (!json_is_null(value)) /* as in a list, where an empty variable leaves one */
        mb_json_add_str(&text, value);
    return mb_json_from_buf(&text);
}

static json_t *to_integer(const json_t *value)
{
    char *end;

    if (json_is_boolean(value))
        return json_integer(json_is_true(value));
    json_auto_t *text = to_string(value);
    const char *digits = text ? json_string_value(text) : "";
    errno = 0;
    json_int_t number = strtoll(digits, &end, 10);
    if (errno || end == digits)
        return NULL;
    if (*end == '.')
        end += 1 + strspn(end + 1, "0");
    return end[strspn(end, " ")] ? NULL : json_integer(number);
}

static json_t *to_float(const json_t *value)
{
    json_auto_t *text = to_string(value);
    const char *digits = text ? json_string_value(text) : "";
    char *end;
    double number = strtod(digits, &end);

    return end == digits || end[strspn(end, " ")] ? NULL : json_real(number);
}

/* Text may be JSON, or KEY=VALUE words. */
static json_t *to_dict(json_t *value)
{
    const char *text = mb_json_is_string(value) ? json_string_value(value) : "";
    mb_auto_strv struct mb_strv words = {0};
    struct mb_error ignored;

    if (json_is_object(value))
        return json_incref(value);
    if (*text == '{')
        return mb_json_parse(text, strlen(text), &ignored);
    if (!*text || mb_shell_split(text, false, &words, &ignored) < 0)
        return NULL;
    json_auto_t *dict = json_object();
    for (size_t i = 0; i < words.count; i++) {
        for (char **pair = pool_split(words.items[i], ","); *pair; pair++) {
            const char *equals = strchr(*pair, '=');
            if (!equals)
                return NULL;
            put_str(dict, pool_copy(*pair, (size_t)(equals - *pair)), equals + 1);
        }
    }
    return json_incref(dict);
}

static json_t *to_list(const json_t *value)
{
    if (json_is_object(value))
        return NULL;
    json_t *list = json_array();
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            append(list, to_string(json_array_get(value, i)));
        return list;
    }
    json_auto_t *text = to_string(value);
    for (const char *at = json_string_value(text); at; at = *at ? at + 1 : NULL) {
        size_t len = strcspn(at, ",");
        append(list, mb_json_bytes(at, len));
        at += len;
    }
    return list;
}

json_t *convert(json_t *value, enum option_type type)
{
    bool truth;

    switch (type) {
    case OPTION_BOOL:
        return mb_json_to_bool(value, &truth) ? json_boolean(truth) : NULL;
    case OPTION_INT:
        return to_integer(value);
    case OPTION_FLOAT:
        return to_float(value);
    case OPTION_DICT:
        return to_dict(value);
    case OPTION_LIST:
        return to_list(value);
    case OPTION_RAW:
        return json_incref(value);
    default:
        return to_string(value);
    }
}
