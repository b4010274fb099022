/* What people are told of the payloads that are kept on hosts. */
#ifndef MB_CLI_REPORT_KEPT_H
#define MB_CLI_REPORT_KEPT_H

#include "cli/cli.h"
#include "executor/events.h"

/* Where a result's payload was kept, and the commands that debug and remove it. Nothing if it was
 * not. */
void cli_report_kept(const struct cli_args *args, const struct mb_report *report);

/* The result of MB_KEPT_ACTION as rows of a table, below its heading if `is_first`. Returns how
 * many. */
size_t cli_list_kept(const char *host, const json_t *value, bool is_first);

#endif
