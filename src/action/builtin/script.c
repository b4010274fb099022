/* script: the file goes beside a `command` payload, which runs it. */
#include "action/files.h"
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
    size_t next_guard;
    bool is_binary, is_guarded;
};

/* Naming the interpreter ourselves lets a script run from a directory mounted noexec. */
static int add_interpreter(struct script *script, struct mb_error *err)
{
    mb_auto_buf struct mb_buf start = {0};

    if (mb_read_start(script->source, SHEBANG_MAX, &start, err) < 0)
        return -1;
    script->is_binary = mb_after(start.data, "\177ELF") != NULL;
    if (!mb_after(start.data, "#!")) {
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

static int place(struct mb_action_context *context, json_t *args, const char *dir)
{
    const struct script *script = context->state;
    mb_auto_free char *path = mb_path_join(dir, script->upload.name);
    mb_auto_buf struct mb_buf line = {.failed =
                                          !path || script->before.failed || script->after.failed};

    mb_buf_printf(&line, "%s ", mb_buf_str(&script->before));
    mb_shell_quote(&line, path ? path : "");
    mb_buf_add_str(&line, mb_buf_str(&script->after));
    return mb_json_set(args, "_raw_params", mb_json_from_buf(&line));
}

static int on_ran(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    static const char *const of_command[] = {"cmd", "start", "end", "delta"};

    for (size_t i = 0; i < MB_COUNT(of_command); i++)
        json_object_del(result, of_command[i]);
    return mb_action_pass_on(context, result, err);
}

static int skip(struct mb_action_context *context, json_t *why)
{
    return mb_action_finish(context, json_pack("{s:b, s:o}", "skipped", true, "msg", why));
}

static int run(struct mb_action_context *context, struct mb_error *err)
{
    struct script *script = context->state;

    if (context->task->check_mode && !script->is_guarded)
        return skip(context,
                    mb_json_string("check mode is not supported without creates or removes"));
    if (context->task->check_mode)
        return mb_action_finish(context, json_pack("{s:b}", "changed", true));

    struct mb_module_run command = {
        .name = "ansible.legacy.command",
        .args = json_pack("{s:b, s:b, s:O*}", "_uses_shell", true, "strip_empty_ends", false,
                          "chdir", json_object_get(context->args, "chdir")),
        .uploads = &script->upload,
        .upload_count = 1,
        .place = place,
        .needs_exec = script->is_binary,
    };
    return mb_execute_module(context, &command, on_ran, err);
}

/* Looks at `creates`, then at `removes`. Unlike command's, they are plain paths, without chdir. */
static int check_guards(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    static const char *const guards[] = {"creates", "removes"};
    struct script *script = context->state;

    if (result) {
        const char *guard = guards[script->next_guard - 1];
        const json_t *found = mb_stat_of(result, err);
        if (!found)
            return -1;
        bool exists = mb_member_true(found, "exists");
        if (exists == mb_streq(guard, "creates"))
            return skip(context,
                        mb_json_format("%s %s, matching %s option", mb_action_text(context, guard),
                                       exists ? "exists" : "does not exist", guard));
    }
    while (script->next_guard < MB_COUNT(guards)) {
        const char *path = mb_action_text(context, guards[script->next_guard++]);
        if (path && *path) {
            script->is_guarded = true;
            return mb_action_stat(context, path, true, false, check_guards, err);
        }
    }
    return run(context, err);
}

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    struct script *script = context->state;
    const char *line = mb_action_text(context, "_raw_params"),
               *executable = mb_action_text(context, "executable");
    mb_auto_strv struct mb_strv words = {0};

    if ((line || (line = mb_action_text(context, "cmd"))) &&
        mb_shell_split(line, false, &words, err) < 0)
        return mb_fail_within(err, "the script's command line");
    if (words.count == 0)
        return mb_fail(err, MB_ERR_INPUT, "script needs the path of a script");
    if (!(script->source = mb_find_local(context, "files", words.items[0], err)) ||
        mb_refuse_vault(context, script->source, err) < 0)
        return -1;
    if (executable)
        mb_buf_add_str(&script->before, executable);
    else if (add_interpreter(script, err) < 0)
        return -1;
    mb_buf_add_str(&script->after, arguments_in(line));

    script->upload = (struct mb_upload){
        .name = mb_basename(script->source), .path = script->source, .mode = 0700};
    return check_guards(context, none, err);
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
    .reads_names = true,
    .options = (const char *const[]){"_raw_params", "cmd", "chdir", "creates", "removes",
                                     "executable", "decrypt", NULL},
    .state_size = sizeof(struct script),
    .release = release,
};
