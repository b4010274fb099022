/* Python's regular expressions, as far as POSIX's can match the same names. */
#ifndef MB_INVENTORY_REGEX_H
#define MB_INVENTORY_REGEX_H

#include "base/error.h"

#include <regex.h>

/* With `at_start` a match must begin the text, as with re.match. Release with regfree(). What has
 * no POSIX form, such as lookahead, is MB_ERR_UNSUPPORTED. */
int mb_regex_compile(regex_t *regex, const char *python, bool at_start, struct mb_error *err);

static inline bool mb_regex_matches(const regex_t *regex, const char *text)
{
    return regexec(regex, text, 0, NULL, 0) == 0;
}

#endif
