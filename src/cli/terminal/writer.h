/* Writes to stdout and stderr from a thread, in order, so that a slow reader never holds up the
 * loop. The descriptors cannot be made non-blocking, since other programs share them.
 */
#ifndef MB_CLI_TERMINAL_WRITER_H
#define MB_CLI_TERMINAL_WRITER_H

#include "base/error.h"

#include <uv.h>

struct cli_writer;

/* `progressed` is called from the loop after a write that somebody may be waiting for. */
struct cli_writer *cli_writer_open(uv_loop_t *loop, void (*progressed)(void *owner), void *owner,
                                   struct mb_error *err);

/* Copies the bytes. */
void cli_writer_add(struct cli_writer *writer, int fd, const char *data, size_t len);

/* How many bytes are not yet written. If that is more than `wanted`, `progressed` will be called.
 */
size_t cli_writer_backlog(struct cli_writer *writer, size_t wanted);

/* The errno of the first failure to write to stdout, or 0. */
int cli_writer_failure(struct cli_writer *writer);

/* Gives up whatever is not yet written. The loop must turn once more. */
void cli_writer_close(struct cli_writer *writer);

#endif
