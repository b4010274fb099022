#include "payload/debugger.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool debugger_parse(struct debugger *debugger, char *const *words)
{
    debugger->wanted = mb_streq(words[0], "--pdb") && !words[1];
    if (mb_streq(words[0], "--wrap") && words[1] && !words[2])
        debugger->wrapper = words[1];
    return !words[0] || debugger->wanted || debugger->wrapper;
}

void debugger_add_words(const struct debugger *debugger, struct mb_strv *argv)
{
    if (debugger->wrapper) {
        mb_strv_add(argv, "--wrap");
        mb_strv_add(argv, debugger->wrapper);
    } else if (debugger->wanted) {
        mb_strv_add(argv, "--pdb");
    }
}

/* Open both ways, the FIFO outlasts each writer. */
static int read_console(const struct source *source, const char *name, struct mb_error *err)
{
    mb_auto_free char *path = mb_path_join(source->parent, name);
    mb_auto_fd int fd = path && mkfifo(path, S_IRUSR | S_IWUSR) == 0 ? open(path, O_RDWR) : -1;

    if (fd < 0 || dup2(fd, STDIN_FILENO) < 0)
        return mb_fail_errno(err, "cannot make the debugger's console in %s", source->parent);
    return 0;
}

/* gdb talks on stderr, and descriptor 3 is the module's stdout. It starts the module through
 * $SHELL. */
static void add_gdb(struct mb_strv *out, const char *program, const char *args_file)
{
    mb_auto_buf struct mb_buf run = {0};

    mb_buf_add_str(&run, "run ");
    mb_shell_quote(&run, args_file);
    mb_buf_add_str(&run, " </dev/null >&3 3>&-");
    const char *const commands[] = {"set confirm off", "alias crashed0 = quit",
                                    "alias crashed1 = backtrace", mb_buf_str(&run),
                                    "eval \"crashed%d\", $_isvoid($_exitcode)"};
    const char *const words[] = {"/bin/sh", "-c", "SHELL=/bin/sh exec gdb \"$@\" 3>&1 >&2",
                                 "gdb",     "-q", "-return-child-result",
                                 program};
    for (size_t i = 0; i < MB_COUNT(words); i++)
        mb_strv_add(out, words[i]);
    for (size_t i = 0; i < MB_COUNT(commands); i++) {
        mb_strv_add(out, "-ex");
        mb_strv_add(out, commands[i]);
    }
    out->failed |= run.failed;
}

static bool starts_shell(const struct mb_strv *argv, size_t count)
{
    static const char *const shells[] = {"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh", NULL};

    for (size_t i = 0; i < count; i++)
        if (mb_one_of(mb_basename(argv->items[i]), shells))
            return true;
    return false;
}

static int add_debugged(const struct debugger *debugger, const struct source *source,
                        const char *style, const struct mb_strv *argv, struct mb_strv *out,
                        struct mb_error *err)
{
    size_t module_at = argv->count - (mb_streq(style, "jsonargs") ? 1 : 2);
    bool binary = mb_streq(style, "binary"), shell = starts_shell(argv, module_at);
    mb_auto_free char *gdb = binary ? mb_find_program("gdb") : NULL;

    if (gdb) {
        add_gdb(out, argv->items[0], argv->items[1]);
        return debugger->console ? read_console(source, debugger->console, err) : 0;
    }
    if (!shell)
        fprintf(stderr, "There is no %s here, so the module runs as it is.\n",
                binary ? "gdb" : "debugger for this language");
    for (size_t i = 0; i < argv->count; i++) {
        if (shell && i == module_at)
            mb_strv_add(out, "-x");
        mb_strv_add(out, argv->items[i]);
    }
    return 0;
}

static int add_wrapped(const char *wrapper, const struct mb_strv *argv, struct mb_strv *out,
                       struct mb_error *err)
{
    if (mb_shell_split(wrapper, false, out, err) < 0)
        return mb_fail_within(err, "--wrap");
    if (!out->count)
        return mb_fail(err, MB_ERR_INPUT, "--wrap needs a command");
    mb_strv_add_all(out, argv);
    return 0;
}

int debugger_apply(const struct debugger *debugger, const struct source *source, const char *style,
                   struct mb_strv *argv, struct mb_error *err)
{
    if (!debugger->wanted && !debugger->wrapper)
        return 0;

    mb_auto_strv struct mb_strv plain = *argv;
    *argv = (struct mb_strv){0};
    int status = debugger->wrapper ? add_wrapped(debugger->wrapper, &plain, argv, err)
                                   : add_debugged(debugger, source, style, &plain, argv, err);
    return status < 0 ? -1 : mb_strv_check(argv, err);
}
