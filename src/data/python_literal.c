#include "data/python_literal.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>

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
    if (!read_digits(at, base == 16 ? MB_HEX_DIGITS : base == 8 ? "01234567" : "01", text))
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

    size_t sign = text.len, digits = read_digits(at, MB_DIGITS, &text);
    if (**at == '.') {
        mb_buf_add_char(&text, *(*at)++);
        digits += read_digits(at, MB_DIGITS, &text);
        real = true;
    }
    if (digits && (**at == 'e' || **at == 'E')) {
        size_t len = 1 + ((*at)[1] == '+' || (*at)[1] == '-');
        mb_buf_add(&text, *at, len);
        *at += len;
        digits = read_digits(at, MB_DIGITS, &text);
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

/* The number that the first `len` digits at `text` spell. There are at most 8. */
static uint32_t code_of(const char *text, size_t len, int base)
{
    char digits[9] = "";

    memcpy(digits, text, len);
    return (uint32_t)strtoul(digits, NULL, base);
}

size_t mb_python_unescape(struct mb_buf *out, const char *text, size_t len)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";

    if (len < 2 || text[0] != '\\')
        return 0;

    const char *letter = text[1] ? strchr(letters, text[1]) : NULL;
    if (letter) {
        mb_buf_add_char(out, meanings[letter - letters]);
        return 2;
    }

    size_t digits = text[1] == 'x' ? 2 : text[1] == 'u' ? 4 : text[1] == 'U' ? 8 : 0;
    if (!digits || 2 + digits > len || strspn(text + 2, MB_HEX_DIGITS) < digits)
        return 0;

    uint32_t code = code_of(text + 2, digits, 16);
    if (code > 0x10ffff)
        return 0;
    if (code >= 0xdc80 && code <= 0xdcff) /* a byte that is not UTF-8, as in JSON */
        mb_buf_add_char(out, (char)(code & 0xff));
    else
        mb_utf8_encode(out, code);
    return 2 + digits;
}

/* `*at` is at a backslash that something follows. One that starts no escape stays. */
static bool read_escape(const char **at, struct mb_buf *out)
{
    size_t octal = strspn(*at + 1, "01234567");
    size_t len = mb_python_unescape(out, *at, strnlen(*at, strlen("\\U00000000")));

    if (octal) {
        len = 1 + (octal < 3 ? octal : 3);
        mb_utf8_encode(out, code_of(*at + 1, len - 1, 8));
    } else if (!len) {
        if (strchr("xuU", (*at)[1]))
            return false;
        mb_buf_add_char(out, '\\');
        len = 1;
    }
    *at += len;
    return true;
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
