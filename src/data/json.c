#include "data/json_internal.h"

#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

json_t *mb_json_bytes(const char *data, size_t len)
{
    return json_stringn_nocheck(len ? data : "", len);
}

json_t *mb_json_string(const char *text)
{
    return text ? mb_json_bytes(text, strlen(text)) : json_null();
}

json_t *mb_json_from_buf(const struct mb_buf *buf)
{
    return buf->failed ? NULL : mb_json_bytes(buf->data, buf->len);
}

json_t *mb_json_from_strv(const struct mb_strv *list)
{
    json_auto_t *array = list->failed ? NULL : json_array();

    for (size_t i = 0; i < list->count; i++)
        if (json_array_append_new(array, mb_json_string(list->items[i])) < 0)
            return NULL;
    return json_incref(array);
}

json_t *mb_json_format(const char *format, ...)
{
    mb_auto_buf struct mb_buf text = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&text, format, args);
    va_end(args);
    return mb_json_from_buf(&text);
}

/* Writes the fewest significant digits that give `value` back, and returns the power of ten. */
static int shortest_digits(double value, char digits[static 18])
{
    char text[40];
    const char *at = text, *first = digits;

    /* Fifteen digits of a normal number are exact, so if fewer would do, the rest are zeros. */
    for (int precision = isnormal(value) ? 14 : 0; precision < 17; precision++) {
        snprintf(text, sizeof text, "%.*e", precision, value);
        if (strtod(text, NULL) == value)
            break;
    }
    for (; *at != 'e'; at++)
        if (*at >= '0' && *at <= '9')
            *digits++ = *at;
    while (digits > first + 1 && digits[-1] == '0')
        digits--;
    *digits = '\0';
    return (int)strtol(at + 1, NULL, 10);
}

void mb_json_add_real(struct mb_buf *out, double value)
{
    static const char zeros[] = "0000000000000000";
    char digits[18];
    int power = shortest_digits(value, digits), count = (int)strlen(digits);

    if (signbit(value))
        mb_buf_add_char(out, '-');
    if (power < -4 || power >= 16)
        mb_buf_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, power);
    else if (power < 0)
        mb_buf_printf(out, "0.%.*s%s", -power - 1, zeros, digits);
    else if (power + 1 >= count)
        mb_buf_printf(out, "%s%.*s.0", digits, power + 1 - count, zeros);
    else
        mb_buf_printf(out, "%.*s.%s", power + 1, digits, digits + power + 1);
}

static bool prints_back(double value, const char *digits)
{
    mb_auto_buf struct mb_buf printed = {0};

    if (isfinite(value))
        mb_json_add_real(&printed, value);
    return mb_streq(printed.data, digits);
}

json_t *mb_json_number(const char *digits, size_t len)
{
    mb_auto_buf struct mb_buf text = {0};
    char *end;

    mb_buf_add(&text, digits, len);
    if (text.failed)
        return NULL;
    errno = 0;
    long long integer = strtoll(text.data, &end, 10);
    if (!*end && errno == 0 && !mb_streq(text.data, "-0"))
        return json_integer(integer);
    double real = strtod(text.data, NULL);
    if (prints_back(real, text.data))
        return json_real(real);
    mb_buf_add(&text, "\0" MB_JSON_MARK, 1 + MB_JSON_MARK_LEN);
    return mb_json_from_buf(&text);
}

int mb_json_set(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new_nocheck(object, key, value);
}

void mb_json_add_key(struct mb_buf *out, const json_t *scalar)
{
    if (!mb_json_is_string(scalar)) {
        mb_buf_add_str(out, MB_JSON_KEY_MARK);
        mb_json_write(out, scalar, 0);
        return;
    }
    const char *text = json_string_value(scalar);
    for (size_t i = 0, len = mb_json_text_length(scalar); i < len; i++) {
        if (text[i])
            mb_buf_add_char(out, text[i]);
        else
            mb_buf_add_str(out, MB_JSON_MARK "0000");
    }
}

const char *mb_json_key_text(const char *key)
{
    static const char *const words[] = {"true", "false", "null", NULL};
    const char *text = mb_after(key, MB_JSON_KEY_MARK);
    bool typed = text && (mb_one_of(text, words) || mb_json_spells_number(text, strlen(text)));

    return typed ? text : key;
}

json_t *mb_json_key_value(const char *key)
{
    const char *text = mb_json_key_text(key);
    struct mb_error ignored;
    json_t *typed = text == key ? NULL : mb_json_parse(text, strlen(text), &ignored);

    return typed ? typed : mb_json_string(text);
}

