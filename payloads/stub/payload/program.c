#include "payload/program.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "payload/payload.h"
#include "payload/python.h"
#include "payload/styles.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct program {
    const char *style;
    const json_t *args;
    char *scratch; /* a private directory for the module's file and its args */
    struct mb_strv argv;
    bool is_wrapped; /* in a debugger or the like, which takes Ctrl-C and goes on */
    sigset_t held, mask_before;
};

static bool is_binary(const struct program *program)
{
    return mb_streq(program->style, "binary");
}

/* Sets `edited` to the words of an exploded script's #! line, unless they are the manifest's. */
static int read_edited_shebang(const struct source *source, const json_t *manifest, json_t **edited,
                               struct mb_error *err)
{
    const char *member = mb_json_get_string(manifest, "file");
    mb_auto_buf struct mb_buf script = {0};
    mb_auto_strv struct mb_strv words = {0};

    if (source_read(source, member, &script, err) < 0)
        return -1;
    if (!mb_after(mb_buf_str(&script), "#!"))
        return 0;
    mb_buf_truncate(&script, strcspn(script.data, "\n"));
    if (mb_shell_split(script.data + 2, false, &words, err) < 0)
        return mb_fail_within(err, "%s:1", member);
    if (!(*edited = mb_json_from_strv(&words)))
        return mb_fail_memory(err);
    if (json_equal(*edited, json_object_get(manifest, "interpreter")))
        json_decref(mb_take(edited));
    return 0;
}

/* A #! line that has been edited beats all that was chosen for the old one. */
static int add_interpreter(struct mb_strv *argv, const struct source *source,
                           const json_t *manifest, const json_t *envelope, struct mb_error *err)
{
    json_auto_t *edited = NULL;

    if (source->exploded && read_edited_shebang(source, manifest, &edited, err) < 0)
        return -1;

    const json_t *words = edited ? edited : json_object_get(manifest, "interpreter");
    const char *chosen = edited ? NULL : mb_json_get_string(envelope, "interpreter");
    const char *first = json_string_value(json_array_get(words, 0));

    if (!first)
        return mb_fail(err, MB_ERR_INPUT, "%s has no #! line to name its interpreter",
                       mb_json_get_string(manifest, "name"));
    if (chosen) /* a path, or else a command line */
        mb_strv_split(argv, chosen, mb_is_file(chosen) ? "" : " \t\n");
    if (!argv->count) {
        mb_auto_free char *python = mb_streq(mb_basename(first), "python") ? python_find() : NULL;
        mb_strv_add(argv, python ? python : first);
    }
    for (size_t i = 1; json_is_string(json_array_get(words, i)); i++)
        mb_strv_add(argv, json_string_value(json_array_get(words, i)));
    return mb_strv_check(argv, err);
}

static int make_scratch(struct program *program, const char *beside, struct mb_error *err)
{
    const char *task_dir = mb_json_get_string(program->args, "_ansible_tmpdir");
    const char *parents[] = {task_dir, beside, getenv("TMPDIR"), "/tmp", "/var/tmp"};
    mb_auto_buf struct mb_buf refused = {0};
    char token[MB_TOKEN_SIZE];

    if (mb_random_token(token, err) < 0)
        return -1;
    for (size_t i = 0; i < (task_dir ? 1 : MB_COUNT(parents)); i++) {
        if (!parents[i] || !*parents[i])
            continue;
        mb_auto_free char *path = mb_format("%s/modball-files-%s", parents[i], token);
        bool noexec = is_binary(program) && system_is_noexec(parents[i]);
        if (!noexec && path && mkdir(path, S_IRWXU) == 0) {
            program->scratch = mb_take(&path);
            return 0;
        }
        mb_buf_printf(&refused, "%s%s: %s", refused.len ? "; " : "", parents[i],
                      noexec ? "mounted noexec" : strerror(errno));
    }
    return mb_fail(err, MB_ERR_SYSTEM, "cannot make a directory for the module in %s",
                   mb_buf_str(&refused));
}

/* Writes a file into the scratch directory, and adds it to the command. */
static int add_file(struct program *program, const char *name, const char *suffix,
                    const struct mb_buf *text, mode_t mode, struct mb_error *err)
{
    mb_auto_free char *path = mb_format("%s/%s%s", program->scratch, name, suffix);

    if (!path || text->failed)
        return mb_fail_memory(err);
    mb_strv_add(&program->argv, path);
    if (mb_write_file(path, text->data, text->len, mode, err) < 0)
        return -1;
    return mb_strv_check(&program->argv, err);
}

