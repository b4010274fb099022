#include "data/json_internal.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>

struct reader {
    const char *start, *at, *end;
    size_t values;
    struct mb_error *err;
};

static json_t *read_value(struct reader *in, unsigned depth);

static int refuse(const struct reader *in, enum mb_code code, const char *problem)
{
    const char *line_start = in->start;
    size_t line = 1;

    for (const char *at = in->start; at < in->at; at++) {
        if (*at == '\n') {
            line++;
            line_start = at + 1;
        }
    }
    return mb_fail(in->err, code, "line %zu, column %zu: %s", line,
                   (size_t)(in->at - line_start) + 1, problem);
}

static bool accept(struct reader *in, const char *word)
{
    size_t len = strlen(word);

    if ((size_t)(in->end - in->at) < len || memcmp(in->at, word, len) != 0)
        return false;
    in->at += len;
    return true;
}

static void skip_space(struct reader *in)
{
    while (in->at < in->end && *in->at && strchr(" \t\r\n", *in->at))
        in->at++;
}

static bool accept_token(struct reader *in, const char *token)
{
    skip_space(in);
    return accept(in, token);
}

static bool accept_digits(struct reader *in)
{
    const char *from = in->at;

    while (in->at < in->end && isdigit((unsigned char)*in->at))
        in->at++;
    return in->at > from;
}

/* Python's NaN and Infinity count as numbers. */
static bool accept_number(struct reader *in)
{
    if (accept(in, "NaN"))
        return true;
    accept(in, "-");
    if (accept(in, "Infinity"))
        return true;
    if (!accept(in, "0") && !accept_digits(in))
        return false;
    if (accept(in, ".") && !accept_digits(in))
        return false;
    if (!accept(in, "e") && !accept(in, "E"))
        return true;
    if (!accept(in, "+"))
        accept(in, "-");
    return accept_digits(in);
}

bool mb_json_spells_number(const char *text, size_t len)
{
    struct reader in = {.at = text, .end = text + len};

    return accept_number(&in) && in.at == in.end;
}

static bool accept_code_unit(struct reader *in, uint32_t *unit)
{
    char digits[5] = {0};

    if (in->end - in->at < 6 || memcmp(in->at, "\\u", 2) != 0)
        return false;
    memcpy(digits, in->at + 2, 4);
    if (strspn(digits, MB_HEX_DIGITS) != 4)
        return false;
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    in->at += 6;
    return true;
}

static void add_code_unit(struct reader *in, uint32_t unit, bool in_key, struct mb_buf *out)
{
    struct reader ahead = *in;
    uint32_t low;

    if (unit >> 10 == 0xd800 >> 10 && accept_code_unit(&ahead, &low) && low >> 10 == 0xdc00 >> 10) {
        in->at = ahead.at;
        mb_utf8_encode(out, 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff)));
    } else if (unit >= 0xdc80 && unit <= 0xdcff) {
        mb_buf_add_char(out, (char)(unit & 0xff));
    } else if ((unit >= 0xd800 && unit <= 0xdfff) || (unit == 0 && in_key)) {
        mb_buf_printf(out, "%s%04x", MB_JSON_MARK, (unsigned)unit);
    } else {
        mb_utf8_encode(out, unit);
    }
}

static int read_escape(struct reader *in, bool in_key, struct mb_buf *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = in->end - in->at > 1 && in->at[1] ? strchr(letters, in->at[1]) : NULL;
    uint32_t unit;

    if (letter) {
        mb_buf_add_char(out, meanings[letter - letters]);
        in->at += 2;
    } else if (accept_code_unit(in, &unit)) {
        add_code_unit(in, unit, in_key, out);
    } else {
        return refuse(in, MB_ERR_INPUT, "unknown escape; write a backslash as \\\\");
    }
    return 0;
}

/* Reads on from just after the opening quote. */
static int read_text(struct reader *in, bool in_key, struct mb_buf *out)
{
    for (;;) {
        const char *from = in->at;
        while (in->at < in->end && *in->at != '"' && *in->at != '\\' &&
               (unsigned char)*in->at >= ' ')
            in->at++;
        mb_buf_add(out, from, (size_t)(in->at - from));
        if (in->at == in->end)
            return refuse(in, MB_ERR_INPUT, "the string has no closing quote");
        if (accept(in, "\""))
            return mb_buf_check(out, in->err);
        if (*in->at != '\\')
            return refuse(in, MB_ERR_INPUT, "a line break or control character inside a string");
        if (read_escape(in, in_key, out) < 0)
            return -1;
    }
}

