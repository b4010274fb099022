#include "payload/payload.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/shell.h"
#include "base/text.h"
#include "format/explode.h"
#include "native.h"
#include "payload/program.h"
#include "payload/python.h"
#include "self.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT 1
#define ARGS_KEY "ANSIBLE_MODULE_ARGS"

struct run {
    const struct source *source;
    struct debugger debugger;
    json_t *manifest;
    struct mb_buf args_text;
    bool args_from_pipe;
    json_t *envelope;
    int live_fd;
};

static void free_run(struct run *run)
{
    json_decref(run->manifest);
    json_decref(run->envelope);
    mb_buf_wipe(&run->args_text);
}

int payload_report(const struct mb_error *err)
{
    mb_auto_buf struct mb_buf line = {0};
    json_auto_t *message = mb_json_string(err->message);

    mb_buf_add_str(&line, "{\"failed\": true, \"msg\": ");
    mb_json_write(&line, message, 0);
    mb_buf_add_str(&line, "}\n");
    mb_write_all(STDOUT_FILENO, line.data, line.len);
    return EXIT_FAILURE;
}

/* Takes the descriptor that `variable` names out of the module's reach. *fd is -1 if it is unset.
 */
static int take_descriptor(const char *variable, int *fd, struct mb_error *err)
{
    const char *text = getenv(variable);
    uint64_t number;

    *fd = -1;
    if (!text)
        return 0;
    if (!mb_parse_unsigned(text, INT_MAX, &number) || fcntl((int)number, F_GETFD) < 0)
        return mb_fail(err, MB_ERR_INPUT, "%s must be the number of an open descriptor", variable);
    *fd = number > STDERR_FILENO ? (int)number : dup((int)number);
    if (*fd < 0 || fcntl(*fd, F_SETFD, FD_CLOEXEC) < 0 || unsetenv(variable) < 0)
        return mb_fail_errno(err, "cannot use %s", variable);
    return 0;
}

static json_t *parse_object(const struct mb_buf *text, const char *name, struct mb_error *err)
{
    const char *start =
        mb_after(mb_buf_str(text), "\xef\xbb\xbf"); /* an editor's byte order mark */

    if (!start)
        start = mb_buf_str(text);
    json_t *value = mb_json_parse(start, text->len - (size_t)(start - mb_buf_str(text)), err);
    if (json_is_object(value))
        return value;
    if (value)
        mb_fail(err, MB_ERR_INPUT, "%s must hold a JSON object", name);
    else
        mb_fail_within(err, "%s is not valid JSON", name);
    json_decref(value);
    return NULL;
}

static int read_manifest(struct run *run, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (source_read(run->source, "manifest.json", &text, err) < 0 ||
        !(run->manifest = parse_object(&text, "manifest.json", err)))
        return -1;
    json_int_t format = json_integer_value(json_object_get(run->manifest, "format"));
    if (format != FORMAT)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s is of format %lld, and this stub reads %d",
                       run->source->path, (long long)format, FORMAT);
    if (!mb_json_get_string(run->manifest, "name") || !mb_json_get_string(run->manifest, "style"))
        return mb_fail(err, MB_ERR_INPUT, "the manifest of %s lacks the module's name or style",
                       run->source->path);
    return 0;
}

/* Fills run->args_text, and adds where it came from to `name`. */
static int fetch_args(struct run *run, struct mb_buf *name, struct mb_error *err)
{
    mb_auto_fd int fd = -1;

    if (take_descriptor(PAYLOAD_ARGS_FD, &fd, err) < 0)
        return -1;
    if (fd >= 0) {
        run->args_from_pipe = true;
        mb_buf_add_str(name, PAYLOAD_ARGS_FD);
        return mb_read_fd(fd, PAYLOAD_ARGS_FD, MB_MAX_ARGS, &run->args_text, err);
    }
    bool inside = source_has(run->source, "args");
    mb_buf_printf(name, "%s/args", inside ? run->source->path : run->source->parent);
    if (inside)
        return source_read(run->source, "args", &run->args_text, err);
    if (mb_is_file(mb_buf_str(name)))
        return mb_read_file(mb_buf_str(name), MB_MAX_ARGS, &run->args_text, err);
    return mb_fail(err, MB_ERR_NOT_FOUND,
                   "this payload holds no arguments (no_log); write them to the file %s, as "
                   "{\"" ARGS_KEY "\": {...}}",
                   mb_buf_str(name));
}

