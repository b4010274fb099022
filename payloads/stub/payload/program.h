/* Runs a script or a binary module as a child process. */
#ifndef MB_STUB_PAYLOAD_PROGRAM_H
#define MB_STUB_PAYLOAD_PROGRAM_H

#include "data/json.h"
#include "payload/debugger.h"

/* `envelope` is the whole of `args`. If a signal ends the module, it ends this process too. */
int program_run(const struct source *source, const json_t *manifest, const json_t *envelope,
                const struct debugger *debugger, struct mb_error *err);

#endif
