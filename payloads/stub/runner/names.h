/* The names of temp roots and of what we put in them, as text. docs/protocol.md has their forms. */
#ifndef MB_STUB_RUNNER_NAMES_H
#define MB_STUB_RUNNER_NAMES_H

#include "base/buf.h"

#include <sys/types.h>

/* Adds `root` to the empty `out`, with variables and a leading ~ or ~USER expanded. An unknown user
 * stays as written. False if a variable is not set. */
bool names_expand_root(struct mb_buf *out, const char *root);

/* Whether `text`, which may be NULL, is a RANDOM. */
bool names_is_random(const char *text);

/* The PID in HOST-PID-RANDOM, or 0 if `text` is NULL or has another form. */
pid_t names_tagged_pid(const char *text);

#endif