json_t *mb_json_literal(const char *data, size_t len)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_add(&text, data, len);
    mb_buf_add(&text, MB_JSON_LITERAL_MARK, sizeof MB_JSON_LITERAL_MARK - 1);
    return mb_json_from_buf(&text);
}

static bool ends_with(const json_t *string, const char *mark, size_t mark_len)
{
    size_t len = json_string_length(string);

    return len >= mark_len &&
           memcmp(json_string_value(string) + len - mark_len, mark, mark_len) == 0;
}

bool mb_json_is_literal(const json_t *value)
{
    return ends_with(value, MB_JSON_LITERAL_MARK, sizeof MB_JSON_LITERAL_MARK - 1);
}

static bool could_be_template(const json_t *value)
{
    const char *text = json_string_value(value);

    return text && !mb_json_is_literal(value) &&
           (memchr(text, '{', json_string_length(value)) || mb_after(text, "#jinja2:"));
}

json_t *mb_json_as_literal(json_t *value)
{
    const char *key;
    json_t *member;
    int failed = 0;

    if (could_be_template(value))
        return mb_json_literal(json_string_value(value), json_string_length(value));
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_auto_t *copy = json_is_object(value) ? json_object() : json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
        failed |= json_array_append_new(copy, mb_json_as_literal(json_array_get(value, i)));
    json_object_foreach(value, key, member)
        failed |= mb_json_set(copy, key, mb_json_as_literal(member));
    return failed ? NULL : json_incref(copy);
}

json_t *mb_json_encrypted(const char *vault, const char *place)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_add(&text, vault, strlen(vault) + 1);
    mb_buf_add_str(&text, place);
    mb_buf_add(&text, MB_JSON_ENCRYPTED_MARK, sizeof MB_JSON_ENCRYPTED_MARK - 1);
    return mb_json_from_buf(&text);
}

const char *mb_json_encrypted_place(const json_t *value)
{
    if (!ends_with(value, MB_JSON_ENCRYPTED_MARK, sizeof MB_JSON_ENCRYPTED_MARK - 1))
        return NULL;
    return strchr(json_string_value(value), '\0') + 1;
}

size_t mb_json_text_length(const json_t *string)
{
    if (!mb_json_is_literal(string))
        return json_string_length(string);
    if (mb_json_encrypted_place(string))
        return strlen(json_string_value(string));
    return json_string_length(string) - (sizeof MB_JSON_LITERAL_MARK - 1);
}

static bool is_exact_number(const json_t *value)
{
    const char *text = json_string_value(value);
    size_t len = json_string_length(value), tail = 1 + MB_JSON_MARK_LEN;

    return len > tail && memcmp(text + len - tail, "\0" MB_JSON_MARK, tail) == 0 &&
           mb_json_spells_number(text, len - tail);
}

bool mb_json_is_string(const json_t *value)
{
    return json_is_string(value) && !is_exact_number(value);
}

bool mb_json_is_number(const json_t *value)
{
    return json_is_number(value) || is_exact_number(value);
}

double mb_json_to_double(const json_t *number)
{
    return is_exact_number(number) ? strtod(json_string_value(number), NULL)
                                   : json_number_value(number);
}

const char *mb_json_get_string(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);

    return mb_json_is_string(value) ? json_string_value(value) : NULL;
}

void mb_json_to_strv(const json_t *value, struct mb_strv *strings)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (mb_json_is_string(json_array_get(value, i)))
            mb_strv_add(strings, json_string_value(json_array_get(value, i)));
}

bool mb_json_lists(const json_t *value, const char *text)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (mb_streq(json_string_value(json_array_get(value, i)), text))
            return true;
    return false;
}

bool mb_json_truthy(const json_t *value)
{
    if (mb_json_is_number(value))
        return mb_json_to_double(value) != 0;
    return json_is_true(value) || mb_json_text_length(value) || json_array_size(value) ||
           json_object_size(value);
}

bool mb_json_to_bool(const json_t *value, bool *result)
{
    if (mb_json_is_string(value))
        return mb_parse_bool(json_string_value(value), result);
    double number = mb_json_is_number(value) ? mb_json_to_double(value) : -1;
    if (!json_is_boolean(value) && number != 0 && number != 1)
        return false;
    *result = mb_json_truthy(value);
    return true;
}

const char *mb_json_kind(const json_t *value)
{
    return mb_json_is_number(value) ? "a number"
           : json_is_string(value)  ? "a string"
           : json_is_object(value)  ? "a mapping"
           : json_is_array(value)   ? "a list"
           : json_is_boolean(value) ? "a boolean"
                                    : "null";
}

struct mb_address mb_json_address(const json_t *value)
{
    struct mb_address address;

    snprintf(address.text, sizeof address.text, "%p", (const void *)value);
    return address;
}
