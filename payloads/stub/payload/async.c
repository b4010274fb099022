#include "payload/async.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "payload/interpreter.h"
#include "payload/payload.h"
#include "system.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORD_WRAPPER,
    WORD_ID,
    WORD_SECONDS,
    WORD_MODULE,
    WORD_ARGS, /* "_" if they are within the module */
    WORD_PRESERVE,
};

struct job {
    char *const *words;
    unsigned seconds;
    char *id, *path;
    int output[2]; /* files with no name, so that a daemon which keeps them delays nothing */
};

static void free_job(struct job *job)
{
    free(job->id);
    free(job->path);
    mb_close(&job->output[0]);
    mb_close(&job->output[1]);
}

bool async_is_wrapper(char *const *words)
{
    for (int i = 0; i < WORD_PRESERVE; i++)
        if (!words[i])
            return false;
    return mb_streq(mb_basename(words[WORD_WRAPPER]), "async_wrapper.py");
}

/* Takes over `result`. The file is replaced in one step, since async_status may be reading it. */
static int record(const struct job *job, json_t *result, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_write(&text, result, MB_JSON_SPACED);
    json_decref(result);
    if (!result || text.failed)
        return mb_fail_memory(err);
    return mb_write_file(job->path, text.data, text.len, S_IRUSR | S_IWUSR, err);
}

static json_t *running(const struct job *job)
{
    return json_pack("{s:b, s:b, s:o}", "started", true, "finished", false, "ansible_job_id",
                     mb_json_string(job->id));
}

static json_t *failure(const char *message)
{
    return json_pack("{s:b, s:o}", "failed", true, "msg", mb_json_string(message));
}

static int prepare(struct job *job, struct mb_error *err)
{
    const char *chosen = getenv("ANSIBLE_ASYNC_DIR");
    mb_auto_free char *dir = mb_expand_home(chosen ? chosen : "~/.ansible_async");
    uint64_t seconds;

    if (!mb_parse_unsigned(job->words[WORD_SECONDS], INT_MAX, &seconds))
        return mb_fail(err, MB_ERR_INPUT, "'%s' is no time limit", job->words[WORD_SECONDS]);
    job->seconds = (unsigned)seconds;
    if (!dir || !(job->id = mb_format("%s.%d", job->words[WORD_ID], (int)getpid())) ||
        !(job->path = mb_path_join(dir, job->id)))
        return mb_fail_memory(err);
    if (mb_make_dirs(dir, S_IRWXU, err) < 0)
        return -1;
    for (size_t i = 0; i < MB_COUNT(job->output); i++) {
        job->output[i] = open(job->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (job->output[i] < 0 || unlink(job->path) < 0)
            return mb_fail_errno(err, "cannot make %s", job->path);
    }
    return record(job, running(job), err);
}

static int become_module(const struct job *job, struct mb_error *err)
{
    char *const module = job->words[WORD_MODULE], *const args = job->words[WORD_ARGS];

    if (setpgid(0, 0) < 0 || dup2(job->output[0], STDOUT_FILENO) < 0 ||
        dup2(job->output[1], STDERR_FILENO) < 0)
        return mb_fail_errno(err, "cannot start %s", module);
    if (mb_streq(args, "_"))
        return interpreter_run((char *[]){module, NULL}, err);
    execv(module, (char *[]){module, args, NULL});
    return mb_fail_errno(err, "cannot run %s", module);
}

static void read_output(int fd, struct mb_buf *out)
{
    struct mb_error ignored;

    if (lseek(fd, 0, SEEK_SET) == 0)
        mb_read_fd(fd, "the module's output", MB_MAX_PAYLOAD, out, &ignored);
}

/* The module's object, whatever lines surround it. */
static json_t *result_of(const struct job *job)
{
    mb_auto_buf struct mb_buf out = {0}, errors = {0};
    struct mb_error why = {.message = "there is none"};

    read_output(job->output[0], &out);
    read_output(job->output[1], &errors);
    const char *text = mb_buf_str(&out), *end = strrchr(text, '}');
    const char *start = *text == '{' ? text : strstr(text, "\n{");
    json_t *result =
        start && end && end > start ? mb_json_parse(start, (size_t)(end - start) + 1, &why) : NULL;

    if (!result) {
        mb_fail_within(&why, "cannot read the module's result");
        result = failure(why.message);
        mb_json_set(result, "data", mb_json_from_buf(&out));
    }
    if (errors.len)
        mb_json_set(result, "stderr", mb_json_from_buf(&errors));
    return result;
}

static void interrupt(int number)
{
    (void)number;
}

static json_t *await(const struct job *job, pid_t module)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    alarm(job->seconds);
    pid_t ended = waitpid(module, NULL, 0);
    alarm(0);
    if (ended == module)
        return result_of(job);
    kill(-module, SIGKILL);
    json_t *result = failure("Timeout exceeded");
    mb_json_set(result, "child_pid", json_integer(module));
    return result;
}

/* Ansible leaves its temporary directory to the job, and says so by the directory's name. */
static bool owns_directory(const struct job *job)
{
    mb_auto_free char *dir = mb_dirname(job->words[WORD_MODULE]);

    return dir && mb_after(mb_basename(dir), "ansible-tmp-") &&
           !mb_streq(job->words[WORD_PRESERVE], "-preserve_tmp");
}

static int supervise(const struct job *job, struct mb_error *err)
{
    mb_auto_fd int null = system_open_null();

    setsid();
    signal(SIGHUP, SIG_DFL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    pid_t module = fork();
    if (module == 0)
        return become_module(job, err);
    json_t *result = module < 0 ? failure("cannot start a process") : await(job, module);
    mb_auto_free char *dir = owns_directory(job) ? mb_dirname(job->words[WORD_MODULE]) : NULL;
    if (dir)
        mb_remove_tree(dir, err);
    return record(job, result, err);
}

int async_start(char *const *words, struct mb_error *err)
{
    __attribute__((cleanup(free_job))) struct job job = {.words = words, .output = {-1, -1}};
    mb_auto_buf struct mb_buf line = {0};

    if (prepare(&job, err) < 0)
        return -1;
    /* Ansible may be on a terminal, whose closing must not reach the job before it has detached. */
    signal(SIGHUP, SIG_IGN);
    pid_t pid = fork();
    if (pid <= 0)
        return pid < 0 ? mb_fail_errno(err, "cannot start the job") : supervise(&job, err);

    json_auto_t *answer = running(&job);
    if (mb_json_set(answer, "results_file", mb_json_string(job.path)) < 0 ||
        mb_json_set(answer, "_ansible_suppress_tmpdir_delete", json_boolean(owns_directory(&job))) <
            0)
        return mb_fail_memory(err);
    mb_json_write(&line, answer, MB_JSON_SPACED);
    mb_buf_add_char(&line, '\n');
    return mb_write_all(STDOUT_FILENO, line.data, line.len) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
