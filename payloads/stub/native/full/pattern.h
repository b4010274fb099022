/* Python's regular expressions, for modules: a fault in one fails the module. */
#ifndef MB_NATIVE_FULL_PATTERN_H
#define MB_NATIVE_FULL_PATTERN_H

#include "base/regex.h"
#include "native/full/lines.h"

struct pattern {
    struct mb_regex *regex;
    const char *subject; /* of the last match, which runs from `start` to `end` */
    size_t start, end;
};

/* It lasts as long as the process. NULL if `python` is. */
struct pattern *pattern_new(const char *python, unsigned flags);

/* The flag with which to match in this text: by the character if it is UTF-8, else by the byte. */
unsigned pattern_flag_for(struct text text);

/* The first match; and the one after the last, as re.finditer has it. */
bool pattern_search(struct pattern *pattern, struct text text);
bool pattern_search_on(struct pattern *pattern, struct text text);

/* A group of the last match, within the text. Its `data` is NULL if it took no part. */
struct text pattern_group(const struct pattern *pattern, size_t number);

/* Adds `replacement` with its escapes resolved as by re.sub. With no match yet, groups are empty.
 */
void pattern_expand(const struct pattern *pattern, const char *replacement, struct mb_buf *out);

/* The number of the group of this name; past the last group if there is none. */
size_t pattern_group_named(const struct pattern *pattern, const char *name);

#endif
