#include "data/json_internal.h"

#include "base/limits.h"
#include "base/text.h"

/* A private style: Python's repr() in place of JSON. */
#define AS_PYTHON 0x100U

#define INDENT_WIDTH 4

static void write_value(struct mb_buf *out, const json_t *value, unsigned style, unsigned depth);

/* Reads one character as Python would hold it, and returns how many bytes that took. */
static size_t next_character(const char *text, size_t len, uint32_t *code)
{
    size_t size = mb_utf8_decode(text, len, code);
    char digits[5] = {0};

    if (size)
        return size;
    if (len >= MB_JSON_MARK_LEN + 4 && memcmp(text, MB_JSON_MARK, MB_JSON_MARK_LEN) == 0) {
        memcpy(digits, text + MB_JSON_MARK_LEN, 4);
        *code = (uint32_t)strtoul(digits, NULL, 16);
        if (mb_streq(digits, "0000") || (*code >= 0xd800 && *code <= 0xdfff))
            return MB_JSON_MARK_LEN + 4;
    }
    *code = 0xdc00U | (unsigned char)*text;
    return 1;
}

static bool is_visible(uint32_t code)
{
    return code >= 0xa0 && !(code >= 0xd800 && code <= 0xdfff) &&
           !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069);
}

/* Without printf, since a binary file's contents are little else. */
static void write_code_unit(struct mb_buf *out, uint32_t unit)
{
    static const char hex[] = "0123456789abcdef";
    const char escape[] = {
        '\\', 'u', hex[unit >> 12], hex[unit >> 8 & 15], hex[unit >> 4 & 15], hex[unit & 15]};

    mb_buf_add(out, escape, sizeof escape);
}

static void write_code_point(struct mb_buf *out, uint32_t code)
{
    if (code > 0xffff)
        write_code_unit(out, 0xd800 + ((code - 0x10000) >> 10));
    write_code_unit(out, code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
}

static void write_character(struct mb_buf *out, uint32_t code, unsigned style)
{
    static const char special[] = "\"'\\\n\r\t", letters[] = "\"'\\nrt";
    const char *found = code && code < 0x80 ? strchr(special, (int)code) : NULL;

    if (found && !(style & MB_JSON_U_ESCAPES))
        mb_buf_add(out, (char[]){'\\', letters[found - special]}, 2);
    else if ((style & MB_JSON_UNICODE) && is_visible(code))
        mb_utf8_encode(out, code);
    else if ((style & AS_PYTHON) && code <= 0xff)
        mb_buf_printf(out, "\\x%02x", (unsigned)code);
    else
        write_code_point(out, code);
}

static bool is_plain(char byte, char quote, unsigned style)
{
    return byte >= ' ' && byte <= '~' && byte != quote && byte != '\\' &&
           !(byte == '\'' && (style & MB_JSON_U_ESCAPES));
}

static void write_string(struct mb_buf *out, const char *text, size_t len, unsigned style)
{
    bool single = (style & AS_PYTHON) && (!memchr(text, '\'', len) || memchr(text, '"', len));
    char quote = single ? '\'' : '"';

    mb_buf_add_char(out, quote);
    for (size_t at = 0; at < len;) {
        size_t from = at;
        uint32_t code;
        while (at < len && is_plain(text[at], quote, style))
            at++;
        mb_buf_add(out, text + from, at - from);
        if (at < len) {
            at += next_character(text + at, len - at, &code);
            write_character(out, code, style);
        }
    }
    mb_buf_add_char(out, quote);
}

static void break_line(struct mb_buf *out, unsigned style, unsigned depth)
{
    if (style & MB_JSON_INDENT)
        mb_buf_printf(out, "\n%*s", (int)depth * INDENT_WIDTH, "");
}

static void start_item(struct mb_buf *out, size_t index, unsigned style, unsigned depth)
{
    if (index)
        mb_buf_add_str(out, (style & MB_JSON_SPACED) && !(style & MB_JSON_INDENT) ? ", " : ",");
    break_line(out, style, depth);
}

static void write_array(struct mb_buf *out, const json_t *array, unsigned style, unsigned depth)
{
    mb_buf_add_char(out, '[');
    for (size_t i = 0; i < json_array_size(array); i++) {
        start_item(out, i, style, depth + 1);
        write_value(out, json_array_get(array, i), style, depth + 1);
    }
    if (json_array_size(array))
        break_line(out, style, depth);
    mb_buf_add_char(out, ']');
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(mb_json_key_text(*(const char *const *)a),
                  mb_json_key_text(*(const char *const *)b));
}

static void write_key(struct mb_buf *out, const char *key, unsigned style)
{
    const char *text = style & MB_JSON_TYPED_KEYS ? key : mb_json_key_text(key);

    if (text == key || !(style & AS_PYTHON)) {
        write_string(out, text, strlen(text), style);
        return;
    }
    json_auto_t *value = mb_json_key_value(key);
    out->failed |= !value;
    write_value(out, value, style, 0);
}

static void write_object(struct mb_buf *out, const json_t *object, unsigned style, unsigned depth)
{
    mb_auto_free const char **keys = calloc(json_object_size(object) + 1, sizeof *keys);
    size_t count = 0;
    const char *key;
    json_t *member;

    if (!keys) {
        out->failed = true;
        return;
    }
    json_object_foreach((json_t *)object, key, member)
        keys[count++] = key;
    if (style & MB_JSON_SORTED)
        qsort(keys, count, sizeof *keys, compare_keys);
    mb_buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        start_item(out, i, style, depth + 1);
        write_key(out, keys[i], style);
        mb_buf_add_str(out, style & (MB_JSON_SPACED | MB_JSON_INDENT) ? ": " : ":");
        write_value(out, json_object_get(object, keys[i]), style, depth + 1);
    }
    if (count)
        break_line(out, style, depth);
    mb_buf_add_char(out, '}');
}

