/* JSON values that arrive as they were sent.
 *
 * Values are jansson's, but text goes through mb_json_parse() and mb_json_write(), since jansson's
 * own reader and writer refuse or round what modules really send. In memory:
 *
 * - A string holds bytes, and may hold NUL. A byte that is not UTF-8 is \udcNN in JSON, as with
 *   Python's surrogateescape. So make strings with mb_json_string(), never with json_string() or
 *   json_pack's "s", and set members with mb_json_set().
 * - A number that would not print back digit for digit (2^80, 1.10, NaN) is an "exact number": a
 *   jansson string of its digits with a hidden mark. mb_json_is_string() tells the two apart.
 * - A key that YAML or a template gave as a number, boolean or null is a "typed key": its JSON text
 *   behind a hidden mark. It keeps its type in templates, and is written as a plain string.
 * - A string that YAML tagged !unsafe, and that would otherwise be a template, is a "literal": its
 *   text, then a NUL and a hidden mark. Templating and writing both drop the mark.
 * - A string that YAML tagged !vault is "encrypted": a literal whose text is the vault, and which
 *   also hides where it was written. Templating decrypts it, but only in what the user wrote.
 */
#ifndef MB_DATA_JSON_H
#define MB_DATA_JSON_H

#include "base/strv.h"

#include <jansson.h>

/* Returns a new reference. An error starts "line L, column C". */
json_t *mb_json_parse(const char *text, size_t len, struct mb_error *err);

/* How its message ends for a comment in the manner of C. */
#define MB_JSON_HAS_NO_COMMENTS "JSON has no comments; remove this one"

/* With no flag: compact, one line, ASCII only. */
enum mb_json_style {
    MB_JSON_SPACED = 1,      /* ", " and ": ", as Python writes them */
    MB_JSON_INDENT = 2,      /* one member a line; spaced if that passes MB_MAX_INDENTATION */
    MB_JSON_SORTED = 4,      /* members by name */
    MB_JSON_UNICODE = 8,     /* printable characters beyond ASCII as they are */
    MB_JSON_U_ESCAPES = 16,  /* every escape as \uXXXX, so the text can sit in a Python literal */
    MB_JSON_TYPED_KEYS = 32, /* typed keys with their marks, so that they read back typed */
};
void mb_json_write(struct mb_buf *out, const json_t *value, unsigned style);

/* Each of these returns a new reference, or NULL when out of memory. */
json_t *mb_json_string(const char *text); /* JSON null for NULL */
json_t *mb_json_bytes(const char *data, size_t len);
json_t *mb_json_from_buf(const struct mb_buf *buf);
json_t *mb_json_from_strv(const struct mb_strv *list);
json_t *mb_json_format(const char *format, ...) MB_PRINTF(1, 2);
json_t *mb_json_number(const char *digits, size_t len); /* a valid JSON number, NaN or Infinity */

/* Returns `value`, after filling in `err` if it is NULL for want of memory. */
static inline json_t *mb_allocated(json_t *value, struct mb_error *err)
{
    if (!value)
        mb_fail_memory(err);
    return value;
}

#define mb_json_pack(err, ...) mb_allocated(json_pack(__VA_ARGS__), err)

/* Takes over `value`, even on failure. -1 if `object` or `value` is NULL, or out of memory, so
 * that `failed |= mb_json_set(...)` can run several times before one check. */
int mb_json_set(json_t *object, const char *key, json_t *value);

/* Adds the key that stands for `scalar`: a typed key, unless it is a string. */
void mb_json_add_key(struct mb_buf *out, const json_t *scalar);

/* The key as people read it, within `key`; and as a value of its own type, a new reference. */
const char *mb_json_key_text(const char *key);
json_t *mb_json_key_value(const char *key);

json_t *mb_json_literal(const char *data, size_t len);
bool mb_json_is_literal(const json_t *value);

/* `value` with each string that could be a template made a literal: a new reference, or NULL when
 * out of memory. */
json_t *mb_json_as_literal(json_t *value);

/* `place` is for messages. mb_json_encrypted_place() gives it back, or NULL for any other value. */
json_t *mb_json_encrypted(const char *vault, const char *place);
const char *mb_json_encrypted_place(const json_t *value);

/* The length of a string's text, which for a literal is less than json_string_length(). */
size_t mb_json_text_length(const json_t *string);

bool mb_json_is_string(const json_t *value);
bool mb_json_is_number(const json_t *value);
double mb_json_to_double(const json_t *number);

/* The member's text, borrowed; NULL unless it is a string. */
const char *mb_json_get_string(const json_t *object, const char *key);

/* Adds the strings in the list `value`, and passes over all else. */
void mb_json_to_strv(const json_t *value, struct mb_strv *strings);

/* Whether the list `value` has this string. */
bool mb_json_lists(const json_t *value, const char *text);

/* Python's truth: NULL, null, false, zero and the empty string, list and mapping are false. */
bool mb_json_truthy(const json_t *value);

/* Ansible's booleans: true, false, 0, 1 and the words of mb_parse_bool(). */
bool mb_json_to_bool(const json_t *value, bool *result);

/* Adds what Python's str() gives: a string as it is, otherwise True, None, [1, 'x'] and so on. */
void mb_json_add_str(struct mb_buf *out, const json_t *value);

/* A key for a table that tells values apart by identity. The table must hold them too, or another
 * could take the address. */
struct mb_address {
    char text[24];
};
struct mb_address mb_json_address(const json_t *value);

/* "a string", "a list" and so on, for messages. */
const char *mb_json_kind(const json_t *value);

#endif
