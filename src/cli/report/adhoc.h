/* The result of an ad hoc task, as `ansible` has made familiar. */
#ifndef MB_CLI_REPORT_ADHOC_H
#define MB_CLI_REPORT_ADHOC_H

#include "cli/fleet.h"
#include "executor/events.h"

void cli_report_adhoc(const struct cli_fleet *fleet, const struct mb_report *report);

/* For --tree: a file in `dir` for each host. A failure is a warning. */
void cli_save_adhoc(const char *dir, const struct mb_report *report);

#endif
