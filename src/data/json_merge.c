#include "data/json_merge.h"

int mb_json_combine(json_t *into, json_t *more, bool deep)
{
    const char *key;
    json_t *value;

    if (!deep)
        return json_object_update(into, more);
    json_object_foreach(more, key, value) {
        json_t *old = json_object_get(into, key);
        bool both = json_is_object(old) && json_is_object(value);
        json_t *combined = both ? json_copy(old) : json_incref(value);

        if (mb_json_set(into, key, combined) < 0 ||
            (both && mb_json_combine(combined, value, true) < 0))
            return -1;
    }
    return 0;
}
