/* The user's side of a debugger. It is on stderr, so that stdout may be a file or --json. */
#ifndef MB_CLI_TERMINAL_CONSOLE_H
#define MB_CLI_TERMINAL_CONSOLE_H

#include "action/task.h"
#include "cli/cli.h"

struct cli_console {
    struct mb_console hooks;
    const struct cli_args *args;
    bool exploded;
};

/* Whether there is a terminal for one. */
bool cli_console_available(void);

/* Returns the hooks, or NULL if there is no terminal. `args` is borrowed. */
const struct mb_console *cli_console_init(struct cli_console *console, const struct cli_args *args);

#endif
