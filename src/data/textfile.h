/* The one way in for text files that people write. */
#ifndef MB_DATA_TEXTFILE_H
#define MB_DATA_TEXTFILE_H

#include "base/buf.h"

/* Reads `path` into the empty `out`, and cleans it with mb_clean_text(). */
int mb_read_text(const char *path, struct mb_buf *out, struct mb_error *err);

/* That of UTF-8 or of UTF-16. */
bool mb_has_byte_order_mark(const char *text);

/* Makes text as people save it read like a clean file: no byte order mark, UTF-8 for UTF-16, and
 * LF for CRLF or CR. Refuses a NUL, so the result is a C string. `name` is for messages. */
int mb_clean_text(struct mb_buf *text, const char *name, struct mb_error *err);

#endif