static void write_value(struct mb_buf *out, const json_t *value, unsigned style, unsigned depth)
{
    if (json_is_object(value))
        write_object(out, value, style, depth);
    else if (json_is_array(value))
        write_array(out, value, style, depth);
    else if (mb_json_is_string(value))
        write_string(out, json_string_value(value), mb_json_text_length(value), style);
    else if (json_is_string(value))
        mb_buf_add_str(out, json_string_value(value)); /* an exact number's digits */
    else if (json_is_integer(value))
        mb_buf_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        mb_json_add_real(out, json_real_value(value));
    else if (style & AS_PYTHON)
        mb_buf_add_str(out, json_is_true(value) ? "True" : json_is_false(value) ? "False" : "None");
    else
        mb_buf_add_str(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
}

/* How many spaces would start the lines within `value`, and the one that ends it. */
static uint64_t indentation(const json_t *value, unsigned depth)
{
    size_t count = json_array_size(value) + json_object_size(value);
    uint64_t total = count ? ((uint64_t)count * (depth + 1) + depth) * INDENT_WIDTH : 0;
    const char *key;
    json_t *member;

    for (size_t i = 0; i < json_array_size(value); i++)
        total += indentation(json_array_get(value, i), depth + 1);
    json_object_foreach((json_t *)value, key, member)
        total += indentation(member, depth + 1);
    return total;
}

void mb_json_write(struct mb_buf *out, const json_t *value, unsigned style)
{
    /* Within every other limit, 8 MB of deep lists would indent to 3 GB. */
    if ((style & MB_JSON_INDENT) && indentation(value, 0) > MB_MAX_INDENTATION)
        style = (style & ~(unsigned)MB_JSON_INDENT) | MB_JSON_SPACED;
    write_value(out, value, style, 0);
}

void mb_json_add_str(struct mb_buf *out, const json_t *value)
{
    if (mb_json_is_string(value))
        mb_buf_add(out, json_string_value(value), mb_json_text_length(value));
    else
        write_value(out, value, AS_PYTHON | MB_JSON_SPACED | MB_JSON_UNICODE, 0);
}
