/* Text as Python reads it: literals, which give the values in an INI inventory their types, and
 * white space. */
#ifndef MB_DATA_PYTHON_LITERAL_H
#define MB_DATA_PYTHON_LITERAL_H

#include "data/json.h"

/* A new reference, or NULL if `text` is no literal. Tuples and sets become lists. A # comment may
 * follow; `*end` is where the literal ends. */
json_t *mb_python_literal(const char *text, const char **end);

/* Adds what the backslash escape that starts the string `text` stands for, and returns its length.
 * Returns 0 if the first `len` bytes hold no whole escape, or an octal one. */
size_t mb_python_unescape(struct mb_buf *out, const char *text, size_t len);

/* Like mb_trim(), but also cuts the no-break spaces that text from a web page has. */
char *mb_python_strip(char *text);

#endif
