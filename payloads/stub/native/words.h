/* Lists of strings that end with NULL, as an argv does. */
#ifndef MB_NATIVE_WORDS_H
#define MB_NATIVE_WORDS_H

#include "base/common.h"

size_t words_count(char *const *words);
bool words_have(char *const *words, const char *word);

/* The result is in the pool. */
const char *words_join(char *const *words, const char *separator);

#endif
