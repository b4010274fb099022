/* command, and shell, which is command with _uses_shell. */
#include "native/child.h"
#include "native/path.h"

#include <time.h>
#include <unistd.h>

#define RC_NO_COMMAND 256

static const struct native_option options[] = {
    {.name = "cmd", .type = OPTION_STR},
    {.name = "argv", .type = OPTION_LIST},
    {.name = "chdir", .type = OPTION_PATH},
    {.name = "creates", .type = OPTION_PATH},
    {.name = "removes", .type = OPTION_PATH},
    {.name = "executable", .type = OPTION_STR},
    {.name = "expand_argument_vars", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "stdin", .type = OPTION_STR, .binary = true},
    {.name = "stdin_add_newline", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "strip_empty_ends", .type = OPTION_BOOL, .fallback = "true"},
    {.name = "_raw_params", .type = OPTION_STR},
    {.name = "_uses_shell", .type = OPTION_BOOL, .fallback = "false"},
    {0},
};

/* Returns the program and its arguments, and sets "cmd" in the result. */
static char **command_words(void)
{
    const char *line = arg_filled("cmd") ? arg_filled("cmd") : arg_filled("_raw_params");
    char **argv = arg_list("argv");
    struct mb_strv words = {0};

    if (line ? !line[strspn(line, " \t\r\n")] : !*argv) {
        put_int(task.result, "rc", RC_NO_COMMAND);
        module_fail("no command given");
    }
    char **list = line && !arg_bool("_uses_shell") ? child_split(line) : argv;
    if (line && arg_bool("_uses_shell"))
        put_str(task.result, "cmd", line);
    for (char **word = list; *word; word++)
        append(array_at(task.result, "cmd"), mb_json_string(*word));
    if (!arg_bool("_uses_shell"))
        return list;
    mb_strv_add(&words, arg_filled("executable") ? arg_filled("executable") : task.shell);
    mb_strv_add(&words, "-c");
    mb_strv_add(&words, line ? line : child_join(list));
    return pool_list(&words);
}

static _Noreturn void leave_undone(const char *pattern, const char *finding)
{
    put_str(task.result, "msg",
            pool_format("%s not run command since '%s' %s", task.check_mode ? "Would" : "Did",
                        pattern, finding));
    put_str(task.result, "stdout", pool_format("skipped, since %s %s", pattern, finding));
    module_exit();
}

static void exit_unless_due(void)
{
    const char *creates = arg_filled("creates"), *removes = arg_filled("removes");

    put_int(task.result, "rc", 0);
    if (creates && path_matches_any(creates))
        leave_undone(creates, "exists");
    if (removes && !path_matches_any(removes))
        leave_undone(removes, "does not exist");
    if (!task.check_mode)
        return;
    put_str(task.result, "msg", "Command would have run if not in check mode");
    put_bool(task.result, creates || removes ? "changed" : "skipped", true);
    module_exit();
}

/* Notes the time of day in the result, and returns it in microseconds. */
static long long put_now(const char *key)
{
    struct timespec now;
    struct tm local;
    char text[32];

    clock_gettime(CLOCK_REALTIME, &now);
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", localtime_r(&now.tv_sec, &local));
    put_str(task.result, key, pool_format("%s.%06ld", text, (long)now.tv_nsec / 1000));
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

static void put_delta(long long micros)
{
    long seconds = micros < 0 ? 0 : (long)(micros / 1000000);

    put_str(task.result, "delta",
            pool_format("%ld:%02ld:%02ld.%06ld", seconds / 3600, seconds / 60 % 60, seconds % 60,
                        micros < 0 ? 0 : (long)(micros % 1000000)));
}

static void put_output(const char *key, const struct mb_buf *output)
{
    size_t len = output->len;

    if (arg_bool("strip_empty_ends"))
        while (len && (output->data[len - 1] == '\n' || output->data[len - 1] == '\r'))
            len--;
    put(task.result, key, mb_json_bytes(output->data, len));
}

static void execute(char *const *words)
{
    struct mb_buf input = {0};

    mb_buf_add(&input, json_string_value(arg_value("stdin")),
               json_string_length(arg_value("stdin")));
    if (input.len && arg_bool("stdin_add_newline"))
        mb_buf_add_char(&input, '\n');
    struct child child = {.input_len = input.len, .live = true};
    child.input = pool_string(&input);
    module_changed(true);
    put(task.result, "rc", json_null());
    long long start = put_now("start");
    child_run_words(&child, words, !arg_bool("_uses_shell") && arg_bool("expand_argument_vars"));
    put_delta(put_now("end") - start);
    put_int(task.result, "rc", child.rc);
    put_output("stdout", &child.out);
    put_output("stderr", &child.err);
    if (child.rc != 0)
        module_fail("non-zero return code");
}

static void run(void)
{
    module_changed(false);
    for (char **key = pool_split("rc cmd start end delta", " "); *key; key++)
        put(task.result, *key, json_null());
    for (char **key = pool_split("stdout stderr msg", " "); *key; key++)
        put_str(task.result, *key, "");
    if (arg_filled("executable") && !arg_bool("_uses_shell"))
        module_warn("'executable' is for the shell module; command is not using '%s'",
                    arg_filled("executable"));
    char **words = command_words();
    if (arg_filled("chdir") && chdir(arg_filled("chdir")) < 0)
        module_fail_errno("Unable to change directory before execution: %s", arg_filled("chdir"));
    exit_unless_due();
    execute(words);
}

const struct native_module command_module = {
    .name = "command",
    .summary = "Run a program, or a shell's command line",
    .source_crc = 0xfd676ba1,
    .options = options,
    .exclusive = "_raw_params cmd argv",
    .run = run,
};
