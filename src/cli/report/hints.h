/* Commands for the user to paste, which reach a kept payload as the run did. */
#ifndef MB_CLI_REPORT_HINTS_H
#define MB_CLI_REPORT_HINTS_H

#include "cli/cli.h"
#include "executor/events.h"

/* Where a result's payload was kept, and the commands that debug and remove it. Nothing if it was
 * not. */
void cli_report_kept(const struct cli_args *args, const struct mb_report *report);

#endif
