/* Line differences, for --diff. */
#ifndef MB_CLI_DIFF_H
#define MB_CLI_DIFF_H

#include "base/buf.h"

/* Prints the hunks of a unified diff, with three lines of context. */
void cli_print_hunks(const struct mb_buf *before, const struct mb_buf *after);

#endif
