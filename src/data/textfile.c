#include "data/textfile.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

#include <iconv.h>

static int convert_utf16(struct mb_buf *text, const char *name, struct mb_error *err)
{
    mb_auto_buf struct mb_buf utf8 = {0};
    size_t left = text->len, size = text->len * 2, room = size;
    char *from = text->data, *to = mb_buf_reserve(&utf8, size);

    if (!to)
        return mb_fail_memory(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return mb_fail_errno(err, "%s is UTF-16, which this system cannot convert", name);
    size_t status = iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (status == (size_t)-1)
        return mb_fail(err, MB_ERR_INPUT, "%s is damaged UTF-16; save it as UTF-8", name);
    mb_buf_truncate(text, 0);
    mb_buf_add(text, utf8.data, size - room);
    mb_buf_wipe(&utf8); /* it may be a password */
    return mb_buf_check(text, err);
}

bool mb_has_byte_order_mark(const char *text)
{
    return mb_after(text, MB_BYTE_ORDER_MARK) || mb_after(text, "\xff\xfe") ||
           mb_after(text, "\xfe\xff");
}

int mb_clean_text(struct mb_buf *text, const char *name, struct mb_error *err)
{
    size_t len = 0, line = 1;

    if (mb_after(mb_buf_str(text), MB_BYTE_ORDER_MARK))
        mb_buf_drop_front(text, strlen(MB_BYTE_ORDER_MARK));
    else if (mb_has_byte_order_mark(mb_buf_str(text)) && convert_utf16(text, name, err) < 0)
        return -1;
    for (size_t at = 0; at < text->len; at++) {
        char byte = text->data[at];
        if (byte == '\0')
            return mb_fail(err, MB_ERR_INPUT, "%s:%zu: a NUL byte; is this a text file in UTF-8?",
                           name, line);
        if (byte == '\r') {
            at += text->data[at + 1] == '\n';
            byte = '\n';
        }
        line += byte == '\n';
        text->data[len++] = byte;
    }
    mb_buf_truncate(text, len);
    return 0;
}

int mb_read_text(const char *path, struct mb_buf *out, struct mb_error *err)
{
    if (mb_read_file(path, MB_MAX_TEXT_FILE, out, err) < 0)
        return -1;
    return mb_clean_text(out, path, err);
}
