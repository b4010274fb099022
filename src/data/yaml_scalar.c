/* YAML 1.1's implicit types, with the spellings that Ansible accepts. */
#include "data/yaml_internal.h"

#include "base/limits.h"
#include "base/text.h"

#include <math.h>

static const char *const null_words[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const true_words[] = {"yes",  "Yes", "YES", "true", "True",
                                         "TRUE", "on",  "On",  "ON",   NULL};
static const char *const false_words[] = {"no",    "No",  "NO",  "false", "False",
                                          "FALSE", "off", "Off", "OFF",   NULL};
static const char *const infinity_words[] = {".inf", ".Inf", ".INF", NULL};
static const char *const nan_words[] = {".nan", ".NaN", ".NAN", NULL};

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool made_of(const char *text, const char *allowed)
{
    return *text && !text[strspn(text, allowed)];
}

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

/* Skips the ":30:59" of a number in base 60. */
static const char *after_sixties(const char *at)
{
    while (at[0] == ':' && is_digit(at[1]))
        at += at[1] <= '5' && is_digit(at[2]) ? 3 : 2;
    return at;
}

/* The base of the integer that `text` spells, or 0. */
static unsigned integer_base(const char *text)
{
    const char *at = after_sign(text);

    if (mb_after(at, "0b"))
        return made_of(at + 2, "01_") ? 2 : 0;
    if (mb_after(at, "0x"))
        return made_of(at + 2, MB_HEX_DIGITS "_") ? 16 : 0;
    if (*at == '0')
        return made_of(at, "01234567_") ? 8 : 0;
    return is_digit(*at) && !*after_sixties(at + strspn(at, MB_DIGITS "_")) ? 10 : 0;
}

static bool is_real(const char *text)
{
    const char *whole = after_sign(text);
    const char *sixties = is_digit(*whole) ? whole + strspn(whole, MB_DIGITS "_") : whole;
    const char *point = after_sixties(sixties);

    if (mb_one_of(whole, infinity_words) || mb_one_of(text, nan_words))
        return true;
    if (*point != '.' || !(is_digit(*whole) || (point == text && is_digit(point[1]))))
        return false;
    const char *rest = point + 1 + strspn(point + 1, MB_DIGITS "_");
    return !*rest || (point == sixties && (*rest == 'e' || *rest == 'E') &&
                      after_sign(rest + 1) == rest + 2 && made_of(rest + 2, MB_DIGITS));
}

/* number = number * factor + addend, on decimal digits held lowest first. */
static void multiply_add(struct mb_buf *number, unsigned factor, unsigned addend)
{
    for (size_t i = 0; i < number->len; i++) {
        addend += (unsigned)number->data[i] * factor;
        number->data[i] = (char)(addend % 10);
        addend /= 10;
    }
    for (; addend; addend /= 10)
        mb_buf_add_char(number, (char)(addend % 10));
}

/* Adds, in decimal, the unsigned integer at `at`. Returns where it ends. */
static const char *add_decimal(struct mb_buf *out, const char *at, unsigned base)
{
    mb_auto_buf struct mb_buf number = {0};

    for (; *at && *at != ':' && *at != '.'; at++)
        if (*at != '_')
            multiply_add(&number, base, (unsigned)(is_digit(*at) ? *at - '0' : (*at & 7) + 9));
    while (*at == ':') {
        char *end;
        multiply_add(&number, 60, (unsigned)strtoul(at + 1, &end, 10));
        at = end;
    }
    if (!number.len)
        mb_buf_add_char(out, '0');
    for (size_t i = number.len; i > 0; i--)
        mb_buf_add_char(out, (char)('0' + number.data[i - 1]));
    out->failed |= number.failed;
    return at;
}

static json_t *make_integer(const char *text, unsigned base)
{
    mb_auto_buf struct mb_buf digits = {0};

    if (*text == '-')
        mb_buf_add_char(&digits, '-');
    add_decimal(&digits, after_sign(text) + (base == 2 || base == 16 ? 2 : 0), base);
    if (digits.failed)
        return NULL;
    return mb_streq(digits.data, "-0") ? json_integer(0) : mb_json_number(digits.data, digits.len);
}

/* As in Python, the value is kept and not its spelling: 1.10 is 1.1. */
static json_t *real_of(double value)
{
    const char *word = isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";

    return isfinite(value) ? json_real(value) : mb_json_number(word, strlen(word));
}

static json_t *make_real(const char *text)
{
    mb_auto_buf struct mb_buf digits = {0};
    double sign = *text == '-' ? -1 : 1;

    if (mb_one_of(text, nan_words))
        return real_of(NAN);
    if (mb_one_of(after_sign(text), infinity_words))
        return real_of(sign * INFINITY);
    for (const char *at = add_decimal(&digits, after_sign(text), 10); *at; at++)
        if (*at != '_')
            mb_buf_add_char(&digits, *at);
    return digits.failed ? NULL : real_of(sign * strtod(digits.data, NULL));
}

json_t *mb_yaml_resolve(const char *text, size_t len, struct mb_error *err)
{
    if (strlen(text) != len)
        return mb_allocated(mb_json_bytes(text, len), err);
    if (mb_one_of(text, null_words))
        return json_null();
    if (mb_one_of(text, true_words))
        return json_true();
    if (mb_one_of(text, false_words))
        return json_false();
    unsigned base = integer_base(text);
    if (!base && !is_real(text))
        return mb_allocated(mb_json_bytes(text, len), err);
    if (len > MB_MAX_YAML_NUMBER)
        return mb_fail_null(err, MB_ERR_LIMIT,
                            "a number longer than the limit of %d digits; quote it",
                            MB_MAX_YAML_NUMBER);
    return mb_allocated(base ? make_integer(text, base) : make_real(text), err);
}

/* !!float also takes what Python's float() does, such as 1e3. */
static json_t *convert_real(const json_t *resolved, const char *text, size_t len)
{
    struct mb_error ignored;
    json_auto_t *parsed = mb_json_parse(text, len, &ignored);
    const json_t *number = mb_json_is_number(resolved) ? resolved : parsed;

    return mb_json_is_number(number) ? real_of(mb_json_to_double(number)) : NULL;
}

json_t *mb_yaml_convert(const char *type, const char *text, size_t len, struct mb_error *err)
{
    static const char *const textual[] = {"str", "python/unicode", "timestamp", NULL};
    mb_auto_buf struct mb_buf bytes = {0};
    json_t *value = NULL;

    if (mb_one_of(type, textual))
        return mb_allocated(mb_json_bytes(text, len), err);
    if (mb_streq(type, "null"))
        return json_null();
    if (mb_streq(type, "binary") && mb_decode_base64(&bytes, text, len))
        return mb_allocated(mb_json_from_buf(&bytes), err);
    json_auto_t *resolved = mb_yaml_resolve(text, len, err);
    if (!resolved)
        return NULL;
    if (mb_streq(type, "float"))
        value = convert_real(resolved, text, len);
    else if (mb_streq(type, "int") ? integer_base(text)
                                   : mb_streq(type, "bool") && json_is_boolean(resolved))
        value = json_incref(resolved);
    if (!value)
        mb_fail(err, MB_ERR_INPUT, "cannot read '%.60s' as !!%s", text, type);
    return value;
}
