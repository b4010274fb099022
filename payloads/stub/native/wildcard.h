/* Shell-style patterns as Python reads them: *, ?, [a-z] and [!a-z], with no escapes or classes.
 * fnmatch() would add the C library's Unicode tables to the stub.
 */
#ifndef MB_NATIVE_WILDCARD_H
#define MB_NATIVE_WILDCARD_H

#include <stdbool.h>

bool wildcard_matches(const char *pattern, const char *text);

#endif
