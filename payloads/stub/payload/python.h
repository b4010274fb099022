/* Handing a module that the stub lacks to a real Python. */
#ifndef MB_STUB_PAYLOAD_PYTHON_H
#define MB_STUB_PAYLOAD_PYTHON_H

#include "base/buf.h"

/* The path of a Python that is not a stub under that name, for the caller to free; or NULL. */
char *python_find(void);

/* Returns a descriptor, inherited by exec, from which `data` can be read once more; or -1. */
int python_replay(const struct mb_buf *data, struct mb_error *err);
int python_replay_stdin(const struct mb_buf *data, struct mb_error *err);

/* Becomes `python` with these NULL-terminated arguments. Returns only -1. */
int python_exec(const char *python, char *const *arguments, struct mb_error *err);

/* Says that `what` needs a Python, and that there is none. Returns -1. */
int python_fail_missing(const char *what, struct mb_error *err);

#endif
