/* Values as Ansible writes them in JSON: text that must not be evaluated is
 * {"__ansible_unsafe": TEXT}, and a !vault value is {"__ansible_vault": TEXT}. */
#ifndef MB_INVENTORY_TAGGED_H
#define MB_INVENTORY_TAGGED_H

#include "data/json.h"

/* Both return a new reference, or NULL when out of memory. */

/* What `value` stands for. It decodes what `value` holds in place. `place` is for messages. */
json_t *mb_tagged_decode(json_t *value, const char *place);

json_t *mb_tagged_encode(json_t *value);

#endif
