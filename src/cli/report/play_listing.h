/* What `modball play` shows for --list-hosts, --list-tasks and --list-tags. */
#ifndef MB_CLI_REPORT_PLAY_LISTING_H
#define MB_CLI_REPORT_PLAY_LISTING_H

#include "cli/cli.h"
#include "strategy/playbook_executor.h"

bool cli_wants_listing(const struct cli_args *args);

mb_waits int cli_list_playbook(const struct cli_args *args, struct mb_playbook *playbook,
                               struct mb_error *err);

#endif
