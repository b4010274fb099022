#include "format/explode.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/json.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARGS_MEMBER "args"

struct explosion {
    const char *dir;
    const struct mb_buf *environment; /* or NULL */
    bool force;
    bool writing; /* false on the first pass, which only looks for reasons to refuse */
};

static bool stays_inside(const char *name)
{
    for (size_t len; *name; name += len + (name[len] == '/')) {
        len = strcspn(name, "/");
        if (len <= 2 && strspn(name, ".") >= len) /* "", "." or ".." */
            return false;
    }
    return true;
}

static bool is_too_long(const char *name)
{
    size_t depth = 0;

    for (const char *at = name; (at = strchr(at, '/')); at++)
        depth++;
    return depth > MB_MAX_MEMBER_DEPTH || strlen(name) > MB_MAX_MEMBER_NAME;
}

/* Refuses names that are unsafe, or that cannot all exist at once. */
static int check_names(const struct mb_zip *zip, struct mb_error *err)
{
    json_auto_t *files = json_object();

    for (size_t i = 0; i < zip->count; i++) {
        const struct mb_zip_member *member = &zip->members[i];
        unsigned type = member->mode & S_IFMT;
        if (is_too_long(member->name))
            return mb_fail(err, MB_ERR_LIMIT,
                           "refusing the member %.80s...: its name is past the limit of %d bytes "
                           "or %d folders",
                           member->name, MB_MAX_MEMBER_NAME, MB_MAX_MEMBER_DEPTH);
        if (!stays_inside(member->name))
            return mb_fail(err, MB_ERR_INPUT,
                           "refusing the member %s: its name is absolute or has . or .. in it",
                           member->name);
        if (type && type != S_IFREG && type != S_IFDIR)
            return mb_fail(err, MB_ERR_INPUT, "refusing the member %s: it is a link or a device",
                           member->name);
        if (json_object_get(files, member->name))
            return mb_fail(err, MB_ERR_INPUT, "refusing the member %s: there are two of that name",
                           member->name);
        if (mb_json_set(files, member->name, json_true()) < 0)
            return mb_fail_memory(err);
    }
    for (size_t i = 0; i < zip->count; i++) {
        mb_auto_free char *parent = strdup(zip->members[i].name);
        if (!parent)
            return mb_fail_memory(err);
        for (char *slash; (slash = strrchr(parent, '/'));) {
            *slash = '\0';
            if (json_object_get(files, parent))
                return mb_fail(err, MB_ERR_INPUT, "refusing the member %s: %s is a file",
                               zip->members[i].name, parent);
        }
    }
    return 0;
}

static int refuse_link(const char *path, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_INPUT, "%s is a symbolic link; remove it, or explode elsewhere",
                   path);
}

/* Moves *fd down into the folder `name`, whose full name is `path`. A missing folder is made when
 * writing, and otherwise leaves *fd at -1. */
static int descend(const struct explosion *explosion, int *fd, const char *name, const char *path,
                   struct mb_error *err)
{
    mb_auto_fd int parent = *fd;
    struct stat status;

    *fd = -1;
    if (explosion->writing && mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return mb_fail_errno(err, "cannot create the directory %s", path);
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode))
        return refuse_link(path, err);
    *fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*fd < 0 && (explosion->writing || errno != ENOENT))
        return mb_fail_errno(err, "cannot open the directory %s", path);
    return 0;
}

/* Opens the folder that holds `path`, which starts with the explosion's own. See descend(). */
static int open_parent(const struct explosion *explosion, char *path, int *fd, struct mb_error *err)
{
    *fd = AT_FDCWD;
    for (char *name = path, *slash = path + strlen(explosion->dir); slash && *fd != -1;
         name = slash + 1, slash = strchr(name, '/')) {
        *slash = '\0';
        int status = descend(explosion, fd, name, path, err);
        *slash = '/';
        if (status < 0)
            return -1;
    }
    return 0;
}

