/* The text that is sent to a host's shell: a file of payloads/shell, and the call that starts it.
 * Each function adds to `out`. Whatever comes from the user is quoted.
 */
#ifndef MB_HOST_SCRIPT_H
#define MB_HOST_SCRIPT_H

#include "host/engine.h"
#include "payload/stubs.h"

/* The only command that a login shell ever sees, so it must parse in csh and fish too. On a
 * terminal the shell is kept from turning interactive, and its first line brings stderr back. */
#define MB_START_SHELL "exec /bin/sh"
#define MB_START_SHELL_QUIETLY "exec /bin/sh +i 2>/dev/null"

#define MB_OLDEST_PYTHON "2.7"

/* Starts the Python runner under `python`, a path or a command line, or one that it discovers. */
int mb_script_python(struct mb_buf *out, const char *python, const char *candidates,
                     const char *oldest, struct mb_error *err);

/* The program that a Python is given first, for one that no shell starts. */
void mb_script_loader(struct mb_buf *out);

/* Reports the CPU, then waits for the text of mb_script_start_stub(). */
void mb_script_describe_machine(struct mb_buf *out);

/* `role` is the option that the stub is started with. */
void mb_script_start_stub(struct mb_buf *out, struct mb_stub *stub, const char *role, bool cache,
                          const struct mb_strv *roots);

int mb_script_raw(struct mb_buf *out, const struct mb_job *job, struct mb_error *err);

/* The whole of what a new shell is sent: `script` as one command, which cannot run in part. */
void mb_script_wrap(struct mb_buf *out, const char *mark, const char *script);

#endif
