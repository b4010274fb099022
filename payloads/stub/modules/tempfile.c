#include "native/attrs.h"
#include "native/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define RANDOM_LETTERS 8
#define MAX_TRIES 100

static const struct native_option options[] = {
    {.name = "state", .type = OPTION_STR, .choices = "file directory", .fallback = "file"},
    {.name = "path", .type = OPTION_PATH},
    {.name = "prefix", .type = OPTION_STR, .fallback = "ansible."},
    {.name = "suffix", .type = OPTION_STR, .fallback = ""},
    {0},
};

static const char *system_temp_dir(void)
{
    const char *dirs[] = {getenv("TMPDIR"), getenv("TEMP"), getenv("TMP"),
                          "/tmp",           "/var/tmp",     "/usr/tmp"};

    for (size_t i = 0; i < MB_COUNT(dirs); i++)
        if (dirs[i] && mb_is_dir(dirs[i]) && access(dirs[i], W_OK | X_OK) == 0)
            return dirs[i];
    return ".";
}

static bool create(const char *path)
{
    if (mb_streq(arg_str("state"), "directory"))
        return mkdir(path, 0700) == 0;
    mb_auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0;
}

static void run(void)
{
    const char *dir = path_absolute(arg_str("path") ? arg_str("path") : system_temp_dir());
    char token[MB_TOKEN_SIZE];
    struct mb_error err;

    for (int tries = 1;; tries++) {
        if (mb_random_token(token, &err) < 0)
            module_fail("%s", err.message);
        const char *path = path_join(dir, pool_format("%s%.*s%s", arg_str("prefix"), RANDOM_LETTERS,
                                                      token, arg_str("suffix")));
        if (create(path)) {
            put_str(task.result, "path", path);
            break;
        }
        if (errno != EEXIST || tries == MAX_TRIES)
            module_fail_errno("cannot create %s", path);
    }
    module_changed(true);
    attrs_report();
}

const struct native_module tempfile_module = {
    .name = "tempfile",
    .summary = "Create a temporary file or directory",
    .source_crc = 0xe6590c3e,
    .options = options,
    .skips_check_mode = true,
    .run = run,
};
