#include "base/log.h"

#include "base/buf.h"

#include <time.h>

void mb_log(const struct mb_log *log, enum mb_log_level level, const char *host, const char *format,
            ...)
{
    mb_auto_buf struct mb_buf line = {0};
    va_list args;

    if (!log || !log->write || (int)level > log->verbosity)
        return;
    va_start(args, format);
    mb_buf_vprintf(&line, format, args);
    va_end(args);
    log->write(log->context, level, host, line.failed ? "out of memory" : mb_buf_str(&line));
}

double mb_now_ms(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
