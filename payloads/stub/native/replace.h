/* Putting new contents at a path in one step, so that a reader sees all of the old or the new. */
#ifndef MB_NATIVE_REPLACE_H
#define MB_NATIVE_REPLACE_H

#include "data/json.h"

#include <sys/types.h>

struct replacement {
    const char *source;    /* a file, or NULL... */
    const json_t *content; /* ...for this string */
    bool consume;          /* the source is an upload, which is moved or removed */
    const json_t *mode;    /* changes the old file's mode, or the default for a new one */
    const char *validate;  /* a command that must accept the file, which is its %s */
    json_t *diff; /* or NULL; notes how the task's options changed the owner and the mode */
    bool backup;  /* sets "backup_file" in the result */
};

/* Fails the module if its option "validate" cannot work. */
void replace_check_validate(void);

/* The new file keeps the old one's owner, mode and extended attributes (its ACL and SELinux label),
 * but for what the task's options change. It has them all before it has its name. */
void replace_file(const char *dest, const struct replacement *with);

/* `make` creates what takes the place of `dest`, of which nothing is kept. */
void replace_with_new(const char *dest, void (*make)(const char *draft, const void *arg),
                      const void *arg);

/* Makes `dest` a symbolic or a hard link to `target`. */
void replace_with_link(const char *dest, const char *target, bool hard);

#endif
