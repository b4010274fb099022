/* Laying one mapping of variables over another. */
#ifndef MB_DATA_JSON_MERGE_H
#define MB_DATA_JSON_MERGE_H

#include "data/json.h"

/* Adds the members of `more` to `into`. With `deep`, as under hash_behaviour=merge, two mappings of
 * one name are combined in turn, in a copy. -1 when out of memory. */
int mb_json_combine(json_t *into, json_t *more, bool deep);

/* `value` with each string that looks like a template made a literal, so that data can be combined
 * with what the user wrote: a new reference, or NULL when out of memory. */
json_t *mb_json_as_literal(json_t *value);

#endif
