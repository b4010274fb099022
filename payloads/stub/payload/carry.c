#include "payload/carry.h"

#include "base/file.h"
#include "base/text.h"
#include "format/entries.h"
#include "payload/python.h"
#include "payload/unpack.h"
#include "runner/roots.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CACHED_PREFIX "carried-"
#define LINK_FD 7 /* where the loader looks for it */

struct carrier {
    const char *mark;
    struct mb_entry_reader link;
    json_t *hello, *ready;
    struct roots roots;
    char *dir;
    int lock; /* on `dir`, which keeps sweeps and other carriers from removing it */
    bool cached;
};

static volatile sig_atomic_t python_pid;

static void say(const struct carrier *carrier, const char *word, const char *rest)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_buf_printf(&line, "\n%s %s %.*s\n", carrier->mark, word, (int)strcspn(rest, "\n"), rest);
    mb_write_all(STDOUT_FILENO, line.data, line.len);
}

/* This process must outlive whatever ends the link, since it has files to remove. */
static void pass_signal_on(int number)
{
    int saved = errno;

    if (number != SIGPIPE && number != SIGXFSZ)
        (void)(python_pid > 0 ? kill(python_pid, number) : close(STDIN_FILENO));
    errno = saved;
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE, SIGXFSZ};

    for (size_t i = 0; i < MB_COUNT(numbers); i++)
        sigaction(numbers[i], &(struct sigaction){.sa_handler = pass_signal_on}, NULL);
}

static int open_locked(const char *path, int operation)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd >= 0 && flock(fd, operation) < 0 && errno == EWOULDBLOCK)
        mb_close(&fd);
    return fd;
}

static const char *root_of(const struct carrier *carrier)
{
    return mb_json_get_string(carrier->ready, "exec_root");
}

static const char *told(const struct carrier *carrier, const char *key)
{
    return mb_json_get_string(carrier->hello, key);
}

static int greet(struct carrier *carrier, struct mb_error *err)
{
    say(carrier, "carrier", "");
    if (mb_entry_read_frame(&carrier->link, err) < 0)
        return -1;
    carrier->hello = json_incref(carrier->link.body);
    carrier->link.timeout =
        (unsigned)json_integer_value(json_object_get(carrier->hello, "heartbeat"));
    if (!told(carrier, "python") || !told(carrier, "loader") || !told(carrier, "oldest"))
        return mb_fail(err, MB_ERR_INPUT, "the stub is of another release; rebuild it");
    if (!(carrier->ready = json_object()) ||
        roots_choose(&carrier->roots, json_object_get(carrier->hello, "roots"), carrier->ready) < 0)
        return mb_fail_memory(err);
    if (!root_of(carrier))
        return mb_fail(err, MB_ERR_SYSTEM, "no temp directory can hold and run it");
    return 0;
}

/* Where this Python belongs in the cache, for the caller to free. NULL if it is not to be cached,
 * or if someone else could have written there. */
static char *cache_path(const struct carrier *carrier)
{
    const char *digest = told(carrier, "digest");
    mb_auto_free char *cache = mb_path_join(root_of(carrier), "modball-cache");
    struct stat status;

    if (!digest || !cache || (mkdir(cache, S_IRWXU) < 0 && errno != EEXIST) ||
        lstat(cache, &status) < 0 || status.st_mode != (S_IFDIR | S_IRWXU) ||
        status.st_uid != geteuid())
        return NULL;
    return mb_format("%s/" CACHED_PREFIX "%s", cache, digest);
}

/* A name that the next sweep removes, should this process be killed. The caller frees it. */
static char *temporary_path(const struct carrier *carrier, struct mb_error *err)
{
    char token[MB_TOKEN_SIZE];

    if (mb_random_token(token, err) < 0)
        return NULL;
    mb_fail_memory(err);
    return mb_format("%s/modball-task-%s-%s", root_of(carrier), carrier->roots.tag, token);
}

static int receive(struct carrier *carrier, struct mb_error *err)
{
    mb_auto_free char *dir = temporary_path(carrier, err);

    if (!dir)
        return -1;
    if (mkdir(dir, S_IRWXU) < 0)
        return mb_fail_errno(err, "cannot make %s", dir);
    carrier->dir = mb_take(&dir);
    carrier->lock = open_locked(carrier->dir, LOCK_SH);
    say(carrier, "send-python", "");
    return unpack_entries(&carrier->link, carrier->dir, err);
}

/* The cache holds one Python, and any other for as long as it is in use. Each is there whole or not
 * at all, so it leaves by a rename too. */
static void evict_others(const struct carrier *carrier)
{
    mb_auto_free char *cache = mb_dirname(carrier->dir);
    mb_auto_strv struct mb_strv names = {0};
    struct mb_error ignored;

    if (cache)
        mb_list_dir(cache, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        if (!mb_after(names.items[i], CACHED_PREFIX))
            continue;
        mb_auto_free char *path = mb_path_join(cache, names.items[i]);
        mb_auto_free char *doomed = temporary_path(carrier, &ignored);
        mb_auto_fd int lock = path && doomed && !mb_streq(path, carrier->dir)
                                  ? open_locked(path, LOCK_EX | LOCK_NB)
                                  : -1;
        if (lock >= 0 && rename(path, doomed) == 0)
            mb_remove_tree(doomed, &ignored);
    }
}

