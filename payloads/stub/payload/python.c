#include "payload/python.h"

#include "base/file.h"
#include "native.h"
#include "self.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

char *python_find(void)
{
    static const char *const names[] = {"python3", "/usr/libexec/platform-python", "python",
                                        "python2"};
    mb_auto_free char *self = self_find(program_invocation_name);

    for (size_t i = 0; i < MB_COUNT(names); i++) {
        char *path = mb_find_program(names[i]);
        if (path && !(self && is_same_file(path, self)))
            return path;
        free(path);
    }
    return NULL;
}

/* The writer is a grandchild, so that the module has no child that it did not start. */
int python_replay(const struct mb_buf *data, struct mb_error *err)
{
    int ends[2], status = 0;

    if (pipe(ends) < 0)
        return mb_fail_errno(err, "cannot make a pipe");
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        pid_t writer = fork();
        _exit(writer == 0 ? mb_write_all(ends[1], data->data, data->len) < 0 : writer < 0);
    }
    mb_close(&ends[1]);
    if (child > 0 && (waitpid(child, &status, 0) < 0 || status == 0))
        return ends[0];
    mb_close(&ends[0]);
    return mb_fail(err, MB_ERR_SYSTEM, "cannot start a process");
}

int python_replay_stdin(const struct mb_buf *data, struct mb_error *err)
{
    mb_auto_fd int fd = python_replay(data, err);

    if (fd < 0)
        return -1;
    return dup2(fd, STDIN_FILENO) < 0 ? mb_fail_errno(err, "cannot pass stdin on") : 0;
}

int python_exec(const char *python, char *const *arguments, struct mb_error *err)
{
    mb_auto_strv struct mb_strv argv = {0};

    mb_strv_add(&argv, python);
    while (*arguments)
        mb_strv_add(&argv, *arguments++);
    if (mb_strv_check(&argv, err) < 0)
        return -1;
    execv(python, argv.items);
    return mb_fail_errno(err, "cannot run %s", python);
}

int python_fail_missing(const char *what, struct mb_error *err)
{
    json_auto_t *modules = native_describe();
    mb_auto_buf struct mb_buf names = {0};
    const json_t *module;
    size_t i;

    json_array_foreach(modules, i, module)
        mb_buf_printf(&names, "%s%s", i ? ", " : "", mb_json_get_string(module, "name"));
    return mb_fail(err, MB_ERR_UNSUPPORTED,
                   "%s needs Python, and this host has none on its PATH; install one, or use a "
                   "shell or binary module, or one of the stub's own: %s",
                   what, mb_buf_str(&names));
}