static int parse_args(struct run *run, const char *name, struct mb_error *err)
{
    if (!(run->envelope = parse_object(&run->args_text, name, err)))
        return -1;
    json_t *args = json_object_get(run->envelope, ARGS_KEY);
    if (!json_is_object(args))
        return mb_fail(err, MB_ERR_INPUT, "%s must have the form {\"" ARGS_KEY "\": {...}}", name);
    const char *tmpdir = mb_json_get_string(args, "_ansible_tmpdir");
    if (tmpdir && !mb_is_dir(tmpdir) && mb_json_set(args, "_ansible_tmpdir", json_null()) < 0)
        return mb_fail_memory(err);
    return 0;
}

/* A native module's program is the stub itself. */
static int wrap_self(const struct run *run, struct mb_error *err)
{
    mb_auto_strv struct mb_strv argv = {0};
    char *self = self_find(program_invocation_name);
    bool is_payload = self && mb_ends_in_zip(self);

    mb_strv_adopt(&argv, self);
    mb_strv_add(&argv, is_payload ? "execute" : run->source->path);
    if (mb_strv_check(&argv, err) < 0 ||
        debugger_apply(&run->debugger, run->source, "native", &argv, err) < 0)
        return -1;
    execvp(argv.items[0], argv.items);
    return mb_fail_errno(err, "cannot run %s", argv.items[0]);
}

static int run_native(struct run *run, const char *name, struct mb_error *err)
{
    const struct native_module *module = name ? native_find(name) : NULL;

    if (!module)
        return mb_fail(err, MB_ERR_NOT_FOUND, "this stub has no native module %s",
                       name ? name : mb_json_get_string(run->manifest, "name"));
    if (run->debugger.wrapper)
        return wrap_self(run, err);
    if (run->debugger.wanted)
        fprintf(stderr, "%s is built into the stub, so it runs as it is.\n", name);
    native_run(module, json_object_get(run->envelope, ARGS_KEY), run->live_fd);
}

static int hand_to_python(const struct run *run, const char *python, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    char number[16];

    if (run->args_from_pipe) {
        int fd = python_replay(&run->args_text, err);
        if (fd < 0)
            return -1;
        snprintf(number, sizeof number, "%d", fd);
        if (setenv(PAYLOAD_ARGS_FD, number, true) < 0)
            return mb_fail_memory(err);
    }
    if (run->debugger.console && setenv(PAYLOAD_CONSOLE, run->debugger.console, true) < 0)
        return mb_fail_memory(err);
    mb_strv_add(&words, run->source->path);
    if (run->source->exploded) {
        mb_strv_add(&words, "execute");
        debugger_add_words(&run->debugger, &words);
    }
    return mb_strv_check(&words, err) < 0 ? -1 : python_exec(python, words.items, err);
}

/* In a folder the source may have been edited, so there a real Python comes before the twin. */
static int run_python_style(struct run *run, struct mb_error *err)
{
    const char *name = mb_json_get_string(run->manifest, "native");
    const struct native_module *twin = name ? native_find(name) : NULL;
    bool exploded = run->source->exploded;

    if (twin && !exploded && native_supports(twin, json_object_get(run->envelope, ARGS_KEY)))
        return run_native(run, name, err);
    mb_auto_free char *python = python_find();
    if (python)
        return hand_to_python(run, python, err);
    if (!twin)
        return python_fail_missing(mb_json_get_string(run->manifest, "name"), err);
    if (exploded)
        fprintf(stderr,
                "There is no Python here, so the stub's own %s runs: only edits to args "
                "take effect.\n",
                name);
    return run_native(run, name, err);
}

static int take_on_environment(const struct source *folder, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    json_auto_t *wanted = NULL;
    const char *name;
    json_t *value;

    if (source_read(folder, MB_EXPLODED_ENVIRONMENT, &text, err) < 0 ||
        !(wanted = parse_object(&text, MB_EXPLODED_ENVIRONMENT, err)))
        return -1;
    json_object_foreach(wanted, name, value)
        if (!mb_json_is_string(value) || setenv(name, json_string_value(value), true) < 0)
            return mb_fail(
                err, MB_ERR_INPUT,
                MB_EXPLODED_ENVIRONMENT ": '%s' must be a variable's name, with a string", name);
    return 0;
}

static int run_source(const struct source *source, const struct debugger *debugger,
                      struct mb_error *err)
{
    static const char *const program_styles[] = {"want_json", "jsonargs", "old", "binary", NULL};
    __attribute__((cleanup(free_run))) struct run run = {.source = source, .debugger = *debugger};
    mb_auto_buf struct mb_buf args_name = {0};

