/* Regular expressions as Python's `re` writes them, matched by PCRE2 within stated limits. */
#ifndef MB_BASE_REGEX_H
#define MB_BASE_REGEX_H

#include "base/error.h"

/* It keeps the state of a match, so it serves one thread at a time. */
struct mb_regex;

#define mb_auto_regex __attribute__((cleanup(mb_regex_free)))

enum mb_regex_flag {
    MB_REGEX_AT_START = 1, /* a match must begin the text, as with re.match */
    MB_REGEX_MULTILINE = 2,
    MB_REGEX_DOTALL = 4,
    MB_REGEX_BYTES = 8,       /* a character is a byte, and only ASCII has classes and case */
    MB_REGEX_VALID_UTF8 = 16, /* the caller has checked each text, so that no search needs to */
};

/* The expression and the text are UTF-8. A byte of the text that is not matches nothing. */
struct mb_regex *mb_regex_compile(const char *python, unsigned flags, struct mb_error *err);

/* Returns 1 or 0; or -1 if finding out would pass MB_MAX_REGEX_STEPS or MB_MAX_REGEX_MEMORY. */
int mb_regex_matches(struct mb_regex *regex, const char *text, struct mb_error *err);

/* The same, for the first match at or after the offset `from`. With `must_advance`, an empty match
 * at that offset does not count. */
int mb_regex_search(struct mb_regex *regex, const char *text, size_t len, size_t from,
                    bool must_advance, struct mb_error *err);

/* The offsets of a group in the last match; group 0 is all of it. False if it took no part. */
bool mb_regex_group(const struct mb_regex *regex, size_t number, size_t *start, size_t *end);
size_t mb_regex_group_count(const struct mb_regex *regex);
const char *mb_regex_group_name(const struct mb_regex *regex, size_t number); /* or NULL */

/* Frees *regex, which may be NULL, and sets it to NULL. */
void mb_regex_free(struct mb_regex **regex);

#endif
