/* Paths as text: their expansion, and the names of what we put in a temp root. docs/protocol.md
 * has their forms. */
#ifndef MB_STUB_RUNNER_NAMES_H
#define MB_STUB_RUNNER_NAMES_H

#include "base/buf.h"

#include <sys/types.h>

/* Adds `root` to the empty `out`, with variables and a leading ~ or ~USER expanded. An unknown user
 * stays as written. False if a variable is not set. */
bool names_expand_root(struct mb_buf *out, const char *root);

/* What a module would make of `path`, for the caller to free; or NULL if that is in any doubt. */
char *names_as_task_sees(const char *path);

/* Whether `text`, which may be NULL, is a RANDOM. */
bool names_is_random(const char *text);

/* The PID in HOST-PID-RANDOM, or 0 if `text` is NULL or has another form. */
pid_t names_tagged_pid(const char *text);

#endif
