/* The stub's own file. */
#ifndef MB_STUB_SELF_H
#define MB_STUB_SELF_H

/* A path that opens it, with or without /proc, for the caller to free; NULL if there is none. */
char *self_find(const char *argv0);

#endif
