/* Reading the host's small text files: settings, and what the kernel lists. */
#ifndef MB_NATIVE_PROBE_H
#define MB_NATIVE_PROBE_H

#include "native/pool.h"

/* A file's text without white space around it, in the pool; NULL if it cannot be read. */
char *probe_file(const char *format, ...) MB_PRINTF(1, 2);

/* The lines of a file that are not empty; none if it cannot be read. */
char **probe_lines(const char *path);

/* Splits "KEY: VALUE" in place, trimming both. Returns the value, or NULL. */
char *probe_pair(char **line, const char *separators);

/* The value of the first line for `key`, or NULL. Quotes around it are dropped. */
char *probe_value(const char *text, const char *key, const char *separators);

/* The decimal number that `text` starts with; 0 for NULL. */
json_int_t probe_number(const char *text);

#endif
