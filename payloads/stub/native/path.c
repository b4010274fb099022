#include "native/path.h"

#include "native/accounts.h"
#include "native/module.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINKS 40
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *expand_variables(const char *text)
{
    struct mb_buf out = {0};

    for (const char *dollar; (dollar = strchr(text, '$'));) {
        bool braced = dollar[1] == '{' && strchr(dollar, '}');
        const char *name = dollar + 1 + braced;
        size_t len = braced ? strcspn(name, "}") : strspn(name, NAME_BYTES);
        const char *value = len ? getenv(pool_copy(name, len)) : NULL, *end = name + len + braced;
        mb_buf_add(&out, text, (size_t)((value ? dollar : end) - text));
        mb_buf_add_str(&out, value ? value : "");
        text = end;
    }
    mb_buf_add_str(&out, text);
    return pool_string(&out);
}

static const char *home_of(const char *user)
{
    if (!*user && getenv("HOME"))
        return getenv("HOME");
    char **account = *user ? account_named(USERS, user) : account_numbered(USERS, getuid());
    return account ? account[ACCOUNT_HOME] : NULL;
}

const char *path_expand(const char *path)
{
    path = expand_variables(path);
    if (path[0] != '~')
        return path;
    const char *rest = path + strcspn(path, "/");
    const char *home = home_of(pool_copy(path + 1, (size_t)(rest - path - 1)));
    if (!home)
        return path;
    size_t len = strlen(home);
    while (len && home[len - 1] == '/')
        len--;
    return len || *rest ? pool_format("%.*s%s", (int)len, home, rest) : "/";
}

const char *path_read_link(const char *path)
{
    char target[PATH_MAX];
    ssize_t len = readlink(path, target, sizeof target);

    return len < 0 ? NULL : pool_copy(target, (size_t)len);
}

static const char *resolve(const char *dir, const char *path, int *links_left)
{
    if (path[0] == '/')
        dir = "/";
    for (char **name = pool_split(path, "/"); *name; name++) {
        if (mb_streq(*name, "..")) {
            dir = path_parent(dir);
        } else if (!mb_streq(*name, ".")) {
            const char *next = path_join(dir, *name), *target = path_read_link(next);
            dir = target && (*links_left)-- > 0 ? resolve(dir, target, links_left) : next;
        }
    }
    return dir;
}

const char *path_real(const char *path)
{
    char cwd[PATH_MAX] = "/";
    int links_left = MAX_LINKS;

    if (path[0] != '/' && !getcwd(cwd, sizeof cwd))
        module_fail_errno("cannot tell the working directory");
    return resolve(pool_copy(cwd, sizeof cwd), path, &links_left);
}

const char *path_join(const char *dir, const char *name)
{
    return pool_adopt(mb_path_join(dir, name));
}

const char *path_parent(const char *path)
{
    return pool_adopt(mb_dirname(path));
}

bool path_exists(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0;
}

bool path_is_link(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

char **path_list(const char *dir)
{
    struct mb_strv names = {0};
    struct mb_error err;

    if (mb_list_dir(dir, &names, &err) < 0)
        module_fail("%s", err.message);
    return pool_list(&names);
}
