/* The user's cache of bytecode: a folder of files that compile.py writes, and gives the format of.
 */
#ifndef MB_PAYLOAD_BYTECODE_CACHE_H
#define MB_PAYLOAD_BYTECODE_CACHE_H

#include "base/buf.h"
#include "base/log.h"

struct mb_bytecode_cache {
    char *dir;
    int fd; /* -1 if there is no cache that can be trusted */
};

/* Makes the folder if it is missing. The close is due whether or not that worked. */
void mb_bytecode_cache_open(struct mb_bytecode_cache *cache, const struct mb_log *log);
void mb_bytecode_cache_close(struct mb_bytecode_cache *cache);

/* Fills the empty `bytes`. False, and leaves it empty, if the entry is missing or damaged. */
bool mb_bytecode_cache_read(const struct mb_bytecode_cache *cache, const char *key,
                            struct mb_buf *bytes);

/* A new file there that has no name, for the caller to close; or -1. */
int mb_bytecode_cache_scratch(const struct mb_bytecode_cache *cache);

#endif
