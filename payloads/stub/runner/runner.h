/* The stub as the resident runner on a host. */
#ifndef MB_STUB_RUNNER_RUNNER_H
#define MB_STUB_RUNNER_RUNNER_H

#include "base/error.h"

/* Serves the link on stdin and stdout until it ends. `self` is the stub's file. It fails only if it
 * cannot start. */
int runner_serve(const char *self, const char *mark, bool unlink_self, struct mb_error *err);

#endif
