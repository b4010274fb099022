/* The temp directories that a link holds from one request to the next. */
#ifndef MB_STUB_RUNNER_TEMPDIRS_H
#define MB_STUB_RUNNER_TEMPDIRS_H

#include "base/common.h"

/* A list, of which NULL is the empty one. */
struct tempdir;

/* Takes over a directory that has just been made, and on success its lock. -1 with errno set. */
int tempdirs_add(struct tempdir **list, const char *path, int lock, bool keep);

/* Removes one of them, unless it is to be kept. -1 with errno set. */
int tempdirs_remove(struct tempdir **list, const char *path);
void tempdirs_remove_all(struct tempdir **list);

/* Empties the list and leaves the directories: for a forked copy. */
void tempdirs_abandon(struct tempdir **list);

#endif
