/* What the runner and payloads both ask of the system. */
#ifndef MB_STUB_SYSTEM_H
#define MB_STUB_SYSTEM_H

#include <stdbool.h>

bool system_is_noexec(const char *path);

/* Whether a task can start in the working directory. */
bool system_can_work_here(void);

/* `path` from the root, with links left as they are, for the caller to free; or NULL. */
char *system_absolute(const char *path);

/* A close-on-exec descriptor that reads as empty, even where there is no /dev/null; or -1. */
int system_open_null(void);

#endif
