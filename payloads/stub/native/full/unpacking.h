/* What unarchive's two halves share: where entries come from, and putting them in place. */
#ifndef MB_NATIVE_UNPACKING_H
#define MB_NATIVE_UNPACKING_H

#include "format/entries.h"
#include "native/module.h"

/* An entry, with where its bytes are. */
struct item {
    struct mb_entry entry;
    const char *file;
    off_t offset;
    bool implied; /* a directory that may be there only as the parent of other entries */
};

/* entry_source.c */

/* `src` is the controller's stream of entries, or else an archive, which the host's tar or unzip
 * then unpacks into a temporary directory. */
void entry_source_open(const char *src);

/* Visits every entry, and may be called again. What a visit takes from the pool is given back. */
void entry_source_each(void (*visit)(const struct item *item));

/* entry_place.c */

/* Makes `path` what `item` and the task's owner, group and mode say, unless it is so already.
 * `target` is the path that a hard link shares. Returns whether anything differed. */
bool entry_place(const struct item *item, const char *path, const char *target);

/* Gives directories their modes and times, which must wait until they are filled. */
void entry_place_finish(void);

#endif
