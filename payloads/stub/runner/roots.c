#include "runner/roots.h"

#include "base/file.h"
#include "base/text.h"
#include "runner/names.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define UPLOAD_SECONDS 600 /* after which a stub's file has been abandoned */
#define LOCKING_SECONDS 60 /* within which a runner has locked the directory that it made */

/* False on a file system without locks, where only the PID shows life. */
static bool is_lockable(const char *path)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

static bool is_stale(const struct roots *roots, const char *path, const struct stat *status)
{
    const char *name = mb_basename(path), *tag = mb_after(name, "modball-task-");
    pid_t pid = names_tagged_pid(tag);

    if (names_is_random(mb_after(name, "modball-stub-")))
        return S_ISREG(status->st_mode) && time(NULL) - status->st_mtime > UPLOAD_SECONDS;
    if (!pid || !S_ISDIR(status->st_mode) || !mb_after(tag, roots->host))
        return false;
    return (kill(pid, 0) < 0 && errno == ESRCH) ||
           (time(NULL) - status->st_mtime > LOCKING_SECONDS && is_lockable(path));
}

static bool is_kept(const struct roots *roots, const char *path, const struct stat *status)
{
    const char *name = mb_basename(path);

    (void)roots;
    if (names_is_random(mb_after(name, "modball-job-")))
        return S_ISREG(status->st_mode);
    return S_ISDIR(status->st_mode) &&
           (names_tagged_pid(mb_after(name, "modball-kept-")) || mb_streq(name, "modball-cache"));
}

typedef bool selector(const struct roots *roots, const char *path, const struct stat *status);

/* 1 if it was removed, 0 if it is not to be, or -1. */
static int remove_entry(const struct roots *roots, const char *path, selector *wanted)
{
    struct mb_error ignored;
    struct stat status;

    if (lstat(path, &status) < 0 || status.st_uid != geteuid() || !wanted(roots, path, &status))
        return 0;
    mb_auto_fd int lock = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return 0;
    return mb_remove_tree(path, &ignored) < 0 ? -1 : 1;
}

/* Returns the errno of the first failure, or 0. `removed` may be NULL. */
static int remove_entries(const struct roots *roots, const char *root, selector *wanted,
                          json_t *removed, struct mb_buf *stuck)
{
    mb_auto_strv struct mb_strv names = {0};
    struct mb_error ignored;
    int failure = 0;

    mb_list_dir(root, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        if (!mb_after(names.items[i], "modball-"))
            continue;
        mb_auto_free char *path = mb_path_join(root, names.items[i]);
        int outcome = path ? remove_entry(roots, path, wanted) : -1;
        if (outcome > 0 && removed)
            json_array_append_new(removed, mb_json_string(path));
        if (outcome < 0 && !stuck->len) {
            failure = errno;
            mb_buf_add_str(stuck, path ? path : root);
        }
    }
    return failure;
}

int roots_clean(const struct roots *roots, json_t *removed, struct mb_buf *stuck)
{
    int failure = 0;

    for (size_t i = 0; i < roots->paths.count; i++)
        failure |= remove_entries(roots, roots->paths.items[i], is_kept, removed, stuck);
    errno = failure;
    return failure ? -1 : 0;
}

int roots_clean_one(const struct roots *roots, const char *path, json_t *removed)
{
    int outcome = remove_entry(roots, path, is_kept);

    return outcome > 0 ? json_array_append_new(removed, mb_json_string(path)) : outcome;
}

json_t *roots_list_kept(const struct roots *roots)
{
    json_t *kept = json_array();
    struct mb_error ignored;
    struct stat status;

    for (size_t i = 0; i < roots->paths.count; i++) {
        mb_auto_strv struct mb_strv names = {0};
        mb_list_dir(roots->paths.items[i], &names, &ignored);
        for (size_t j = 0; j < names.count; j++) {
            mb_auto_free char *path = mb_path_join(roots->paths.items[i], names.items[j]);
            if (path && names_tagged_pid(mb_after(names.items[j], "modball-kept-")) &&
                lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid())
                json_array_append_new(kept, mb_json_string(path));
        }
    }
    return kept;
}

