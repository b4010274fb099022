/* Path names. Results are in the pool. */
#ifndef MB_NATIVE_PATH_H
#define MB_NATIVE_PATH_H

#include "base/file.h"

#include <sys/stat.h>

/* Expands $NAME and ${NAME} where they are set, then a leading ~ or ~USER. */
const char *path_expand(const char *path);

/* Absolute, and without "." and "..". */
const char *path_absolute(const char *path);

/* Without "." and "..", but relative if it was. */
const char *path_tidy(const char *path);

/* Absolute, with every link resolved. What does not exist is kept as it is written. */
const char *path_real(const char *path);

/* What the symbolic link at `path` holds, or NULL. */
const char *path_read_link(const char *path);

const char *path_join(const char *dir, const char *name); /* an absolute `name` wins */
const char *path_parent(const char *path);

bool path_exists(const char *path); /* follows links */
bool path_is_link(const char *path);

/* lstat(), of something that must exist. */
struct stat path_status(const char *path);
bool path_same_file(const struct stat *a, const struct stat *b);
double path_seconds(struct timespec time);

/* chmod(), but it fails with ELOOP on a link, which whoever owns the directory could put in the
 * file's place at any moment. Only where /proc is missing does that leave a gap. */
int path_set_mode(const char *path, mode_t mode);

/* The same path, written so that no program takes it for an option. */
const char *path_as_operand(const char *path);

/* A fresh hidden name in the directory of `path`. */
const char *path_beside(const char *path);

/* Like mkdir -p, calling `made`, unless that is NULL, on each new directory, outermost first. */
void path_make_dirs(const char *path, void (*made)(const char *dir));

/* The sorted names in a directory, ending with NULL; none if it cannot be read. */
char **path_list(const char *dir);

/* Whether anything matches a shell pattern. */
bool path_matches_any(const char *pattern);

struct path_walk {
    /* Hears of each thing below the directory, parents first, and whether the walk will go into it.
     * What it takes from the pool is given back afterwards. */
    void (*visit)(const struct path_walk *walk, const char *path, bool enters);
    void *context;
    bool follow; /* go into linked directories too, unless that would be a circle */
};
void path_walk(const struct path_walk *walk, const char *dir);

#endif
