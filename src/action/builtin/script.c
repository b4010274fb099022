/* script: the file goes beside a `command` payload, which runs it. */
#include "action/files.h"
#include "action/module.h"
#include "action/registry.h"

#include "base/shell.h"
#include "base/text.h"

/* As much of a #! line as Linux reads. */
#define SHEBANG_MAX 255

#define BLANKS " \t\r\n"

struct script {
    char *source;
    struct mb_upload upload;
    struct mb_buf before, after; /* the shell words around the script's path */
    bool is_binary;
};

static void free_script(struct script *script)
{
    free(script->source);
    mb_buf_free(&script->before);
    mb_buf_free(&script->after);
}

/* Naming the interpreter ourselves lets a script run from a directory mounted noexec. */
static int add_interpreter(struct script *script, struct mb_error *err)
{
    const struct mb_buf *plaintext = script->upload.content;
    mb_auto_buf struct mb_buf start = {0};

    if (plaintext)
        mb_buf_printf(&start, "%.*s", SHEBANG_MAX, mb_buf_str(plaintext));
    else if (mb_read_start(script->source, SHEBANG_MAX, &start, err) < 0)
        return -1;
    if (mb_buf_check(&start, err) < 0)
        return -1;
    script->is_binary = mb_after(mb_buf_str(&start), "\177ELF") != NULL;
    if (!mb_after(mb_buf_str(&start), "#!")) {
        mb_buf_add_str(&script->before, script->is_binary ? "" : "/bin/sh");
        return 0;
    }
    start.data[strcspn(start.data, "\n")] = '\0';
    char *program = mb_trim(start.data + 2), *argument = program + strcspn(program, " \t");
    if (*argument)
        *argument++ = '\0';
    mb_shell_quote(&script->before, program);
    if (*(argument = mb_trim(argument))) {
        mb_buf_add_char(&script->before, ' ');
        mb_shell_quote(&script->before, argument);
    }
    return 0;
}

/* What follows the first word, as it was written: the host's shell reads it. */
static const char *arguments_in(const char *line)
{
    char quote = '\0';

    for (line += strspn(line, BLANKS); *line && (quote || !strchr(BLANKS, *line)); line++) {
        if (*line == '\\' && quote != '\'' && line[1])
            line++;
        else if (*line == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *line))
            quote = *line;
    }
    return line;
}

static int read_script(struct mb_action_context *context, struct script *script,
                       struct mb_error *err)
{
    const char *line = mb_action_text(context, "_raw_params"),
               *executable = mb_action_text(context, "executable");
    mb_auto_strv struct mb_strv words = {0};

    if ((line || (line = mb_action_text(context, "cmd"))) &&
        mb_shell_split(line, false, &words, err) < 0)
        return mb_fail_within(err, "the script's command line");
    if (words.count == 0)
        return mb_fail(err, MB_ERR_INPUT, "script needs the path of a script");
    if (!(script->source = mb_find_local(context, "files", words.items[0], err)))
        return -1;
    script->upload = (struct mb_upload){
        .name = mb_basename(script->source), .path = script->source, .mode = 0700};
    if (mb_prepare_upload(context, &script->upload, err) < 0)
        return -1;
    mb_buf_add_str(&script->after, arguments_in(line));
    if (!executable)
        return add_interpreter(script, err);
    mb_buf_add_str(&script->before, executable);
    return 0;
}

static int write_command_line(void *arg, json_t *args, const char *dir)
{
    const struct script *script = arg;
    mb_auto_free char *path = mb_path_join(dir, mb_basename(script->source));
    mb_auto_buf struct mb_buf line = {.failed =
                                          !path || script->before.failed || script->after.failed};

    mb_buf_printf(&line, "%s ", mb_buf_str(&script->before));
    mb_shell_quote(&line, path ? path : "");
    mb_buf_add_str(&line, mb_buf_str(&script->after));
    return mb_json_set(args, "_raw_params", mb_json_from_buf(&line));
}

static mb_waits json_t *execute(struct mb_action_context *context, struct script *script,
                                struct mb_error *err)
{
    static const char *const of_command[] = {"cmd", "start", "end", "delta"};
    struct mb_module_run command = {
        .name = "ansible.legacy.command",
        .args = json_pack("{s:b, s:b, s:O*}", "_uses_shell", true, "strip_empty_ends", false,
                          "chdir", json_object_get(context->args, "chdir")),
        .uploads = &script->upload,
        .upload_count = 1,
        .name_uploads = write_command_line,
        .arg = script,
        .needs_exec = script->is_binary,
    };
    json_t *result = mb_execute_module(context, &command, err);

    for (size_t i = 0; i < MB_COUNT(of_command); i++)
        json_object_del(result, of_command[i]);
    return result;
}

static json_t *skip(json_t *why, struct mb_error *err)
{
    return mb_json_pack(err, "{s:b, s:o}", "skipped", true, "msg", why);
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    /* Unlike command's, these are plain paths, without chdir. */
    static const char *const guards[] = {"creates", "removes"};
    __attribute__((cleanup(free_script))) struct script script = {0};
    bool is_guarded = false;

    if (read_script(context, &script, err) < 0)
        return NULL;
    for (size_t i = 0; i < MB_COUNT(guards); i++) {
        const char *path = mb_action_text(context, guards[i]);
        if (!path || !*path)
            continue;

        int exists = mb_remote_exists(context, path, err);
        if (exists < 0)
            return NULL;
        if (exists == mb_streq(guards[i], "creates"))
            return skip(mb_json_format("%s %s, matching %s option", path,
                                       exists ? "exists" : "does not exist", guards[i]),
                        err);
        is_guarded = true;
    }
    if (!context->task->check_mode)
        return execute(context, &script, err);
    if (is_guarded)
        return mb_json_pack(err, "{s:b}", "changed", true);
    return skip(mb_json_string("check mode is not supported without creates or removes"), err);
}

const struct mb_action mb_action_script = {
    .run = run,
    .reads_names = true,
    .options = (const char *const[]){"_raw_params", "cmd", "chdir", "creates", "removes",
                                     "executable", "decrypt", NULL},
};