/* The probe has a task's name, so that it is swept if the runner is killed just then. */
static bool can_make_directory(const char *root, const char *tag)
{
    struct mb_error ignored;
    char token[MB_TOKEN_SIZE];

    if (mb_make_dirs(root, S_IRWXU, &ignored) < 0 || mb_random_token(token, &ignored) < 0)
        return false;
    mb_auto_free char *probe = mb_format("%s/modball-task-%s-%s", root, tag, token);
    return probe && mkdir(probe, S_IRWXU) == 0 && rmdir(probe) == 0;
}

/* Why `root` will not serve for running programs, or NULL if it will. `chosen` is the best so far.
 */
static const char *try_root(const struct roots *roots, const char *root, const char **chosen)
{
    mb_auto_buf struct mb_buf stuck = {0};

    if (*root == '~')
        return "no such user in /etc/passwd";
    /* Sweeping comes first, since leftovers may be what fills the disk. */
    remove_entries(roots, root, is_stale, NULL, &stuck);
    if (!can_make_directory(root, roots->tag))
        return strerror(errno);
    bool noexec = system_is_noexec(root);
    if (!*chosen || !noexec)
        *chosen = root;
    return noexec ? "mounted noexec" : NULL;
}

/* Tries `count` roots from the one at `first`, going round. */
static int try_roots(const struct roots *roots, size_t first, size_t count, json_t *answer)
{
    json_auto_t *refused = json_array();
    const char *chosen = NULL;
    int failed = 0;

    for (size_t i = first; i < first + count; i++) {
        const char *root = roots->paths.items[i % roots->paths.count];
        const char *reason = try_root(roots, root, &chosen);
        if (!reason) {
            failed |= mb_json_set(answer, "exec_root", mb_json_string(root));
            break;
        }
        failed |= json_array_append_new(refused, mb_json_format("%s: %s", root, reason));
    }
    if (chosen)
        failed |= mb_json_set(answer, "root", mb_json_string(chosen));
    return failed | mb_json_set(answer, "refused", json_incref(refused));
}

static void list_roots(struct roots *roots, const json_t *wanted)
{
    const json_t *root;
    size_t i;

    json_array_foreach(wanted, i, root) {
        mb_auto_buf struct mb_buf expanded = {0};
        if (!mb_json_is_string(root) || !names_expand_root(&expanded, json_string_value(root)))
            continue;
        const char *text = mb_buf_str(&expanded);
        mb_auto_free char *path = *text == '~' ? strdup(text) : system_absolute(text);
        if (path && !mb_strv_has(&roots->paths, path))
            mb_strv_add(&roots->paths, path);
    }
}

int roots_choose(struct roots *roots, const json_t *wanted, json_t *ready)
{
    struct utsname machine = {0};

    uname(&machine);
    snprintf(roots->host, sizeof roots->host, "%08x",
             (unsigned)crc32(0, (const Bytef *)machine.nodename, (uInt)strlen(machine.nodename)));
    snprintf(roots->tag, sizeof roots->tag, "%s-%d", roots->host, (int)getpid());
    list_roots(roots, wanted);
    if (roots->paths.failed || try_roots(roots, 0, roots->paths.count, ready) < 0)
        return -1;
    return mb_json_set(ready, "tag", mb_json_string(roots->tag));
}

int roots_choose_other(const struct roots *roots, const char *failed, json_t *done)
{
    json_auto_t *other = json_object();

    for (size_t i = 0; i < roots->paths.count; i++)
        if (mb_streq(roots->paths.items[i], failed) &&
            try_roots(roots, i + 1, roots->paths.count - 1, other) < 0)
            return -1;
    return json_object_get(other, "root") ? json_object_update(done, other) : 0;
}
