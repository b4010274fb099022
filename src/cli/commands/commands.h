/* The subcommands, one file each. main.c lists them. */
#ifndef MB_CLI_COMMANDS_COMMANDS_H
#define MB_CLI_COMMANDS_COMMANDS_H

#include "cli/cli.h"

extern const struct cli_command cli_run_command;
extern const struct cli_command cli_play_command;
extern const struct cli_command cli_debug_command;
extern const struct cli_command cli_kept_command;
extern const struct cli_command cli_clean_command;
extern const struct cli_command cli_pack_command;
extern const struct cli_command cli_inspect_command;
extern const struct cli_command cli_explode_command;
extern const struct cli_command cli_execute_command;
extern const struct cli_command cli_diff_command;
extern const struct cli_command cli_modules_command;

#endif
