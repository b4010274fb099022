#include "module/cache.h"

void *mb_cache_get(const struct mb_cache *cache, const char *key)
{
    const json_t *position = json_object_get(cache->index, key);

    return position ? cache->items[json_integer_value(position)] : NULL;
}

void *mb_cache_put(struct mb_cache *cache, const char *key, void *item, void (*destroy)(void *),
                   struct mb_error *err)
{
    if (!cache->index)
        cache->index = json_object();
    if (item && mb_grow(&cache->items, cache->count, sizeof *cache->items) &&
        mb_json_set(cache->index, key, json_integer((json_int_t)cache->count)) == 0)
        return cache->items[cache->count++] = item;
    if (item)
        destroy(item);
    mb_fail_memory(err);
    return NULL;
}

void mb_cache_free(struct mb_cache *cache, void (*destroy)(void *))
{
    for (size_t i = 0; i < cache->count; i++)
        destroy(cache->items[i]);
    free(cache->items);
    json_decref(cache->index);
    *cache = (struct mb_cache){0};
}
