/* What the commands that reach hosts share: the loop, signals, prompts, progress, the runtime. */
#ifndef MB_CLI_SESSION_H
#define MB_CLI_SESSION_H

#include "action/task.h"
#include "cli/fleet.h"
#include "cli/report/progress.h"

struct cli_session;

/* `fleet` is borrowed. A signal, or a stdout that breaks, cancels the runtime; a stdout that
 * blocks holds back its new tasks. */
struct cli_session *cli_session_open(const struct cli_fleet *fleet, struct mb_error *err);

struct mb_runtime *cli_session_runtime(const struct cli_session *session);
struct cli_progress *cli_session_progress(struct cli_session *session);

/* Shows what is left of a host's --stream output. Call it before showing that host's result. */
void cli_session_flush(struct cli_session *session, const char *host);

/* Closes every link and frees the session. Returns `status`, or that for a signal that came. */
int cli_session_close(struct cli_session *session, int status);

#endif
