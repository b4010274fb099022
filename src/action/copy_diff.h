/* What --diff shows of a file that is about to be copied. */
#ifndef MB_ACTION_COPY_DIFF_H
#define MB_ACTION_COPY_DIFF_H

#include "action/copy_file.h"

/* A new mapping. `old` is what `stat` says of `path`, where the file is to go. */
mb_waits json_t *mb_copy_diff(struct mb_action_context *context, const struct mb_file_copy *file,
                              const char *path, const json_t *old, struct mb_error *err);

#endif