static int check_existing(const struct explosion *explosion, int parent, const char *path,
                          const struct mb_buf *contents, struct mb_error *err)
{
    mb_auto_buf struct mb_buf present = {0};
    struct stat status;

    if (fstatat(parent, mb_basename(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : mb_fail_errno(err, "cannot examine %s", path);
    if (S_ISLNK(status.st_mode))
        return refuse_link(path, err);
    if (!S_ISREG(status.st_mode))
        return mb_fail(err, MB_ERR_INPUT, "%s is not a file; remove it, or explode elsewhere",
                       path);
    if (explosion->force)
        return 0;
    if ((uint64_t)status.st_size == contents->len) {
        if (mb_read_file(path, contents->len, &present, err) < 0)
            return -1;
        if (present.len == contents->len &&
            memcmp(mb_buf_str(&present), mb_buf_str(contents), present.len) == 0)
            return 0;
    }
    return mb_fail(err, MB_ERR_INPUT,
                   "%s differs from the payload's copy; give --force to overwrite your edits",
                   path);
}

static int write_new(int parent, const char *path, const struct mb_buf *contents, mode_t mode,
                     struct mb_error *err)
{
    const char *name = mb_basename(path);

    /* A new file, so that nothing is written through a hard link either. */
    if (unlinkat(parent, name, 0) < 0 && errno != ENOENT)
        return mb_fail_errno(err, "cannot replace %s", path);
    int fd = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return mb_fail_errno(err, "cannot create %s", path);
    if (mb_write_all(fd, contents->data, contents->len) < 0)
        mb_close(&fd);
    else if (close(fd) == 0)
        return 0;
    mb_fail_errno(err, "cannot write %s", path);
    unlinkat(parent, name, 0); /* half a file would later pass for an edit */
    return -1;
}

static int put(const struct explosion *explosion, const char *name, const struct mb_buf *contents,
               mode_t mode, struct mb_error *err)
{
    mb_auto_free char *path = mb_format("%s/%s", explosion->dir, name);
    mb_auto_fd int parent = -1;

    if (!path)
        return mb_fail_memory(err);
    if (open_parent(explosion, path, &parent, err) < 0)
        return -1;
    if (parent < 0 || mb_ends_with(name, "/"))
        return 0;
    return explosion->writing ? write_new(parent, path, contents, mode, err)
                              : check_existing(explosion, parent, path, contents, err);
}

/* Args that do not parse are written as they are: that may be the fault under study. */
static int put_args(const struct explosion *explosion, const struct mb_buf *args,
                    struct mb_error *err)
{
    mb_auto_buf struct mb_buf indented = {0};

    if (args->len > MB_MAX_ARGS)
        return mb_fail(err, MB_ERR_LIMIT, "args is larger than the limit of %s",
                       mb_size_text(MB_MAX_ARGS));
    json_auto_t *value = mb_json_parse(mb_buf_str(args), args->len, err);
    if (value) {
        mb_json_write(&indented, value, MB_JSON_INDENT);
        mb_buf_add_char(&indented, '\n');
    }
    if (mb_buf_check(&indented, err) < 0)
        return -1;
    return put(explosion, ARGS_MEMBER, value ? &indented : args, 0600, err);
}

static int put_all(const struct explosion *explosion, const struct mb_zip *zip,
                   struct mb_error *err)
{
    for (size_t i = 0; i < zip->count; i++) {
        const struct mb_zip_member *member = &zip->members[i];
        mb_auto_buf struct mb_buf contents = {0};
        if (mb_zip_read(member, &contents, err) < 0)
            return -1;
        int status = mb_streq(member->name, ARGS_MEMBER) ? put_args(explosion, &contents, err)
                                                         : put(explosion, member->name, &contents,
                                                               0600 | (member->mode & 0100), err);
        if (status < 0)
            return -1;
    }
    if (!explosion->environment || !explosion->environment->len ||
        mb_zip_find(zip, MB_EXPLODED_ENVIRONMENT))
        return 0;
    return put(explosion, MB_EXPLODED_ENVIRONMENT, explosion->environment, 0600, err);
}

int mb_read_environment_beside(const char *path, struct mb_buf *out, struct mb_error *err)
{
    mb_auto_free char *beside = mb_format("%s" MB_ENVIRONMENT_SUFFIX, path);

    if (!beside)
        return mb_fail_memory(err);
    return mb_is_file(beside) ? mb_read_file(beside, MB_MAX_ARGS, out, err) : 0;
}

int mb_explode(const struct mb_zip *zip, const struct mb_buf *environment, const char *dir,
               bool force, struct mb_error *err)
{
    size_t len = strlen(dir);

    while (len > 1 && dir[len - 1] == '/') /* a final slash would follow a link */
        len--;
    mb_auto_free char *top = strndup(dir, len);
    mb_auto_free char *above = top ? mb_dirname(top) : NULL;
    struct explosion explosion = {.dir = top, .environment = environment, .force = force};
    if (!above)
        return mb_fail_memory(err);
    if (check_names(zip, err) < 0 || put_all(&explosion, zip, err) < 0 ||
        mb_make_dirs(above, 0700, err) < 0)
        return -1;
    explosion.writing = true;
    return put_all(&explosion, zip, err);
}
