/* Runs a user's program for what it prints: an inventory script, or a password file. */
#ifndef MB_BASE_CAPTURE_H
#define MB_BASE_CAPTURE_H

#include "base/buf.h"

struct mb_scheduler;

/* Whether `path` is a regular file that may be run and that starts as a program does. Files on
 * some mounts are all executable, whatever they hold. */
bool mb_is_executable(const char *path);

/* Runs `path` with up to two arguments, waits for it, and adds its stdout to `out`. It shares our
 * stdin and stderr, so that it can ask and explain. Any exit status but 0 is an error. A
 * coroutine gives its `scheduler`, so that the others go on; before a run, that is NULL. */
int mb_capture(struct mb_scheduler *scheduler, const char *path, const char *first,
               const char *second, struct mb_buf *out, struct mb_error *err);

#endif
