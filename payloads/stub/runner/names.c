#include "runner/names.h"

#include "base/file.h"
#include "base/text.h"
#include "native/accounts.h"
#include "native/pool.h"
#include "system.h"

#include <limits.h>

#define HEX_DIGITS "0123456789abcdef"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define HOST_LEN 8

static bool add_variable(struct mb_buf *out, const char *name, size_t len)
{
    mb_auto_free char *copy = strndup(name, len);
    const char *value = copy ? getenv(copy) : NULL;

    mb_buf_add_str(out, value ? value : "");
    return value && *value;
}

/* `tilde` is the `len` bytes of ~ or ~USER. */
static bool add_home(struct mb_buf *out, const char *tilde, size_t len)
{
    if (len == 1)
        return add_variable(out, "HOME", strlen("HOME"));
    size_t mark = pool_mark();
    char **account = account_in_file(USERS, pool_copy(tilde + 1, len - 1));
    mb_buf_add_str(out, account ? account[ACCOUNT_HOME] : pool_copy(tilde, len));
    pool_release(mark);
    return true;
}

static bool expand(struct mb_buf *out, const char *path)
{
    size_t tilde = *path == '~' ? strcspn(path, "/") : 0;

    if (tilde && !add_home(out, path, tilde))
        return false;
    for (path += tilde; *path;) {
        size_t braces = mb_after(path, "${") ? 1 : 0;
        const char *name = path + 1 + braces;
        size_t len = *path == '$' ? strspn(name, NAME_CHARACTERS) : 0;
        if (!len || (braces && name[len] != '}'))
            mb_buf_add_char(out, *path++);
        else if (add_variable(out, name, len))
            path = name + len + braces;
        else
            return false;
    }
    return out->len > 0 && !out->failed;
}

bool names_expand_root(struct mb_buf *out, const char *root)
{
    if (!expand(out, root))
        return false;
    while (out->len > 1 && out->data[out->len - 1] == '/')
        mb_buf_truncate(out, out->len - 1);
    return true;
}

char *names_as_task_sees(const char *path)
{
    mb_auto_buf struct mb_buf out = {0};

    if (!path || !expand(&out, path) || out.data[0] == '~' || strchr(out.data, '$'))
        return NULL;
    return out.data[0] == '/' || system_can_work_here() ? mb_buf_take(&out) : NULL;
}

/* What follows `count` hex digits, or NULL. `text` may be NULL. */
static const char *after_hex(const char *text, size_t count)
{
    return text && strspn(text, HEX_DIGITS) == count ? text + count : NULL;
}

bool names_is_random(const char *text)
{
    return mb_streq(after_hex(text, MB_TOKEN_SIZE - 1), "");
}

pid_t names_tagged_pid(const char *text)
{
    char *end;

    text = after_hex(text, HOST_LEN);
    if (!text || text[0] != '-' || !strspn(text + 1, "0123456789"))
        return 0;
    long long pid = strtoll(text + 1, &end, 10);
    return pid <= INT_MAX && names_is_random(mb_after(end, "-")) ? (pid_t)pid : 0;
}
