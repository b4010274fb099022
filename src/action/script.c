/* script: the file goes beside a `command` payload, which runs it. */
#include "action/files.h"
#include "action/registry.h"

#include "base/shell.h"
#include "base/text.h"

/* As much of a #! line as Linux reads. */
#define SHEBANG_MAX 255

struct script {
    char *source;
    struct mb_upload upload;
    struct mb_buf before, after; /* the shell words around the script's path */
};

/* Naming the interpreter ourselves lets a script run from a directory mounted noexec. */
static int add_interpreter(struct script *script, bool *is_binary, struct mb_error *err)
{
    mb_auto_buf struct mb_buf start = {0};

    if (mb_read_start(script->source, SHEBANG_MAX, &start, err) < 0)
        return -1;
    *is_binary = mb_after(start.data, "\177ELF") != NULL;
    if (!mb_after(start.data, "#!")) {
        mb_buf_add_str(&script->before, *is_binary ? "" : "/bin/sh");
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

/* The arguments are for the host's shell, as they were written, if the path can be cut off. */
static void add_arguments(struct script *script, const char *line, const struct mb_strv *words)
{
    const char *rest = mb_after(line + strspn(line, " \t\n"), words->items[0]);

    if (rest) {
        mb_buf_add_str(&script->after, rest);
        return;
    }
    for (size_t i = 1; i < words->count; i++) {
        mb_buf_add_char(&script->after, ' ');
        mb_shell_quote(&script->after, words->items[i]);
    }
}

static int place(struct mb_call *call, json_t *args, const char *dir)
{
    const struct script *script = call->state;
    mb_auto_free char *path = mb_path_join(dir, script->upload.name);
    mb_auto_buf struct mb_buf line = {.failed =
                                          !path || script->before.failed || script->after.failed};

    mb_buf_printf(&line, "%s ", mb_buf_str(&script->before));
    mb_shell_quote(&line, path ? path : "");
    mb_buf_add_str(&line, mb_buf_str(&script->after));
    return mb_json_set(args, "_raw_params", mb_json_from_buf(&line));
}

static int on_ran(struct mb_call *call, json_t *result, struct mb_error *err)
{
    static const char *const of_command[] = {"cmd", "start", "end", "delta"};
    bool ran = mb_member_true(result, "changed") || mb_member_true(result, "failed");

    for (size_t i = 0; i < MB_COUNT(of_command); i++)
        json_object_del(result, of_command[i]);
    if (!ran && mb_json_set(result, "skipped", json_true()) < 0)
        return mb_fail_memory(err);
    return mb_call_pass_on(call, result, err);
}

static int start(struct mb_call *call, json_t *none, struct mb_error *err)
{
    struct script *script = call->state;
    const char *line = mb_call_text(call, "_raw_params"),
               *executable = mb_call_text(call, "executable");
    mb_auto_strv struct mb_strv words = {0};
    struct mb_module_run run = {.name = "ansible.legacy.command",
                                .uploads = &script->upload,
                                .upload_count = 1,
                                .place = place};

    (void)none;
    if ((line || (line = mb_call_text(call, "cmd"))) &&
        mb_shell_split(line, false, &words, err) < 0)
        return mb_fail_within(err, "the script's command line");
    if (words.count == 0)
        return mb_fail(err, MB_ERR_INPUT, "script needs the path of a script");
    if (!(script->source = mb_find_local(call, "files", words.items[0], err)) ||
        mb_refuse_vault(call, script->source, err) < 0)
        return -1;
    if (executable)
        mb_buf_add_str(&script->before, executable);
    else if (add_interpreter(script, &run.needs_exec, err) < 0)
        return -1;
    add_arguments(script, line, &words);

    script->upload = (struct mb_upload){
        .name = mb_basename(script->source), .path = script->source, .mode = 0700};
    run.args = json_pack("{s:b, s:b, s:O*, s:O*, s:O*}", "_uses_shell", true, "strip_empty_ends",
                         false, "chdir", json_object_get(call->args, "chdir"), "creates",
                         json_object_get(call->args, "creates"), "removes",
                         json_object_get(call->args, "removes"));
    return mb_call_module(call, &run, on_ran, err);
}

static void release(void *state)
{
    struct script *script = state;

    free(script->source);
    mb_buf_free(&script->before);
    mb_buf_free(&script->after);
}

const struct mb_action mb_action_script = {
    .start = start,
    .options = (const char *const[]){"_raw_params", "cmd", "chdir", "creates", "removes",
                                     "executable", "decrypt", NULL},
    .state_size = sizeof(struct script),
    .release = release,
};
