#include "base/buf.h"

#include <stdio.h>

char *mb_buf_reserve(struct mb_buf *buf, size_t len)
{
    if (buf->failed || len > SIZE_MAX / 4 - buf->len) {
        buf->failed = true;
        return NULL;
    }
    size_t needed = buf->len + len + 1;
    if (needed > buf->capacity) {
        size_t doubled = buf->capacity < 32 ? 64 : buf->capacity * 2;
        size_t capacity = needed > doubled ? needed : doubled;
        char *data = realloc(buf->data, capacity);
        if (!data) {
            buf->failed = true;
            return NULL;
        }
        data[buf->len] = '\0';
        buf->data = data;
        buf->capacity = capacity;
    }
    return buf->data + buf->len;
}

void mb_buf_commit(struct mb_buf *buf, size_t len)
{
    buf->len += len;
    buf->data[buf->len] = '\0';
}

void mb_buf_add(struct mb_buf *buf, const void *data, size_t len)
{
    char *room = mb_buf_reserve(buf, len);

    if (room && len) {
        memcpy(room, data, len);
        mb_buf_commit(buf, len);
    }
}

void mb_buf_add_str(struct mb_buf *buf, const char *text)
{
    mb_buf_add(buf, text, strlen(text));
}

void mb_buf_add_char(struct mb_buf *buf, char byte)
{
    mb_buf_add(buf, &byte, 1);
}

void mb_buf_vprintf(struct mb_buf *buf, const char *format, va_list args)
{
    char small[256], *room; /* most text fits, and is then formatted only once */
    va_list again;

    va_copy(again, args);
    int len = vsnprintf(small, sizeof small, format, args);
    if (len >= 0 && (size_t)len < sizeof small)
        mb_buf_add(buf, small, (size_t)len);
    else if (len >= 0 && (room = mb_buf_reserve(buf, (size_t)len)) &&
             vsnprintf(room, (size_t)len + 1, format, again) == len)
        mb_buf_commit(buf, (size_t)len);
    else
        buf->failed = true;
    va_end(again);
}

void mb_buf_printf(struct mb_buf *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(buf, format, args);
    va_end(args);
}

void mb_buf_truncate(struct mb_buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->data[len] = '\0';
    }
}

void mb_buf_drop_front(struct mb_buf *buf, size_t len)
{
    size_t left = len < buf->len ? buf->len - len : 0;

    if (left && len)
        memmove(buf->data, buf->data + len, left);
    mb_buf_truncate(buf, left);
}

const char *mb_buf_str(const struct mb_buf *buf)
{
    return buf->data ? buf->data : "";
}

int mb_buf_check(const struct mb_buf *buf, struct mb_error *err)
{
    return buf->failed ? mb_fail_memory(err) : 0;
}

char *mb_buf_take(struct mb_buf *buf)
{
    char *text = mb_buf_reserve(buf, 0) ? mb_take(&buf->data) : NULL;

    mb_buf_free(buf);
    return text;
}

void mb_buf_free(struct mb_buf *buf)
{
    free(buf->data);
    *buf = (struct mb_buf){0};
}

void mb_buf_wipe(struct mb_buf *buf)
{
    if (buf->data)
        explicit_bzero(buf->data, buf->capacity);
    mb_buf_free(buf);
}

char *mb_format(const char *format, ...)
{
    struct mb_buf buf = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&buf, format, args);
    va_end(args);
    return mb_buf_take(&buf);
}
