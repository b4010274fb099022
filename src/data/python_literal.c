#include "data/python_literal.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

static json_t *read_value(const char **at, int depth);

static char peek(const char **at)
{
    *at += strspn(*at, " \t");
    return **at;
}

static bool take(const char **at, char wanted)
{
    if (peek(at) != wanted)
        return false;
    ++*at;
    return true;
}

/* Adds a run of digits, without the underscores that may stand between them. */
static size_t read_digits(const char **at, const char *digits, struct mb_buf *out)
{
    size_t total = 0;

    for (size_t len; (len = strspn(*at, digits)); *at += **at == '_' && strspn(*at + 1, digits)) {
        mb_buf_add(out, *at, len);
        *at += len;
        total += len;
    }
    return total;
}

static json_t *read_prefixed(const char **at, struct mb_buf *text)
{
    int letter = tolower((unsigned char)(*at)[1]);
    int base = letter == 'x' ? 16 : letter == 'o' ? 8 : 2;

    *at += 2 + ((*at)[2] == '_');
    if (!read_digits(at, base == 16 ? HEX_DIGITS : base == 8 ? "01234567" : "01", text))
        return NULL;
    errno = 0;
    json_int_t value = strtoll(mb_buf_str(text), NULL, base);
    return errno || text->failed ? NULL : json_integer(value);
}

static json_t *read_number(const char **at)
{
    mb_auto_buf struct mb_buf text = {0};
    bool real = false;

    if (take(at, '-'))
        mb_buf_add_char(&text, '-');
    else
        take(at, '+');
    if (peek(at) == '0' && (*at)[1] && strchr("xXoObB", (*at)[1]))
        return read_prefixed(at, &text);

    size_t sign = text.len, digits = read_digits(at, DIGITS, &text);
    if (**at == '.') {
        mb_buf_add_char(&text, *(*at)++);
        digits += read_digits(at, DIGITS, &text);
        real = true;
    }
    if (digits && (**at == 'e' || **at == 'E')) {
        size_t len = 1 + ((*at)[1] == '+' || (*at)[1] == '-');
        mb_buf_add(&text, *at, len);
        *at += len;
        digits = read_digits(at, DIGITS, &text);
        real = true;
    }
    if (!digits || text.failed)
        return NULL;
    if (real)
        return json_real(strtod(text.data, NULL));
    if (text.data[sign] != '0')
        return mb_json_number(text.data, text.len);
    return strspn(text.data + sign, "0") == digits ? json_integer(0) : NULL;
}

static bool read_code(const char **at, int base, size_t least, size_t most, struct mb_buf *out)
{
    char digits[9] = "";
    size_t len = strspn(*at, base == 8 ? "01234567" : HEX_DIGITS);

    len = len < most ? len : most;
    memcpy(digits, *at, len);
    *at += len;
    unsigned long code = strtoul(digits, NULL, base);
    if (len < least || code > 0x10ffff)
        return false;
    mb_utf8_encode(out, (uint32_t)code);
    return true;
}

