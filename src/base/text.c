#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const char *mb_after(const char *text, const char *prefix)
{
    size_t len = strlen(prefix);

    return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

bool mb_ends_with(const char *text, const char *suffix)
{
    size_t len = strlen(text), suffix_len = strlen(suffix);

    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

char *mb_trim(char *text)
{
    size_t len = strlen(text);

    while (len && isspace((unsigned char)text[len - 1]))
        text[--len] = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

void mb_lower(char *text)
{
    for (; *text; text++) {
        if (*text >= 'A' && *text <= 'Z')
            *text += 'a' - 'A';
    }
}

bool mb_one_of(const char *word, const char *const *words)
{
    for (; word && *words; words++)
        if (*word == **words && mb_streq(word, *words))
            return true;
    return false;
}

size_t mb_utf8_decode(const char *text, size_t len, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (len == 0)
        return 0;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t size = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc2 || *code > 0xf4 || size > len)
        return 0;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

void mb_utf8_encode(struct mb_buf *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    unsigned char bytes[4];

    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = 0x80 | (code & 0x3f);
    bytes[0] = (unsigned char)(lead[size] | code);
    mb_buf_add(out, bytes, size);
}

static bool steers_terminal(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return (control && code != '\n' && code != '\t') || reorders;
}

void mb_add_printable(struct mb_buf *out, const char *text, size_t len)
{
    for (size_t at = 0, size; at < len; at += size ? size : 1) {
        uint32_t code;
        size = mb_utf8_decode(text + at, len - at, &code);
        if (size && !steers_terminal(code))
            mb_buf_add(out, text + at, size);
        else if (size > 1)
            mb_buf_printf(out, "\\u%04x", (unsigned)code);
        else
            mb_buf_printf(out, "\\x%02x", (unsigned char)text[at]);
    }
}

void mb_add_hex(struct mb_buf *out, const void *data, size_t len)
{
    static const char digits[] = "0123456789abcdef";

    for (const unsigned char *byte = data; len--; byte++) {
        char pair[] = {digits[*byte >> 4], digits[*byte & 15]};
        mb_buf_add(out, pair, sizeof pair);
    }
}

void mb_add_base64(struct mb_buf *out, const void *data, size_t len)
{
    const unsigned char *bytes = data;

    for (size_t at = 0; at < len; at += 3) {
        size_t have = len - at < 3 ? len - at : 3;
        char digits[] = {'=', '=', '=', '='};
        uint32_t group = 0;
        for (size_t i = 0; i < have; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= have; i++)
            digits[i] = base64_digits[group >> (18 - 6 * i) & 63];
        mb_buf_add(out, digits, sizeof digits);
    }
}

bool mb_decode_base64(struct mb_buf *out, const char *text, size_t len)
{
    uint32_t group = 0;
    unsigned bits = 0;
    bool padded = false;

    for (size_t at = 0; at < len; at++) {
        const char *digit = text[at] ? strchr(base64_digits, text[at]) : NULL;
        padded |= text[at] == '=';
        if (text[at] == '=' || isspace((unsigned char)text[at]))
            continue;
        if (!digit || padded)
            return false;
        group = group << 6 | (uint32_t)(digit - base64_digits);
        if ((bits += 6) >= 8)
            mb_buf_add_char(out, (char)(group >> (bits -= 8)));
    }
    return bits != 6;
}

const char *mb_write_size(char text[MB_SIZE_TEXT], uint64_t size)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;

    for (; size && size % 1024 == 0 && unit + 1 < MB_COUNT(units); unit++)
        size /= 1024;
    snprintf(text, MB_SIZE_TEXT, "%" PRIu64 " %s", size, units[unit]);
    return text;
}

bool mb_parse_unsigned(const char *text, uint64_t max, uint64_t *value)
{
    uint64_t sum = 0;

    do {
        unsigned digit = (unsigned char)*text - (unsigned)'0';
        if (digit > 9 || digit > max || sum > (max - digit) / 10)
            return false;
        sum = sum * 10 + digit;
    } while (*++text);
    *value = sum;
    return true;
}

bool mb_parse_bool(const char *text, bool *value)
{
    static const char *const pairs[][2] = {
        {"no", "yes"}, {"off", "on"}, {"false", "true"}, {"n", "y"}, {"f", "t"}, {"0", "1"},
    };

    for (size_t i = 0; i < MB_COUNT(pairs); i++) {
        bool yes = strcasecmp(text, pairs[i][1]) == 0;
        if (yes || strcasecmp(text, pairs[i][0]) == 0) {
            *value = yes;
            return true;
        }
    }
    return false;
}

#define WORD_MAX sizeof(((struct mb_suggestion *)0)->best)

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. Both words are under WORD_MAX. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows[3][WORD_MAX] = {{0}}, a_len = strlen(a), b_len = strlen(b);

    for (size_t i = 0; i <= a_len; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_len; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_len % 3][b_len];
}

void mb_suggest(struct mb_suggestion *suggestion, const char *candidate)
{
    size_t typed_len = strlen(suggestion->typed), len = strlen(candidate);

    if (typed_len >= WORD_MAX || len >= WORD_MAX)
        return;
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool close = distance <= smaller(3, 1 + typed_len / 5);
    if (close && (!suggestion->best[0] || distance < suggestion->distance)) {
        memcpy(suggestion->best, candidate, len + 1);
        suggestion->distance = distance;
    }
}
