/* Regular expressions as Python's `re` writes them, matched by PCRE2 within stated limits. */
#ifndef MB_BASE_REGEX_H
#define MB_BASE_REGEX_H

#include "base/error.h"

/* It keeps the state of a match, so it serves one thread at a time. */
struct mb_regex;

#define mb_auto_regex __attribute__((cleanup(mb_regex_free)))

enum mb_regex_flag {
    MB_REGEX_AT_START = 1, /* a match must begin the text, as with re.match */
};

/* The expression and the text are UTF-8. A byte of the text that is not matches nothing. */
struct mb_regex *mb_regex_compile(const char *python, unsigned flags, struct mb_error *err);

/* Returns 1 or 0; or -1 if finding out would pass MB_MAX_REGEX_STEPS or MB_MAX_REGEX_MEMORY. */
int mb_regex_matches(struct mb_regex *regex, const char *text, struct mb_error *err);

/* Frees *regex, which may be NULL, and sets it to NULL. */
void mb_regex_free(struct mb_regex **regex);

#endif
