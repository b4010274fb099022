#include "native/replace.h"

#include "base/text.h"
#include "native/attrs.h"
#include "native/child.h"
#include "native/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#define BLOCK_SIZE (64 * MB_KIB)

/* Files that are still being written. However the module ends, they do not stay. */
static const char *volatile unfinished, *volatile unfinished_backup;

static void discard_unfinished(void)
{
    if (unfinished)
        unlink(unfinished);
    if (unfinished_backup)
        unlink(unfinished_backup);
    unfinished = NULL;
}

static void on_termination(int signal_number)
{
    discard_unfinished();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static const char *name_draft(const char *dest)
{
    static bool guarded;

    if (!guarded) {
        guarded = atexit(discard_unfinished) == 0;
        signal(SIGHUP, on_termination);
        signal(SIGINT, on_termination);
        signal(SIGTERM, on_termination);
    }
    return unfinished = path_beside(dest);
}

static int create_private(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static void copy_contents(int in, const char *source, int out, const char *dest)
{
    char block[BLOCK_SIZE];
    struct stat status;
    ssize_t got = -1;

    while (in >= 0 && (got = read(in, block, sizeof block)) > 0)
        if (mb_write_all(out, block, (size_t)got) < 0)
            module_fail_errno("cannot write %s", dest);
    if (got < 0 || fstat(in, &status) < 0)
        module_fail_errno("cannot read %s", source);
    /* Only a file's owner may set its times, and the copy is good without them. */
    (void)futimens(out, (struct timespec[]){status.st_atim, status.st_mtim});
}

/* Closes `out`. */
static void write_contents(const struct replacement *with, int out, const char *dest)
{
    if (out >= 0 && with->source) {
        mb_auto_fd int in = open(with->source, O_RDONLY | O_CLOEXEC);
        copy_contents(in, with->source, out, dest);
    }
    if (out < 0 ||
        mb_write_all(out, json_string_value(with->content), json_string_length(with->content)) <
            0 ||
        close(out) < 0)
        module_fail_errno("cannot write %s", dest);
}

/* Linking to an upload saves copying it, but only a file created in a directory gets the group, ACL
 * and label that the directory hands down. */
static bool can_adopt(const char *source, const char *dir)
{
    struct stat from = path_status(source), to;

    return S_ISREG(from.st_mode) && from.st_nlink == 1 && from.st_uid == geteuid() &&
           from.st_gid == getegid() && stat(dir, &to) == 0 && !(to.st_mode & S_ISGID) &&
           listxattr(source, NULL, 0) <= 0 && listxattr(dir, NULL, 0) <= 0;
}

static void copy_extended_attributes(const char *from, const char *to)
{
    char names[BLOCK_SIZE], value[BLOCK_SIZE];
    ssize_t len = llistxattr(from, names, sizeof names);

    /* The directory may have handed down an ACL that the old file did not have. */
    (void)lremovexattr(to, "system.posix_acl_access");
    for (ssize_t at = 0; at < len; at += (ssize_t)strlen(names + at) + 1) {
        const char *name = names + at;
        /* These vouch for the old contents. */
        if (mb_one_of(name, (const char *[]){"security.capability", "security.ima", "security.evm",
                                             NULL}))
            continue;
        ssize_t size = lgetxattr(from, name, value, sizeof value);
        if (size >= 0)
            (void)lsetxattr(to, name, value, (size_t)size, 0);
    }
}

/* Gives `draft` what it inherits from the file at `dest`, and returns the mode to start from. */
static mode_t inherit(const char *draft, const char *dest, json_t *diff)
{
    struct stat old;

    if (lstat(dest, &old) < 0 || !S_ISREG(old.st_mode)) {
        attrs_apply_owner(draft, diff);
        return 0666 & ~attrs_umask();
    }
    /* Only root can keep a file someone else's; a member of its group can keep that much. */
    if (lchown(draft, old.st_uid, old.st_gid) < 0 && lchown(draft, (uid_t)-1, old.st_gid) < 0 &&
        errno != EPERM && errno != EINVAL && errno != EOPNOTSUPP)
        module_fail_errno("cannot keep the owner of %s", dest);
    attrs_apply_owner(draft, diff);
    copy_extended_attributes(dest, draft);
    struct stat now = path_status(draft);
    bool same_owner = now.st_uid == old.st_uid && now.st_gid == old.st_gid;
    return same_owner ? old.st_mode : old.st_mode & ~(mode_t)(S_ISUID | S_ISGID);
}

static void set_mode(const char *draft, mode_t mode, const char *dest, bool asked_for)
{
    /* A file system without modes, such as FAT, refuses; that matters only if one was asked for. */
    if (path_set_mode(draft, mode) < 0 && (asked_for || (errno != EPERM && errno != EOPNOTSUPP)))
        module_fail_errno("cannot set the mode of %s", dest);
}

/* Copies a regular file to a dated name beside it, and sets "backup_file" in the result.
 *
 * The owner, the mode and the contents all come from one open file. Otherwise a link put in its
 * place meanwhile would hand that owner a copy of any file. */
static void back_up(const char *path)
{
    time_t now = time(NULL);
    struct stat old, named;
    struct tm local;
    char stamp[32];

    if (!mb_is_file(path))
        return;
    mb_auto_fd int in = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (in < 0 || fstat(in, &old) < 0)
        module_fail_errno("cannot read %s", path);
    if (!S_ISREG(old.st_mode))
        return;
    strftime(stamp, sizeof stamp, "%Y-%m-%d@%H:%M:%S", localtime_r(&now, &local));
    const char *name = pool_format("%s.%ld.%s~", path, (long)getpid(), stamp);
    int out = create_private(name);
    if (out < 0)
        module_fail_errno("cannot write %s", name);
    unfinished_backup = name;
    copy_contents(in, path, out, name);
    bool same_owner = fchown(out, old.st_uid, old.st_gid) == 0;
    if (lstat(path, &named) == 0 && path_same_file(&named, &old))
        copy_extended_attributes(path, name);
    (void)fchmod(out, old.st_mode & (same_owner ? MODE_BITS : 0777)); /* else it stays private */
    if (close(out) < 0)
        module_fail_errno("cannot write %s", name);
    unfinished_backup = NULL;
    put_str(task.result, "backup_file", name);
}

/* For what cannot be renamed over, such as a file that is mounted into a container. */
static void overwrite(const char *dest, const struct replacement *with)
{
    if (!arg_bool("unsafe_writes") ||
        (errno != EBUSY && errno != EACCES && errno != EPERM && errno != EROFS && errno != EXDEV))
        module_fail_errno("cannot replace %s", dest);
    /* The mode comes first: the new contents may be the reason for it. */
    int out = open(dest, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (out < 0)
        module_fail_errno("cannot write %s", dest);
    attrs_apply_mode(dest, with->mode, NULL);
    if (ftruncate(out, 0) < 0)
        module_fail_errno("cannot write %s", dest);
    write_contents(with, out, dest);
}

/* Without this, a power cut can leave the name on an empty file, with the old contents gone. */
static void flush(const char *draft, const char *dest)
{
    mb_auto_fd int fd =
        path_exists(dest) ? open(draft, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;

    if (fd >= 0 && fsync(fd) < 0 && errno != EINVAL)
        module_fail_errno("cannot write %s", dest);
}

/* False, with errno, if the directory takes no new file. */
static bool write_draft(const char *draft, const char *dest, const struct replacement *with)
{
    if (!with->consume || !can_adopt(with->source, path_parent(dest)) ||
        path_set_mode(with->source, 0600) < 0 || link(with->source, draft) < 0) {
        int fd = create_private(draft);
        if (fd < 0)
            return false;
        write_contents(with, fd, dest);
    }
    flush(draft, dest);
    mode_t inherited = inherit(draft, dest, with->diff), mode = attrs_mode(with->mode, inherited);
    if (mode != (inherited & MODE_BITS))
        attrs_note(with->diff, "mode", attrs_mode_text(inherited), attrs_mode_text(mode));
    set_mode(draft, mode, dest, with->mode);
    return true;
}

void replace_check_validate(void)
{
    if (arg_filled("validate") && !strstr(arg_str("validate"), "%s"))
        module_fail("validate must contain %%s: %s", arg_str("validate"));
}

/* The file's name is put in after the command is split, so that it stays one word. */
static void validate(const char *command, const char *path)
{
    char **words = child_split(command);
    struct child child = {0};

    for (char **word = words; *word; word++) {
        struct mb_buf text = {0};
        for (const char *at = *word; *at; at++) {
            bool escape = at[0] == '%' && (at[1] == 's' || at[1] == '%');
            if (escape && *++at == 's')
                mb_buf_add_str(&text, path);
            else
                mb_buf_add_char(&text, *at);
        }
        *word = pool_string(&text);
    }
    child_run_words(&child, words, true);
    if (child.rc == 0)
        return;
    json_object_clear(task.result);
    put_int(task.result, "exit_status", child.rc);
    put(task.result, "stdout", mb_json_from_buf(&child.out));
    put(task.result, "stderr", mb_json_from_buf(&child.err));
    if (mb_streq(task.module->name, "copy"))
        module_fail("failed to validate");
    module_fail("failed to validate: rc:%d error:%s", child.rc, child.err.data);
}

void replace_file(const char *dest, const struct replacement *with)
{
    /* An upload is checked where it lies, since its name ends as the real file's does. */
    if (with->validate && with->consume) {
        attrs_apply_mode(with->source, with->mode, NULL);
        attrs_apply_owner(with->source, NULL);
        validate(with->validate, with->source);
    }
    const char *draft = name_draft(dest);
    bool drafted = write_draft(draft, dest, with);
    int reason = errno;
    if (!drafted && (!arg_bool("unsafe_writes") || (with->validate && !with->source)))
        module_fail_errno("Destination %s not writable", path_parent(dest));
    if (with->validate && !with->consume)
        validate(with->validate, drafted ? draft : with->source);
    if (with->backup)
        back_up(dest);
    errno = reason;
    if (!drafted)
        overwrite(dest, with);
    else if (rename(draft, dest) < 0)
        overwrite(dest, &(struct replacement){.source = draft, .mode = with->mode});
    discard_unfinished();
    if (with->consume)
        unlink(with->source);
}

/* An empty directory gives way too. */
static bool rename_over(const char *draft, const char *dest)
{
    struct stat old;

    if (lstat(dest, &old) == 0 && S_ISDIR(old.st_mode) && rmdir(dest) < 0)
        return false;
    return rename(draft, dest) == 0;
}

void replace_with_new(const char *dest, void (*make)(const char *draft, const void *arg),
                      const void *arg)
{
    const char *draft = name_draft(dest);

    make(draft, arg);
    if (!rename_over(draft, dest))
        module_fail_errno("cannot replace %s", dest);
    discard_unfinished();
}

void replace_with_link(const char *dest, const char *target, bool hard)
{
    const char *draft = name_draft(dest);

    if ((hard ? link : symlink)(target, draft) < 0 || !rename_over(draft, dest))
        module_fail_errno("Error while linking %s to %s", dest, target);
    discard_unfinished();
}
