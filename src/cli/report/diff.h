/* --diff. */
#ifndef MB_CLI_REPORT_DIFF_H
#define MB_CLI_REPORT_DIFF_H

#include "data/json.h"

/* Prints the `diff` member of a value that may be shown, as a unified diff. */
void cli_report_diff(const json_t *visible);

#endif
