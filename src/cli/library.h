/* The modules within reach of a command that contacts no host: Python's, and the stub's own. */
#ifndef MB_CLI_LIBRARY_H
#define MB_CLI_LIBRARY_H

#include "cli/settings.h"
#include "module/finder.h"
#include "payload/stubs.h"

/* `{0}` is valid and empty. */
struct cli_library {
    struct mb_config *config;
    struct mb_finder *finder;
    struct mb_strv dirs; /* for the finder: where library/ and its like are looked for */
    struct mb_stubs *stubs;
};

#define cli_auto_library __attribute__((cleanup(cli_library_close)))

/* cli_library_close() is due even after a failure. */
int cli_library_open(struct cli_library *library, const struct cli_args *args,
                     struct mb_error *err);
void cli_library_close(struct cli_library *library);

/* cli_error(), with a hint if `name` was not found as a module but is a payload in this folder. */
int cli_fail_for_module(const char *name, const struct mb_error *err);

#endif
