/* What --list-hosts, --list-tasks and --list-tags show. */
#ifndef MB_CLI_REPORT_LISTING_H
#define MB_CLI_REPORT_LISTING_H

#include "cli/cli.h"
#include "strategy/playbook_executor.h"

bool cli_wants_listing(const struct cli_args *args);

/* Each line is behind `indent`; with --json there is an event for each host. */
void cli_list_hosts(const struct cli_args *args, const struct mb_hosts *hosts, const char *indent);

mb_waits int cli_list_playbook(const struct cli_args *args, struct mb_playbook *playbook,
                               struct mb_error *err);

#endif
