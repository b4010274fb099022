/* A module's arguments in the form that each style takes them. */
#ifndef MB_STUB_PAYLOAD_STYLES_H
#define MB_STUB_PAYLOAD_STYLES_H

#include "data/json.h"

/* Adds `key=value ` for each: the old style. */
void styles_add_pairs(struct mb_buf *out, const json_t *args);

/* Adds `script` with its markers filled in: the JSONARGS style. */
void styles_paste(struct mb_buf *out, const struct mb_buf *script, const json_t *args);

#endif
