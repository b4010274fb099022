/* The stub as what runs a payload. modball-payload(5) gives the format.
 *
 * A function here that runs a module returns its exit status, or -1 if it could not be run. It
 * does not return at all if this process becomes the module.
 */
#ifndef MB_STUB_PAYLOAD_PAYLOAD_H
#define MB_STUB_PAYLOAD_PAYLOAD_H

#include "data/json.h"

#define PAYLOAD_ARGS_FD "MODBALL_ARGS_FD"
#define PAYLOAD_LIVE_FD "MODBALL_LIVE_FD"
#define PAYLOAD_CONSOLE "MODBALL_CONSOLE"

/* Runs, explodes or executes the file or folder at `path`, as the NULL-terminated `words` say. */
int payload_command(const char *path, char *const *words, struct mb_error *err);

/* Runs a native module on the args in the file at `path`, or on stdin if that is NULL. */
int payload_run_native(const char *name, const char *path, struct mb_error *err);

/* Prints the error as a module's failure, and returns the exit status for it. */
int payload_report(const struct mb_error *err);

#endif
