/* Python's literals, which give the values in an INI inventory their types. */
#ifndef MB_INVENTORY_LITERAL_H
#define MB_INVENTORY_LITERAL_H

#include "base/json.h"

/* A new reference, or NULL if `text` is no literal. Tuples and sets become lists. A # comment may
 * follow; `*end` is where the literal ends. */
json_t *mb_python_literal(const char *text, const char **end);

#endif
