/* Small tools that every layer uses. */
#ifndef MB_BASE_COMMON_H
#define MB_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MB_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MB_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define MB_CONTAINER(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* A macro's value as a string literal. */
#define MB_TEXT(macro) MB_TEXT_OF(macro)
#define MB_TEXT_OF(tokens) #tokens

#define MB_KIB ((size_t)1024)
#define MB_MIB (1024 * MB_KIB)

/* `mb_auto_free char *name = ...;` is freed when it leaves scope. mb_take() hands it on instead. */
#define mb_auto_free __attribute__((cleanup(mb_free_indirect)))

void mb_free_indirect(void *pointer_variable);

/* Returns what the pointer variable at this address holds, and sets the variable to NULL. */
void *mb_take(void *pointer_variable);

/* Makes room for element number `count` in the heap array whose pointer is at `array_variable`,
 * and zeroes that element. The array must only ever have been sized by this function. */
bool mb_grow(void *array_variable, size_t count, size_t element_size);

static inline bool mb_streq(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

#endif
