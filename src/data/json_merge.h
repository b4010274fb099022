/* Laying one mapping of variables over another. */
#ifndef MB_DATA_JSON_MERGE_H
#define MB_DATA_JSON_MERGE_H

#include "data/json.h"

/* Adds the members of `more` to `into`. With `deep`, as under hash_behaviour=merge, two mappings of
 * one name are combined in turn, in a copy. -1 when out of memory. */
int mb_json_combine(json_t *into, json_t *more, bool deep);

#endif
