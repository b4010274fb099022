/* Errors as values. A function that can fail takes `struct mb_error *err` last, and returns -1 or
 * NULL after filling it in. Messages are lower case, and name the cause and, if known, the remedy.
 */
#ifndef MB_BASE_ERROR_H
#define MB_BASE_ERROR_H

#include "base/common.h"

enum mb_code {
    MB_OK,
    MB_ERR_MEMORY,
    MB_ERR_SYSTEM,      /* a system call failed */
    MB_ERR_INPUT,       /* malformed input or bad usage */
    MB_ERR_NOT_FOUND,   /* no such module, file or host */
    MB_ERR_UNDEFINED,   /* a template used a variable that is not defined */
    MB_ERR_UNSUPPORTED, /* valid for Ansible, refused by modball */
    MB_ERR_LIMIT,       /* past a stated limit */
    MB_ERR_UNREACHABLE, /* no connection to the host, or the connection was lost */
    MB_ERR_HOST,        /* the host was reached but could not run the task */
    MB_ERR_TIMEOUT,     /* work on the controller passed its time limit */
    MB_ERR_VAULT,       /* a vault is damaged, or no password opens it */
};

struct mb_error {
    enum mb_code code;
    char message[1024];
};

/* These all return -1, for `return mb_fail(...)`. Arguments may point into err->message. */
int mb_fail(struct mb_error *err, enum mb_code code, const char *format, ...) MB_PRINTF(3, 4);
int mb_fail_memory(struct mb_error *err);

/* The same two for a function that returns a pointer. */
#define mb_fail_null(...) (mb_fail(__VA_ARGS__), NULL)
#define mb_fail_memory_null(err) (mb_fail_memory(err), NULL)

/* Appends ": " and the text of errno, which it preserves. ENOENT gives MB_ERR_NOT_FOUND. */
int mb_fail_errno(struct mb_error *err, const char *format, ...) MB_PRINTF(2, 3);

/* Puts context, and ": ", in front of the message already in `err`. */
int mb_fail_within(struct mb_error *err, const char *format, ...) MB_PRINTF(2, 3);

#endif
