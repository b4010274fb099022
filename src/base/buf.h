/* A growing byte buffer. `struct mb_buf buf = {0}` is valid and empty.
 *
 * A failed allocation sticks: later additions do nothing, so a run of them needs one check at the
 * end, by mb_buf_check() or mb_buf_take(). Once `data` is set, a NUL follows its last byte.
 */
#ifndef MB_BASE_BUF_H
#define MB_BASE_BUF_H

#include "base/error.h"

#include <stdarg.h>

struct mb_buf {
    char *data;
    size_t len;
    size_t capacity;
    bool failed;
};

#define mb_auto_buf __attribute__((cleanup(mb_buf_free)))

void mb_buf_add(struct mb_buf *buf, const void *data, size_t len);
void mb_buf_add_str(struct mb_buf *buf, const char *text);
void mb_buf_add_char(struct mb_buf *buf, char byte);
void mb_buf_printf(struct mb_buf *buf, const char *format, ...) MB_PRINTF(2, 3);
void mb_buf_vprintf(struct mb_buf *buf, const char *format, va_list args) MB_PRINTF(2, 0);

/* Returns room for `len` more bytes, or NULL. mb_buf_commit() then counts those written. */
char *mb_buf_reserve(struct mb_buf *buf, size_t len);
void mb_buf_commit(struct mb_buf *buf, size_t len);

void mb_buf_truncate(struct mb_buf *buf, size_t len);
void mb_buf_drop_front(struct mb_buf *buf, size_t len);

/* The contents as a string, never NULL; valid until the buffer changes. */
const char *mb_buf_str(const struct mb_buf *buf);

int mb_buf_check(const struct mb_buf *buf, struct mb_error *err);

/* Empties the buffer and gives its string to the caller to free; NULL if an allocation failed. */
char *mb_buf_take(struct mb_buf *buf);

/* Both leave the buffer valid and empty; mb_buf_wipe() zeroes the bytes first, for secrets. */
void mb_buf_free(struct mb_buf *buf);
void mb_buf_wipe(struct mb_buf *buf);

/* A new string for the caller to free, or NULL. */
char *mb_format(const char *format, ...) MB_PRINTF(1, 2);

#endif
