#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void mb_close(int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

/* After a failed read or write: whether to try again, once `fd` is ready. */
static bool should_retry(int fd, short event)
{
    struct pollfd wanted = {.fd = fd, .events = event};

    return errno == EINTR || (errno == EAGAIN && (poll(&wanted, 1, -1) >= 0 || errno == EINTR));
}

int mb_read_fd(int fd, const char *name, size_t limit, struct mb_buf *out, struct mb_error *err)
{
    struct stat status;
    size_t total = 0, expected = 0, step = 16 * MB_KIB;

    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        expected = (uint64_t)status.st_size > limit ? limit + 1 : (size_t)status.st_size;
    while (total <= limit && expected <= limit) {
        /* One byte beyond the expected size shows the end without growing the buffer. */
        size_t wanted = expected && total <= expected ? expected - total + 1 : step;
        char *room = mb_buf_reserve(out, wanted);
        if (!room)
            return mb_fail_memory(err);
        ssize_t got = read(fd, room, wanted);
        if (got == 0)
            return 0;
        if (got < 0 && !should_retry(fd, POLLIN))
            return mb_fail_errno(err, "cannot read %s", name);
        if (got > 0) {
            mb_buf_commit(out, (size_t)got);
            total += (size_t)got;
        }
    }
    return mb_fail(err, MB_ERR_LIMIT, "%s is larger than the limit of %s", name,
                   mb_size_text(limit));
}

int mb_read_file(const char *path, size_t limit, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return mb_fail_errno(err, "cannot open %s", path);
    return mb_read_fd(fd, path, limit, out, err);
}

int mb_fill_standard_descriptors(void)
{
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) {
        if (fcntl(standard, F_GETFD) >= 0)
            continue;
        int fd = open("/dev/null", O_RDWR);
        if (fd < 0)
            return -1;
        if (fd > STDERR_FILENO) /* another thread took it first */
            close(fd);
    }
    return 0;
}

int mb_write_all(int fd, const void *data, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t wrote = write(fd, (const char *)data + done, len - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (!should_retry(fd, POLLOUT))
            return -1;
    }
    return 0;
}

int mb_write_file(const char *path, const void *data, size_t len, mode_t mode, struct mb_error *err)
{
    char token[MB_TOKEN_SIZE];

    if (mb_random_token(token, err) < 0)
        return -1;
    mb_auto_free char *draft =
        mb_format("%.*s.modball-%s", (int)(mb_basename(path) - path), path, token);
    if (!draft)
        return mb_fail_memory(err);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return mb_fail_errno(err, "cannot create %s", path);
    if (mb_write_all(fd, data, len) < 0)
        mb_close(&fd);
    else if (close(fd) == 0 && rename(draft, path) == 0)
        return 0;
    mb_fail_errno(err, "cannot write %s", path);
    unlink(draft);
    return -1;
}

int mb_make_dirs(const char *path, mode_t mode, struct mb_error *err)
{
    mb_auto_free char *partial = mb_format("%s/", path);

    if (!partial)
        return mb_fail_memory(err);
    if (mb_is_dir(path))
        return 0;
    for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(partial, mode) < 0) {
            errno = errno == EEXIST ? ENOTDIR : errno;
            mb_fail_errno(err, "cannot create the directory %s", partial);
            if (!mb_is_dir(partial))
                return -1;
        }
        *slash = '/';
    }
    return 0;
}

static bool is_dot(const char *name)
{
    return mb_streq(name, ".") || mb_streq(name, "..");
}

static int remove_at(int parent, const char *name);

/* Closes `fd`. Carries on past a failure, and leaves the first one in errno. */
static int remove_contents(int fd)
{
    DIR *dir = fdopendir(fd);
    int failure = 0;

    if (!dir) {
        mb_close(&fd);
        return -1;
    }
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (!is_dot(entry->d_name) && remove_at(fd, entry->d_name) < 0 && !failure)
            failure = errno;
    closedir(dir);
    errno = failure;
    return failure ? -1 : 0;
}

static int remove_at(int parent, const char *name)
{
    struct stat status;

    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (!S_ISDIR(status.st_mode))
        return unlinkat(parent, name, 0) < 0 && errno != ENOENT ? -1 : 0;
    /* Only rmdir() knows every mount point, bind mounts too. What is mounted there is not ours. */
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return 0;
    if (errno == EBUSY)
        return -1;
    /* A directory that its owner locked must be opened up first. Root seldom has a need to. */
    if ((status.st_mode & S_IRWXU) != S_IRWXU && faccessat(parent, name, R_OK | W_OK | X_OK, 0) < 0)
        (void)fchmodat(parent, name, S_IRWXU, 0);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || remove_contents(fd) < 0 || unlinkat(parent, name, AT_REMOVEDIR) < 0)
        return errno == ENOENT ? 0 : -1;
    return 0;
}

