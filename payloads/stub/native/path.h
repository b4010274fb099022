/* Path names. Results are in the pool. */
#ifndef MB_NATIVE_PATH_H
#define MB_NATIVE_PATH_H

#include "base/file.h"

/* Expands $NAME and ${NAME} where they are set, then a leading ~ or ~USER. */
const char *path_expand(const char *path);

/* Absolute, with every link resolved. What does not exist is kept as it is written. */
const char *path_real(const char *path);

/* What the symbolic link at `path` holds, or NULL. */
const char *path_read_link(const char *path);

const char *path_join(const char *dir, const char *name); /* an absolute `name` wins */
const char *path_parent(const char *path);

bool path_exists(const char *path); /* follows links */
bool path_is_link(const char *path);

/* The sorted names in a directory, ending with NULL; fails the module if it cannot be read. */
char **path_list(const char *dir);

#endif
