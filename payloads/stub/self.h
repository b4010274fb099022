/* The stub's own file. */
#ifndef MB_STUB_SELF_H
#define MB_STUB_SELF_H

#include <stdbool.h>

/* A path that opens it, with or without /proc, for the caller to free; NULL if there is none. */
char *self_find(const char *argv0);

/* Whether a zip starts where the executable ends, even one whose own end has been lost. */
bool self_heads_zip(const char *path);

#endif
