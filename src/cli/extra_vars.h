/* The values of -e. */
#ifndef MB_CLI_EXTRA_VARS_H
#define MB_CLI_EXTRA_VARS_H

#include "cli/fleet.h"

/* Merges them in order, into fleet->extra_vars. The fleet must have its vault's secrets. */
int cli_read_extra_vars(struct cli_fleet *fleet, struct mb_error *err);

#endif