static int obtain(struct carrier *carrier, struct mb_error *err)
{
    mb_auto_free char *cached = cache_path(carrier);

    if (!cached || (carrier->lock = open_locked(cached, LOCK_SH | LOCK_NB)) < 0) {
        if (receive(carrier, err) < 0)
            return -1;
        if (!cached || rename(carrier->dir, cached) < 0)
            return 0;
    }
    free(carrier->dir);
    carrier->dir = mb_take(&cached);
    carrier->cached = true;
    evict_others(carrier);
    return 0;
}

/* As python.sh starts one: the loader on stdin, and the link on another descriptor. */
static int exec_python(const struct carrier *carrier, struct mb_error *err)
{
    mb_auto_free char *python = mb_path_join(carrier->dir, told(carrier, "python"));
    mb_auto_buf struct mb_buf loader = {0};

    mb_buf_add_str(&loader, told(carrier, "loader"));
    if (!python || loader.failed)
        return mb_fail_memory(err);
    if (dup2(STDIN_FILENO, LINK_FD) < 0)
        return mb_fail_errno(err, "cannot pass the link on");
    if (python_replay_stdin(&loader, err) < 0)
        return -1;
    execl(python, python, "-", carrier->mark, told(carrier, "oldest"), (char *)NULL);
    return mb_fail(err, MB_ERR_SYSTEM, "%s",
                   errno == ENOENT && mb_is_file(python)
                       ? "the host lacks its loader, so it is built for another C library"
                       : strerror(errno));
}

/* Returns its exit status, as a shell would give it. */
static int run_python(const struct carrier *carrier, struct mb_error *err)
{
    pid_t pid = fork();
    int status;

    if (pid < 0)
        return mb_fail_errno(err, "cannot start a process");
    if (pid == 0) {
        exec_python(carrier, err);
        say(carrier, "unfit", err->message);
        _exit(EXIT_FAILURE);
    }
    python_pid = pid;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return mb_fail_errno(err, "cannot wait for Python");
    python_pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Whether an async job of this user's is running. With `wait`, returns once none is. */
static bool has_running_jobs(const struct carrier *carrier, bool wait)
{
    for (size_t i = 0; i < carrier->roots.paths.count; i++) {
        mb_auto_strv struct mb_strv names = {0};
        struct mb_error ignored;
        struct stat status;

        mb_list_dir(carrier->roots.paths.items[i], &names, &ignored);
        for (size_t j = 0; j < names.count; j++) {
            mb_auto_free char *path = mb_path_join(carrier->roots.paths.items[i], names.items[j]);
            if (!mb_after(names.items[j], "modball-job-") || !path || lstat(path, &status) < 0 ||
                !S_ISREG(status.st_mode) || status.st_uid != geteuid())
                continue;
            mb_auto_fd int lock = open_locked(path, LOCK_SH | (wait ? 0 : LOCK_NB));
            if (lock < 0 && errno == EWOULDBLOCK)
                return true;
        }
    }
    return false;
}

/* A job may still import from its Python, so then a process that has let go of the link waits. */
static void remove_python(const struct carrier *carrier)
{
    struct mb_error ignored;
    pid_t pid = has_running_jobs(carrier, false) ? fork() : -1;

    if (pid > 0)
        return;
    if (pid == 0) {
        mb_auto_fd int null = system_open_null();
        setsid();
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
            dup2(null, fd);
        has_running_jobs(carrier, true);
    }
    mb_remove_tree(carrier->dir, &ignored);
    if (pid == 0)
        _exit(EXIT_SUCCESS);
}

int carry_serve(const char *mark)
{
    struct carrier carrier = {.mark = mark, .link = {STDIN_FILENO, .timeout = 600}, .lock = -1};
    struct mb_error err;
    char number[16];

    catch_signals();
    bool ready = greet(&carrier, &err) == 0 && obtain(&carrier, &err) == 0;
    int status = ready ? run_python(&carrier, &err) : -1;
    if (carrier.dir && !carrier.cached)
        remove_python(&carrier);
    if (status != 0 && status != 128 + SIGKILL) {
        snprintf(number, sizeof number, "%d", status);
        say(&carrier, status < 0 ? "unfit" : "gave-up", status < 0 ? err.message : number);
        say(&carrier, "no-python", "");
    }
    mb_entry_reader_free(&carrier.link);
    json_decref(carrier.hello);
    json_decref(carrier.ready);
    mb_strv_free(&carrier.roots.paths);
    mb_close(&carrier.lock);
    free(carrier.dir);
    return status < 0 ? EXIT_FAILURE : status;
}
