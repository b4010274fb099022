/* The frames that pass between the controller and a runner. docs/protocol.md gives their meaning.
 */
#ifndef MB_FORMAT_FRAME_H
#define MB_FORMAT_FRAME_H

#include "data/json.h"

#include <sys/types.h>

#define MB_PROTOCOL_VERSION 1
#define MB_FRAME_HEADER 5
#define MB_FRAME_MAX_BODY MB_MIB
#define MB_DIGEST_SIZE 32

enum mb_frame_type {
    /* To the runner. */
    MB_FRAME_HELLO = 'H',
    MB_FRAME_CHUNK = 'C',
    MB_FRAME_FORGET = 'X',
    MB_FRAME_BYTECODE = 'B',
    MB_FRAME_REQUEST = 'T',
    MB_FRAME_FILE = 'F',
    MB_FRAME_DATA = 'D',
    MB_FRAME_USE = 'U',
    MB_FRAME_ARGS = 'A',
    MB_FRAME_GO = 'G',
    MB_FRAME_CANCEL = 'K',
    /* To the controller. */
    MB_FRAME_READY = 'Y',
    MB_FRAME_STDOUT = 'O',
    MB_FRAME_STDERR = 'E',
    MB_FRAME_LIVE = 'L',
    MB_FRAME_DONE = 'Z',
    /* Both ways. */
    MB_FRAME_PULSE = 'P',
    MB_FRAME_LEAVE = 'Q',
};

struct mb_frame {
    int type;
    const char *body; /* points into the bytes that were parsed */
    size_t len;
};

/* Adds one frame; a body beyond MB_FRAME_MAX_BODY becomes several frames of that type. */
void mb_frame_add(struct mb_buf *out, enum mb_frame_type type, const void *body, size_t len);
int mb_frame_add_json(struct mb_buf *out, enum mb_frame_type type, const json_t *body,
                      struct mb_error *err);

size_t mb_frame_body_size(const unsigned char header[MB_FRAME_HEADER]);

/* Returns the size of the first frame in `data`, 0 if it is not all there yet, or -1. */
ssize_t mb_frame_parse(const char *data, size_t len, struct mb_frame *frame, struct mb_error *err);

/* The body as a JSON object: a new reference. */
json_t *mb_frame_object(const struct mb_frame *frame, struct mb_error *err);

#endif
