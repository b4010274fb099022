#include "format/frame.h"

#include "base/text.h"

void mb_frame_add(struct mb_buf *out, enum mb_frame_type type, const void *body, size_t len)
{
    const char *rest = len ? body : "";

    do {
        size_t size = len < MB_FRAME_MAX_BODY ? len : MB_FRAME_MAX_BODY;
        unsigned char header[MB_FRAME_HEADER] = {type, size >> 24 & 0xff, size >> 16 & 0xff,
                                                 size >> 8 & 0xff, size & 0xff};
        mb_buf_add(out, header, sizeof header);
        mb_buf_add(out, rest, size);
        rest += size;
        len -= size;
    } while (len);
}

int mb_frame_add_json(struct mb_buf *out, enum mb_frame_type type, const json_t *body,
                      struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, body, 0);
    if (!body || text.failed)
        return mb_fail_memory(err);
    if (text.len > MB_FRAME_MAX_BODY)
        return mb_fail(err, MB_ERR_LIMIT, "a message of %zu bytes is over the limit of %s",
                       text.len, mb_size_text(MB_FRAME_MAX_BODY));
    mb_frame_add(out, type, text.data, text.len);
    return mb_buf_check(out, err);
}

size_t mb_frame_body_size(const unsigned char header[MB_FRAME_HEADER])
{
    return (size_t)header[1] << 24 | (size_t)header[2] << 16 | (size_t)header[3] << 8 | header[4];
}

ssize_t mb_frame_parse(const char *data, size_t len, struct mb_frame *frame, struct mb_error *err)
{
    const unsigned char *header = (const unsigned char *)data;

    if (len < MB_FRAME_HEADER)
        return 0;
    size_t size = mb_frame_body_size(header);
    if (size > MB_FRAME_MAX_BODY)
        return mb_fail(err, MB_ERR_LIMIT, "a frame claims %zu bytes, over the limit of %s", size,
                       mb_size_text(MB_FRAME_MAX_BODY));
    if (len - MB_FRAME_HEADER < size)
        return 0;
    *frame = (struct mb_frame){.type = header[0], .body = data + MB_FRAME_HEADER, .len = size};
    return (ssize_t)(MB_FRAME_HEADER + size);
}

json_t *mb_frame_object(const struct mb_frame *frame, struct mb_error *err)
{
    json_t *body = mb_json_parse(frame->body, frame->len, err);

    if (json_is_object(body))
        return body;
    if (body)
        mb_fail(err, MB_ERR_INPUT, "%s in place of an object", mb_json_kind(body));
    json_decref(body);
    mb_fail_within(err, "a damaged '%c' frame", frame->type);
    return NULL;
}
