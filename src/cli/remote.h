/* Operands of the form HOST:PATH. */
#ifndef MB_CLI_REMOTE_H
#define MB_CLI_REMOTE_H

#include "cli/fleet.h"
#include "payload/reader.h"

/* PATH, which starts with a slash, within `operand`; NULL if it is not of that form. */
const char *cli_remote_path(const char *operand);

/* cli_fleet_prepare() for the HOST of such an operand, which must be exactly one. Returns 1 or -1.
 */
int cli_fleet_prepare_one(struct cli_fleet *fleet, const char *operand, struct mb_hosts *hosts,
                          struct mb_error *err);

/* Opens the payload that the first operand names: a file if there is one of that name, or else
 * HOST:PATH. Reports a failure, and returns the exit status. */
int cli_open_payload(const struct cli_args *args, struct mb_reader *reader);

#endif
