#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

MB_PRINTF(4, 0)
static void set(struct mb_error *err, enum mb_code code, const char *cause, const char *format,
                va_list args)
{
    struct mb_error made = {.code = code};
    int len = vsnprintf(made.message, sizeof made.message, format, args);

    if (cause && len >= 0 && (size_t)len < sizeof made.message)
        len += snprintf(made.message + len, sizeof made.message - (size_t)len, ": %s", cause);
    if (len >= (int)sizeof made.message)
        memcpy(made.message + sizeof made.message - sizeof "...", "...", sizeof "...");
    *err = made;
}

int mb_fail(struct mb_error *err, enum mb_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set(err, code, NULL, format, args);
    va_end(args);
    return -1;
}

int mb_fail_memory(struct mb_error *err)
{
    return mb_fail(err, MB_ERR_MEMORY, "out of memory");
}

int mb_fail_errno(struct mb_error *err, const char *format, ...)
{
    int number = errno;
    va_list args;

    va_start(args, format);
    set(err, number == ENOENT ? MB_ERR_NOT_FOUND : MB_ERR_SYSTEM, strerror(number), format, args);
    va_end(args);
    errno = number;
    return -1;
}

int mb_fail_within(struct mb_error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set(err, err->code, err->message, format, args);
    va_end(args);
    return -1;
}
