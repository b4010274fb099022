/* Bytecode for hosts, compiled here by a Python of the same magic and kept in the user's cache.
 *
 * Nothing waits for it. What the cache lacks is compiled in the background, for later hosts and
 * later runs, and meanwhile a host compiles the source. So no failure here is an error.
 */
#ifndef MB_PAYLOAD_BYTECODE_H
#define MB_PAYLOAD_BYTECODE_H

#include "base/log.h"
#include "payload/packer.h"

#include <uv.h>

/* `loop` and `log` are borrowed. Nothing is read until it is asked for. */
struct mb_bytecode *mb_bytecode_new(uv_loop_t *loop, const struct mb_log *log,
                                    struct mb_error *err);

/* Ends all compiling, now and later. */
void mb_bytecode_cancel(struct mb_bytecode *bytecode);

/* Gives compiling a few seconds to finish, and frees it all from the loop. */
void mb_bytecode_close(struct mb_bytecode *bytecode);

/* The compiler for a magic as a host's loader printed it, which need not be trusted. NULL if there
 * can be none, which the functions below accept. It lasts until the close. */
struct mb_compiler *mb_bytecode_compiler(struct mb_bytecode *bytecode, const char *magic);

/* Adds what the loader reads: a line, then the runner as bytecode or else as source. */
void mb_compiler_add_runner(struct mb_compiler *compiler, struct mb_buf *out);

/* Adds the bytecode frames for the members of bundle->chunks[chunk], if they are at hand. */
void mb_compiler_add_frames(struct mb_compiler *compiler, const struct mb_bundle *bundle,
                            size_t chunk, struct mb_buf *out);

#endif
