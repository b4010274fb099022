/* From flags to settings. */
#ifndef MB_CLI_SETTINGS_H
#define MB_CLI_SETTINGS_H

#include "cli/cli.h"
#include "config/config.h"

/* Fails if the value of a flag does not suit its setting. It reads no file. */
int cli_check_flags(const struct cli_args *args, struct mb_error *err);

/* ansible.cfg and the environment, overlaid with each flag that is a setting (all but -t and
 * --skip-tags). Applies the colour settings. The caller frees the result. */
struct mb_config *cli_load_config(const struct cli_args *args, struct mb_error *err);

#endif
