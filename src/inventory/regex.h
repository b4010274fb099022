/* Python's regular expressions, less lookaround and back-references, on bytes. A match takes time
 * in proportion to the pattern and the text, where regcomp() can take hours over a short pattern.
 */
#ifndef MB_INVENTORY_REGEX_H
#define MB_INVENTORY_REGEX_H

#include "base/error.h"

struct mb_regex;

/* With `at_start` a match must begin the text, as with re.match. Release the result with free(). */
struct mb_regex *mb_regex_compile(const char *python, bool at_start, struct mb_error *err);

bool mb_regex_matches(struct mb_regex *regex, const char *text);

#endif
