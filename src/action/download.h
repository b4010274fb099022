/* Files of the task's host, read into memory. */
#ifndef MB_ACTION_DOWNLOAD_H
#define MB_ACTION_DOWNLOAD_H

#include "action/action.h"
#include "payload/reader.h"

/* Adds the file to `out`, or nothing if it cannot be read. A NULL `path` is a failed allocation. */
mb_waits int mb_download_if_there(struct mb_action_context *context, const char *path, size_t limit,
                                  struct mb_buf *out, struct mb_error *err);

/* Fills in what mb_reader_parse() needs. */
mb_waits int mb_download_payload(struct mb_action_context *context, const char *path,
                                 struct mb_reader *reader, struct mb_error *err);

#endif
