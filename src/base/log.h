/* How the library speaks without printing: it hands lines to a function that its caller chose. */
#ifndef MB_BASE_LOG_H
#define MB_BASE_LOG_H

#include "base/common.h"

/* Levels are the number of -v flags that shows them. */
enum mb_log_level {
    MB_LOG_WARNING = 0,
    MB_LOG_INFO = 1,
    MB_LOG_TRACE = 3,
    MB_LOG_DEBUG = 4,
};

struct mb_log {
    /* `host` may be NULL. `line` may hold anything: the receiver makes it safe to show. */
    void (*write)(void *context, enum mb_log_level level, const char *host, const char *line);
    void *context;
    int verbosity;
};

/* Does nothing if `log` is NULL, has no function, or is not that verbose. Never pass a secret. */
void mb_log(const struct mb_log *log, enum mb_log_level level, const char *host, const char *format,
            ...) MB_PRINTF(4, 5);

/* Milliseconds on a clock that never steps back. */
double mb_now_ms(void);

#endif