static int add_files(struct program *program, const struct source *source, const char *member,
                     struct mb_error *err)
{
    mb_auto_buf struct mb_buf code = {0};
    mb_auto_buf struct mb_buf text = {0};
    const char *name = mb_basename(member);

    if (source_read(source, member, &code, err) < 0)
        return -1;
    if (mb_streq(program->style, "jsonargs")) {
        styles_paste(&text, &code, program->args);
        return add_file(program, name, "", &text, S_IRUSR | S_IWUSR, err);
    }
    if (mb_streq(program->style, "old"))
        styles_add_pairs(&text, program->args);
    else
        mb_json_write(&text, program->args, MB_JSON_SPACED);
    if (add_file(program, name, "", &code, S_IRWXU, err) < 0)
        return -1;
    return add_file(program, name, ".args", &text, S_IRUSR | S_IWUSR, err);
}

static void remove_scratch(struct program *program)
{
    mb_auto_free char *path = mb_take(&program->scratch);
    struct mb_error ignored;

    if (path)
        mb_remove_tree(path, &ignored);
}

/* Keeps back the signals that would end this process while it has files to remove. */
static void hold_signals(struct program *program)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    struct sigaction action;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&program->held);
    for (size_t i = 0; i < MB_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&program->held, numbers[i]);
    sigprocmask(SIG_BLOCK, &program->held, &program->mask_before);
}

static _Noreturn void become(const struct program *program)
{
    char *const *argv = program->argv.items;
    struct mb_error err;

    sigprocmask(SIG_SETMASK, &program->mask_before, NULL);
    /* execvp() would give a binary for another CPU to the shell, as if it were a script. */
    (is_binary(program) && !program->is_wrapped ? execv : execvp)(argv[0], argv);
    mb_fail(&err, MB_ERR_SYSTEM, "cannot run %s: %s; %s", argv[0], strerror(errno),
            program->is_wrapped ? "is it installed?"
            : is_binary(program)
                ? "is it built for this host?"
                : "install it, or name another in the host's ansible_NAME_interpreter");
    _exit(payload_report(&err));
}

static int run_child(struct program *program, int *status, struct mb_error *err)
{
    pid_t pid = fork(), ended;

    if (pid < 0)
        return mb_fail_errno(err, "cannot start the module");
    if (pid == 0)
        become(program);
    while ((ended = waitpid(pid, status, WNOHANG)) == 0) {
        int number = sigwaitinfo(&program->held, NULL);
        if (number < 0 || number == SIGCHLD || (number == SIGINT && program->is_wrapped))
            continue;
        remove_scratch(program); /* now, since a KILL may follow */
        /* A terminal and a runner signal the whole group. */
        if (number != SIGINT && getsid(0) != getpid())
            kill(pid, number);
    }
    return ended < 0 ? mb_fail_errno(err, "cannot wait for the module") : 0;
}

static int end_like(int status)
{
    sigset_t fatal;

    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* our core would replace the module's */
    signal(WTERMSIG(status), SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

int program_run(const struct source *source, const json_t *manifest, const json_t *envelope,
                const struct debugger *debugger, struct mb_error *err)
{
    struct program program = {.style = mb_json_get_string(manifest, "style"),
                              .args = json_object_get(envelope, "ANSIBLE_MODULE_ARGS"),
                              .is_wrapped = debugger->wanted || debugger->wrapper};
    const char *member = mb_json_get_string(manifest, "file");
    int status = 0;

    if (!member)
        return mb_fail(err, MB_ERR_INPUT, "the manifest of %s names no file", source->path);
    hold_signals(&program);
    bool ran =
        (is_binary(&program) || !add_interpreter(&program.argv, source, manifest, envelope, err)) &&
        !make_scratch(&program, source->parent, err) && !add_files(&program, source, member, err) &&
        !debugger_apply(debugger, source, program.style, &program.argv, err) &&
        !run_child(&program, &status, err);
    remove_scratch(&program);
    mb_strv_free(&program.argv);
    return ran ? end_like(status) : -1;
}