/* `*at` is just past a backslash, and not at the end. */
static bool read_escape(const char **at, struct mb_buf *out)
{
    static const char names[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const char *named = strchr(names, **at);
    size_t width = **at == 'x' ? 2 : **at == 'u' ? 4 : **at == 'U' ? 8 : 0;

    if (**at >= '0' && **at <= '7')
        return read_code(at, 8, 1, 3, out);
    if (!named && !width) {
        mb_buf_add_char(out, '\\');
        return true;
    }
    ++*at;
    if (named)
        mb_buf_add_char(out, meanings[named - names]);
    return named || read_code(at, 16, width, width, out);
}

/* The opening quote of the string at `text`, past any r, u or b; NULL if no string starts here. */
static const char *find_quote(const char *text)
{
    size_t prefix = strspn(text, "rRuUbB");

    return prefix <= 2 && (text[prefix] == '\'' || text[prefix] == '"') ? text + prefix : NULL;
}

static bool read_quoted(const char **at, const char *quote, struct mb_buf *out)
{
    size_t prefix = (size_t)(quote - *at);
    size_t width = quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
    bool raw = memchr(*at, 'r', prefix) || memchr(*at, 'R', prefix);

    for (*at = quote + width; strncmp(*at, quote, width) != 0;) {
        bool escape = **at == '\\' && (*at)[1];
        if (!**at)
            return false;
        if (escape && !raw) {
            ++*at;
            if (!read_escape(at, out))
                return false;
        } else {
            mb_buf_add(out, *at, 1 + escape);
            *at += 1 + escape;
        }
    }
    *at += width;
    return true;
}

/* Strings that stand side by side are one. */
static json_t *read_string(const char **at)
{
    mb_auto_buf struct mb_buf text = {0};

    for (const char *quote; peek(at) && (quote = find_quote(*at));)
        if (!read_quoted(at, quote, &text))
            return NULL;
    return mb_json_from_buf(&text);
}

static bool at_close(const char **at, char closer)
{
    return peek(at) == closer || (!closer && **at == '#');
}

/* Reads the rest of a sequence. Takes over its `first` item. */
static json_t *read_items(const char **at, json_t *first, char closer, int depth)
{
    json_auto_t *list = json_array();

    if (json_array_append_new(list, first) < 0)
        return NULL;
    while (take(at, ',') && !at_close(at, closer))
        if (json_array_append_new(list, read_value(at, depth)) < 0)
            return NULL;
    return json_incref(list);
}

/* Reads the rest of a mapping. Takes over its `first` key. */
static json_t *read_members(const char **at, json_t *first, int depth)
{
    json_auto_t *mapping = json_object();

    for (json_t *next = first;; next = read_value(at, depth)) {
        json_auto_t *key = next;
        mb_auto_buf struct mb_buf name = {0};
        if (!key || json_is_array(key) || json_is_object(key) || !take(at, ':'))
            return NULL;
        mb_json_add_key(&name, key);
        if (name.failed || mb_json_set(mapping, mb_buf_str(&name), read_value(at, depth)) < 0)
            return NULL;
        if (!take(at, ',') || peek(at) == '}')
            return json_incref(mapping);
    }
}

/* Reads up to `closer`, which is NUL for the whole text, where a tuple needs no parentheses. */
static json_t *read_contents(const char **at, char closer, int depth)
{
    if (closer && peek(at) == closer)
        return closer == '}' ? json_object() : json_array();

    json_t *first = read_value(at, depth);
    if (closer == '}' && peek(at) == ':')
        return read_members(at, first, depth);
    if (closer == ']' || closer == '}' || peek(at) == ',')
        return read_items(at, first, closer, depth);
    return first;
}

static json_t *read_container(const char **at, char closer, int depth)
{
    json_auto_t *value = depth < MB_MAX_DEPTH ? read_contents(at, closer, depth + 1) : NULL;

    return take(at, closer) ? json_incref(value) : NULL;
}

static bool take_word(const char **at, const char *word)
{
    const char *rest = mb_after(*at, word);

    if (rest)
        *at = rest;
    return rest != NULL;
}

static json_t *read_value(const char **at, int depth)
{
    if (take(at, '['))
        return read_container(at, ']', depth);
    if (take(at, '('))
        return read_container(at, ')', depth);
    if (take(at, '{'))
        return read_container(at, '}', depth);
    if (take_word(at, "True"))
        return json_true();
    if (take_word(at, "False"))
        return json_false();
    if (take_word(at, "None"))
        return json_null();
    return find_quote(*at) ? read_string(at) : read_number(at);
}

char *mb_python_strip(char *text)
{
    static const char no_break[] = "\xc2\xa0";
    size_t width = sizeof no_break - 1;

    for (text = mb_trim(text); mb_after(text, no_break);)
        for (text += width; isspace((unsigned char)*text);)
            text++;
    for (size_t len = strlen(text); len; text[len] = '\0') {
        if (len >= width && mb_streq(text + len - width, no_break))
            len -= width;
        else if (isspace((unsigned char)text[len - 1]))
            len--;
        else
            break;
    }
    return text;
}

json_t *mb_python_literal(const char *text, const char **end)
{
    json_auto_t *value = read_contents(&text, '\0', 0);

    if (!value || !at_close(&text, '\0'))
        return NULL;
    *end = text;
    return json_incref(value);
}