    if (source->exploded && source_has(source, MB_EXPLODED_ENVIRONMENT) &&
        take_on_environment(source, err) < 0)
        return -1;
    if (take_descriptor(PAYLOAD_LIVE_FD, &run.live_fd, err) < 0 || read_manifest(&run, err) < 0 ||
        fetch_args(&run, &args_name, err) < 0 || parse_args(&run, mb_buf_str(&args_name), err) < 0)
        return -1;
    const char *style = mb_json_get_string(run.manifest, "style");
    if (mb_streq(style, "native"))
        return run_native(&run, mb_json_get_string(run.manifest, "native"), err);
    if (mb_streq(style, "python"))
        return run_python_style(&run, err);
    if (mb_one_of(style, program_styles))
        return program_run(source, run.manifest, run.envelope, debugger, err);
    return mb_fail(err, MB_ERR_UNSUPPORTED, "%s is a %s module, which the stub cannot run",
                   mb_json_get_string(run.manifest, "name"), style);
}

int payload_run_native(const char *name, const char *path, struct mb_error *err)
{
    __attribute__((cleanup(free_run))) struct run run = {0};
    int status = path ? mb_read_file(path, MB_MAX_ARGS, &run.args_text, err)
                      : mb_read_fd(STDIN_FILENO, "stdin", MB_MAX_ARGS, &run.args_text, err);

    if (status < 0 || take_descriptor(PAYLOAD_LIVE_FD, &run.live_fd, err) < 0 ||
        parse_args(&run, path ? path : "stdin", err) < 0)
        return -1;
    return run_native(&run, name, err);
}

/* Adds the command that runs `source` as it was run now: by itself, or through a stub. */
static void add_command(struct mb_buf *out, const struct source *source)
{
    if (!mb_streq(mb_basename(program_invocation_name), mb_basename(source->path))) {
        mb_shell_quote(out, program_invocation_name);
        mb_buf_add_char(out, ' ');
    }
    mb_shell_quote(out, source->path);
}

static int explode(const struct source *source, const char *dir, bool force, struct mb_error *err)
{
    mb_auto_buf struct mb_buf advice = {0}, environment = {0};

    if (mb_read_environment_beside(source->path, &environment, err) < 0 ||
        mb_explode(&source->zip, &environment, dir, force, err) < 0)
        return -1;
    mb_buf_printf(&advice, "Module expanded into:\n%s\nEdit it, then run: ", dir);
    add_command(&advice, source);
    mb_buf_add_str(&advice, " execute\n");
    return mb_write_all(STDOUT_FILENO, advice.data, advice.len) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int execute(const struct source *source, const char *dir, const struct debugger *debugger,
                   struct mb_error *err)
{
    auto_source struct source folder = {0};

    if (!mb_is_dir(dir))
        return mb_fail(err, MB_ERR_NOT_FOUND, "there is no %s; run %s explode first", dir,
                       source->path);
    return source_open(&folder, dir, err) < 0 ? -1 : run_source(&folder, debugger, err);
}

/* The controller asks for a debugger by naming its console. */
static int start(const struct source *source, struct mb_error *err)
{
    const char *asked = getenv(PAYLOAD_CONSOLE);
    mb_auto_free char *console = asked ? strdup(asked) : NULL;

    if (asked && (!console || unsetenv(PAYLOAD_CONSOLE) < 0))
        return mb_fail_memory(err);
    return run_source(source, &(struct debugger){.wanted = console, .console = console}, err);
}

int payload_command(const char *path, char *const *words, struct mb_error *err)
{
    auto_source struct source source = {0};
    struct debugger debugger = {0};

    if (source_open(&source, path, err) < 0)
        return -1;
    bool executing = mb_streq(words[0], "execute") && debugger_parse(&debugger, words + 1);
    if (!words[0])
        return start(&source, err);
    if (executing && source.exploded)
        return run_source(&source, &debugger, err);
    mb_auto_free char *dir = mb_path_join(source.parent, "debug_dir");
    if (!dir)
        return mb_fail_memory(err);
    if (executing)
        return execute(&source, dir, &debugger, err);
    bool force = mb_streq(words[1], "--force");
    if (mb_streq(words[0], "explode") && !words[force ? 2 : 1] && !source.exploded)
        return explode(&source, dir, force, err);
    return mb_fail(err, MB_ERR_INPUT,
                   "usage: %s [explode [--force] | execute [--pdb | --wrap COMMAND]]", source.path);
}
