#include "native/path.h"

#include "base/text.h"
#include "native/accounts.h"
#include "native/module.h"
#include "native/wildcard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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

static const char *resolve_from_cwd(const char *path, int links_left)
{
    char cwd[PATH_MAX] = "/";

    if (path[0] != '/' && !getcwd(cwd, sizeof cwd))
        module_fail_errno("cannot tell the working directory");
    return resolve(pool_copy(cwd, sizeof cwd), path, &links_left);
}

const char *path_absolute(const char *path)
{
    return resolve_from_cwd(path, 0);
}

const char *path_tidy(const char *path)
{
    const char *absolute = path_absolute(path);

    if (path[0] == '/')
        return absolute;
    const char *within = mb_after(absolute, path_join(path_absolute("."), ""));
    return within ? within : path;
}

const char *path_real(const char *path)
{
    return resolve_from_cwd(path, MAX_LINKS);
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

struct stat path_status(const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        module_fail_errno("cannot examine %s", path);
    return status;
}

bool path_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

double path_seconds(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int path_set_mode(const char *path, mode_t mode)
{
    mb_auto_fd int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;

    /* Before Linux 3.6, fstat() does not take such a descriptor. */
    if (fd < 0 || fstatat(fd, "", &status, AT_EMPTY_PATH) < 0)
        return -1;
    if (S_ISLNK(status.st_mode)) {
        errno = ELOOP;
        return -1;
    }
    if (chmod(pool_format("/proc/self/fd/%d", fd), mode) == 0)
        return 0;
    return errno == ENOENT ? chmod(path, mode) : -1;
}

const char *path_as_operand(const char *path)
{
    return path_join(".", path);
}

const char *path_beside(const char *path)
{
    char token[MB_TOKEN_SIZE];
    struct mb_error err;

    if (mb_random_token(token, &err) < 0)
        module_fail("%s", err.message);
    return pool_format("%.*s.modball-%s", (int)(mb_basename(path) - path), path, token);
}

void path_make_dirs(const char *path, void (*made)(const char *dir))
{
    const char *dir = path[0] == '/' ? "/" : "";

    for (char **name = pool_split(path, "/"); *name; name++) {
        dir = path_join(dir, *name);
        if (mb_is_dir(dir))
            continue;
        /* Another task may be making the same directory. */
        if (mkdir(dir, 0777) < 0 && !(errno == EEXIST && mb_is_dir(dir)))
            module_fail("cannot create the directory %s: %s", dir,
                        strerror(errno == EEXIST ? ENOTDIR : errno));
        if (made)
            made(dir);
    }
}

static char **list(const char *dir, bool required)
{
    struct mb_strv names = {0};
    struct mb_error err;

    if (mb_list_dir(dir, &names, &err) < 0 && required)
        module_fail("%s", err.message);
    return pool_list(&names);
}

char **path_list(const char *dir)
{
    return list(dir, false);
}

/* glob() would bring NSS into a static glibc program. */
static bool matches_below(const char *dir, char *const *parts, const char *ending)
{
    struct stat status;

    if (!*parts)
        return lstat(pool_format("%s%s", dir, ending), &status) == 0;
    if (!strpbrk(*parts, "*?["))
        return matches_below(path_join(dir, *parts), parts + 1, ending);
    for (char **name = path_list(*dir ? dir : "."); *name; name++)
        if ((**name != '.' || **parts == '.') && wildcard_matches(*parts, *name) &&
            matches_below(path_join(dir, *name), parts + 1, ending))
            return true;
    return false;
}

bool path_matches_any(const char *pattern)
{
    return matches_below(pattern[0] == '/' ? "/" : "", pool_split(pattern, "/"),
                         mb_ends_with(pattern, "/") ? "/" : "");
}

struct ancestor {
    struct stat status;
    const struct ancestor *parent;
};

static bool is_new(const struct ancestor *dir)
{
    for (const struct ancestor *above = dir->parent; above; above = above->parent)
        if (path_same_file(&above->status, &dir->status))
            return false;
    return true;
}

static void walk_below(const struct path_walk *walk, const char *dir, const struct ancestor *parent)
{
    for (char **name = list(dir, true); *name; name++) {
        size_t mark = pool_mark();
        const char *path = path_join(dir, *name);
        struct ancestor entry = {.parent = parent};
        bool enters = (walk->follow ? stat : lstat)(path, &entry.status) == 0 &&
                      S_ISDIR(entry.status.st_mode) && is_new(&entry);
        walk->visit(walk, path, enters);
        if (enters)
            walk_below(walk, path, &entry);
        pool_release(mark);
    }
}

void path_walk(const struct path_walk *walk, const char *dir)
{
    struct ancestor top = {.status = path_status(path_join(dir, ""))};

    walk_below(walk, dir, &top);
}
