#include "fuzz/sandbox.h"

#include "base/file.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNTED_DESCRIPTORS 64

static int inside, real_root, real_cwd, saved_input;

static int open_dir(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool write_setting(const char *path, const char *text)
{
    mb_auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);

    return text && fd >= 0 && mb_write_all(fd, text, strlen(text)) == 0;
}

/* Root needs this too, to lose the power to make devices. */
static bool enter_namespaces(void)
{
    mb_auto_free char *user = mb_format("0 %u 1", (unsigned)geteuid());
    mb_auto_free char *group = mb_format("0 %u 1", (unsigned)getegid());

    return unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET) == 0 &&
           write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", user) && write_setting("/proc/self/gid_map", group);
}

/* It is mounted nowhere, and lasts as long as the descriptor. */
static int open_tmpfs(void)
{
    char point[] = "sandbox-XXXXXX";
    int fd = -1;

    if (!mkdtemp(point))
        return -1;
    if (mount("sandbox", point, "tmpfs", MS_NOEXEC | MS_NODEV, "size=16m") == 0) {
        fd = open_dir(point);
        umount2(point, MNT_DETACH);
    }
    rmdir(point);
    return fd;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    mb_auto_free char *name = mb_format("%s.input", mb_basename(**argv));

    (void)argc;
    if (!name || !enter_namespaces() || (inside = open_tmpfs()) < 0 ||
        (real_root = open_dir("/")) < 0 || (real_cwd = open_dir(".")) < 0 ||
        (saved_input = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0) {
        perror("cannot make a sandbox");
        exit(SANDBOX_UNAVAILABLE);
    }
    return 0;
}

static void change_root(int root, int cwd)
{
    REQUIRE(fchdir(root) == 0 && chroot(".") == 0 && fchdir(cwd) == 0);
}

static void remove_all(void)
{
    mb_auto_strv struct mb_strv names = {0};
    struct mb_error err;

    REQUIRE(chdir("/") == 0 && mb_list_dir(".", &names, &err) == 0);
    for (size_t i = 0; i < names.count; i++)
        REQUIRE(mb_remove_tree(names.items[i], &err) == 0);
}

static int count_descriptors(void)
{
    int count = 0;

    for (int fd = 0; fd < COUNTED_DESCRIPTORS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void sandbox_run(void (*body)(const char *data, size_t size), const uint8_t *data, size_t size)
{
    static bool warm; /* libuv keeps a pipe from its first use on */
    int before = count_descriptors();

    REQUIRE(pwrite(saved_input, data, size, 0) == (ssize_t)size &&
            ftruncate(saved_input, (off_t)size) == 0);
    change_root(inside, inside);
    body((const char *)data, size);
    REQUIRE(!warm || count_descriptors() == before);
    warm = true;
    remove_all();
    change_root(real_root, real_cwd);
}

void sandbox_write(const char *path, const void *data, size_t len)
{
    mb_auto_free char *dir = mb_dirname(path);
    struct mb_error err;

    REQUIRE(dir && mb_make_dirs(dir, S_IRWXU, &err) == 0 &&
            mb_write_file(path, data, len, 0644, &err) == 0);
}