int mb_remove_tree(const char *path, struct mb_error *err)
{
    return remove_at(AT_FDCWD, path) < 0 ? mb_fail_errno(err, "cannot remove %s", path) : 0;
}

int mb_list_dir(const char *path, struct mb_strv *names, struct mb_error *err)
{
    DIR *dir = opendir(path);

    if (!dir)
        return mb_fail_errno(err, "cannot list %s", path);
    for (const struct dirent *entry; errno = 0, (entry = readdir(dir));)
        if (!is_dot(entry->d_name))
            mb_strv_add(names, entry->d_name);
    int status = errno ? mb_fail_errno(err, "cannot list %s", path) : mb_strv_check(names, err);
    closedir(dir);
    mb_strv_sort(names);
    return status;
}

bool mb_is_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool mb_is_dir(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *mb_file_version(const struct stat *status)
{
    return mb_format("%ju %ju %jd %jd.%ld", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino,
                     (intmax_t)status->st_size, (intmax_t)status->st_ctim.tv_sec,
                     (long)status->st_ctim.tv_nsec);
}

const char *mb_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

char *mb_dirname(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? strndup(path, slash == path ? 1 : (size_t)(slash - path)) : strdup(".");
}

char *mb_path_join(const char *dir, const char *name)
{
    if (name[0] == '/' || !dir[0])
        return strdup(name);
    return mb_format("%s%s%s", dir, dir[strlen(dir) - 1] == '/' ? "" : "/", name);
}

char *mb_expand_home(const char *path)
{
    const char *home = getenv("HOME");

    if (home && *home && path[0] == '~' && (path[1] == '/' || !path[1]))
        return mb_format("%s%s", home, path + 1);
    return strdup(path);
}

static void add_components(struct mb_buf *out, const char *path)
{
    for (size_t len; *(path += strspn(path, "/")); path += len) {
        len = strcspn(path, "/");
        if (len > 2 || strspn(path, ".") < len)
            mb_buf_printf(out, "/%.*s", (int)len, path);
        else if (len == 2 && out->len)
            mb_buf_truncate(out, (size_t)(mb_basename(out->data) - out->data) - 1);
    }
}

char *mb_absolute_path(const char *path, struct mb_error *err)
{
    mb_auto_buf struct mb_buf out = {0};
    mb_auto_free char *start = path[0] == '/' ? strdup("") : getcwd(NULL, 0);

    if (!start) {
        mb_fail_errno(err, "cannot tell where %s is", path);
        return NULL;
    }
    add_components(&out, start);
    add_components(&out, path);
    if (!out.len)
        mb_buf_add_char(&out, '/');
    return mb_buf_check(&out, err) < 0 ? NULL : mb_buf_take(&out);
}

static bool is_program(const char *path)
{
    return path && mb_is_file(path) && access(path, X_OK) == 0;
}

char *mb_find_program(const char *name)
{
    mb_auto_strv struct mb_strv dirs = {0};
    const char *search = getenv("PATH");

    if (strchr(name, '/'))
        return is_program(name) ? strdup(name) : NULL;
    mb_strv_split(&dirs, search ? search : "/usr/local/bin:/usr/bin:/bin", ":");
    for (size_t i = 0; i < dirs.count; i++) {
        char *path = mb_path_join(dirs.items[i], name);
        if (is_program(path))
            return path;
        free(path);
    }
    return NULL;
}

int mb_random_bytes(void *bytes, size_t len, struct mb_error *err)
{
    if (getrandom(bytes, len, GRND_NONBLOCK) == (ssize_t)len)
        return 0;

    /* Old kernels lack getrandom, and a chroot may lack the device. */
    mb_auto_fd int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, bytes, len) != (ssize_t)len)
        return mb_fail_errno(err, "cannot get random bytes");
    return 0;
}

int mb_random_token(char token[MB_TOKEN_SIZE], struct mb_error *err)
{
    uint64_t bits = 0;

    if (mb_random_bytes(&bits, sizeof bits, err) < 0)
        return -1;
    snprintf(token, MB_TOKEN_SIZE, "%016" PRIx64, bits);
    return 0;
}
