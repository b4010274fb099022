/* Line differences, for --diff. */
#ifndef MB_CLI_REPORT_HUNKS_H
#define MB_CLI_REPORT_HUNKS_H

#include "base/buf.h"

/* The pairs of lines that may be compared for one result. A host chooses how many diffs there are,
 * and all hosts wait meanwhile. */
#define CLI_DIFF_EFFORT (64 * MB_MIB)

/* Prints the hunks of a unified diff, with three lines of context, and takes what that cost from
 * *effort. With too little left the diff is still true, only longer. */
void cli_print_hunks(const struct mb_buf *before, const struct mb_buf *after, size_t *effort);

#endif
