/* Text: UTF-8, encodings, and making other people's words safe to show. */
#ifndef MB_BASE_TEXT_H
#define MB_BASE_TEXT_H

#include "base/buf.h"

#define MB_DIGITS "0123456789"
#define MB_HEX_DIGITS MB_DIGITS "abcdefABCDEF"
#define MB_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *mb_after(const char *text, const char *prefix);
bool mb_ends_with(const char *text, const char *suffix);

/* Cuts trailing white space in place, and returns the first byte that is not white space. */
char *mb_trim(char *text);

/* Puts ASCII letters in lower case, in place. */
void mb_lower(char *text);

/* Whether `word` is in the NULL-terminated `words`. */
bool mb_one_of(const char *word, const char *const *words);

/* The length of the well-formed UTF-8 character at `text`, or 0 if there is none. */
size_t mb_utf8_decode(const char *text, size_t len, uint32_t *code);
void mb_utf8_encode(struct mb_buf *out, uint32_t code);

/* Adds `text` with whatever could steer a terminal spelled out (\x1b). Keeps newline and tab. */
void mb_add_printable(struct mb_buf *out, const char *text, size_t len);

void mb_add_hex(struct mb_buf *out, const void *data, size_t len);
void mb_add_base64(struct mb_buf *out, const void *data, size_t len);

/* Adds the decoded bytes, skipping white space. False if `text` is not base64. */
bool mb_decode_base64(struct mb_buf *out, const char *text, size_t len);

/* A limit as people say it: "64 MiB", in the largest unit that gives a whole number. The text lasts
 * until the end of the enclosing block. */
#define MB_SIZE_TEXT 32
#define mb_size_text(size) mb_write_size((char[MB_SIZE_TEXT]){0}, size)
const char *mb_write_size(char text[MB_SIZE_TEXT], uint64_t size);

/* A whole decimal number from 0 to `max`, and nothing else. */
bool mb_parse_unsigned(const char *text, uint64_t max, uint64_t *value);

/* Ansible's spellings in any case: yes, on, true, y, t, 1 and their opposites. */
bool mb_parse_bool(const char *text, bool *value);

/* Finds the likeliest meaning of a mistyped word: set `typed`, then offer each candidate. */
struct mb_suggestion {
    const char *typed;
    char best[128]; /* empty while nothing is close */
    size_t distance;
};
void mb_suggest(struct mb_suggestion *suggestion, const char *candidate);

#endif
