/* --stream: tasks' output as it comes. It is shown in whole lines, so that hosts do not interleave
 * within one, nor a character get split.
 */
#ifndef MB_CLI_REPORT_STREAM_H
#define MB_CLI_REPORT_STREAM_H

#include "data/json.h"

struct cli_stream {
    bool as_json;
    json_t *partial[2]; /* for stdout and stderr: each host's unfinished line */
};

/* Close it also after a failure. */
int cli_stream_open(struct cli_stream *stream, bool as_json, struct mb_error *err);
void cli_stream_close(struct cli_stream *stream);

void cli_stream_add(struct cli_stream *stream, const char *host, bool is_stderr, const char *data,
                    size_t len);

/* Shows the host's unfinished lines. */
void cli_stream_flush(struct cli_stream *stream, const char *host);

#endif