/* For what cannot come next. Most often it is a habit from another language. */
static int refuse_token(const struct reader *in, const char *problem)
{
    static const struct {
        const char *start, *problem;
    } habits[] = {
        {"//", MB_JSON_HAS_NO_COMMENTS},
        {"/*", MB_JSON_HAS_NO_COMMENTS},
        {"#", "only YAML has # comments; remove this one"},
        {"\xc2\xa0", "a no-break space (U+00A0); use an ordinary one"},
    };

    for (size_t i = 0; i < MB_COUNT(habits); i++) {
        struct reader ahead = *in;
        if (accept(&ahead, habits[i].start))
            problem = habits[i].problem;
    }
    return refuse(in, MB_ERR_INPUT, problem);
}

static int read_member(struct reader *in, json_t *object, unsigned depth)
{
    mb_auto_buf struct mb_buf key = {0};

    if (!accept_token(in, "\""))
        return refuse_token(in, "expected a name in double quotes");
    if (read_text(in, true, &key) < 0)
        return -1;
    if (!accept_token(in, ":"))
        return refuse_token(in, "expected ':'");
    json_t *value = read_value(in, depth);
    if (!value)
        return -1;
    return mb_json_set(object, mb_buf_str(&key), value) < 0 ? mb_fail_memory(in->err) : 0;
}

static int read_element(struct reader *in, json_t *array, unsigned depth)
{
    json_t *value = read_value(in, depth);

    if (!value)
        return -1;
    return json_array_append_new(array, value) < 0 ? mb_fail_memory(in->err) : 0;
}

static int read_contents(struct reader *in, json_t *container, unsigned depth)
{
    bool object = json_is_object(container);
    const char *closer = object ? "}" : "]";

    if (depth > MB_MAX_DEPTH)
        return refuse(in, MB_ERR_LIMIT, "nested deeper than the limit of " MB_TEXT(MB_MAX_DEPTH));
    if (accept_token(in, closer))
        return 0;
    do {
        if ((object ? read_member : read_element)(in, container, depth) < 0)
            return -1;
    } while (accept_token(in, ","));
    if (accept_token(in, closer))
        return 0;
    return refuse_token(in, object ? "expected ',' or '}'" : "expected ',' or ']'");
}

/* Sets *value, which the caller must release even on failure; leaves it NULL if out of memory. */
static int read_any(struct reader *in, unsigned depth, json_t **value)
{
    mb_auto_buf struct mb_buf text = {0};
    const char *from = in->at;

    if (accept(in, "{") || accept(in, "[")) {
        *value = *from == '{' ? json_object() : json_array();
        return *value ? read_contents(in, *value, depth + 1) : 0;
    }
    if (accept(in, "\"")) {
        if (read_text(in, false, &text) < 0)
            return -1;
        *value = mb_json_from_buf(&text);
    } else if (accept(in, "true") || accept(in, "false")) {
        *value = json_boolean(*from == 't');
    } else if (accept(in, "null")) {
        *value = json_null();
    } else if (accept_number(in)) {
        *value = mb_json_number(from, (size_t)(in->at - from));
    } else {
        return refuse_token(in, "expected a value");
    }
    return 0;
}

static json_t *read_value(struct reader *in, unsigned depth)
{
    json_t *value = NULL;

    skip_space(in);
    if (++in->values > MB_MAX_VALUES)
        refuse(in, MB_ERR_LIMIT, "more values than the limit of " MB_TEXT(MB_MAX_VALUES));
    else if (read_any(in, depth, &value) < 0)
        json_decref(mb_take(&value));
    else if (!value)
        mb_fail_memory(in->err);
    return value;
}

json_t *mb_json_parse(const char *text, size_t len, struct mb_error *err)
{
    const char *start = len ? text : "";
    struct reader in = {.start = start, .at = start, .end = start + len, .err = err};
    json_t *value = read_value(&in, 0);

    skip_space(&in);
    if (value && in.at < in.end) {
        refuse_token(&in, "more text after the value");
        json_decref(mb_take(&value));
    }
    return value;
}
