/* What local.mk has the stub's code call in place of the real functions, so that the host has no
 * programs to run. */
#ifndef MB_TESTS_FUZZ_STAND_INS_H
#define MB_TESTS_FUZZ_STAND_INS_H

#include "base/file.h"

/* Unless this is NULL, every file reads as it. */
extern const struct mb_buf *fuzz_every_file;

int fuzz_read_file(const char *path, size_t limit, struct mb_buf *out, struct mb_error *err);
char *fuzz_find_program(const char *name);
pid_t fuzz_fork(void);

#endif
