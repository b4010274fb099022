#include "module/cache.h"

void *mb_cache_get(const struct mb_cache *cache, const char *key)
{
    return mb_table_get(&cache->items, key);
}

void *mb_cache_put(struct mb_cache *cache, const char *key, void *item, void (*destroy)(void *),
                   struct mb_error *err)
{
    if (!item)
        mb_fail_memory(err);
    else if (mb_table_set(&cache->items, key, item, err) < 0)
        destroy(mb_take(&item));
    return item;
}

void mb_cache_free(struct mb_cache *cache, void (*destroy)(void *))
{
    mb_table_free(&cache->items, destroy);
}
