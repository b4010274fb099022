/* What the JSON reader and writer share. */
#ifndef MB_DATA_JSON_INTERNAL_H
#define MB_DATA_JSON_INTERNAL_H

#include "data/json.h"

/* Bytes that are not UTF-8 and too many to meet by chance. After a NUL, they end an exact number.
 * Before four hex digits, they stand for a code unit that has no bytes of its own: a lone
 * surrogate outside \udc80-\udcff, or a NUL in a key.
 *
 * A host can send these bytes on purpose. So a mark counts only beside what we would have put
 * there, and can then stand for nothing that the host could not have sent plainly. */
#define MB_JSON_MARK "\xff\xc0\xf9\xfe\xc1\xfb\xf5\xfd\xf7\xfa"
#define MB_JSON_MARK_LEN (sizeof MB_JSON_MARK - 1)

/* The first starts a typed key; the second ends a literal. */
#define MB_JSON_KEY_MARK "\xff\xc0\xf9\xfe\xc1\xfb\xf5\xfd\xf7\xf8"
#define MB_JSON_LITERAL_MARK "\0" MB_JSON_MARK "!"

/* An encrypted string is the vault, a NUL, the place, and this. */
#define MB_JSON_ENCRYPTED_MARK "\0" MB_JSON_MARK "$" MB_JSON_LITERAL_MARK

/* Whether all of `text` is a JSON number, NaN or Infinity. */
bool mb_json_spells_number(const char *text, size_t len);

/* The shortest digits that read back as `value`, laid out as Python does. */
void mb_json_add_real(struct mb_buf *out, double value);

#endif
