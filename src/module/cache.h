/* A table from strings to things that it owns. `{0}` is valid and empty. */
#ifndef MB_MODULE_CACHE_H
#define MB_MODULE_CACHE_H

#include "base/json.h"
#include "base/table.h"

struct mb_cache {
    struct mb_table items;
};

/* NULL if there is none. */
void *mb_cache_get(const struct mb_cache *cache, const char *key);

/* Returns `item`, which the cache now owns under the new `key`. If it is NULL or memory runs out,
 * destroys it and returns NULL. */
void *mb_cache_put(struct mb_cache *cache, const char *key, void *item, void (*destroy)(void *),
                   struct mb_error *err);

void mb_cache_free(struct mb_cache *cache, void (*destroy)(void *));

#endif
