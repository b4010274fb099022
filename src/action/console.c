#include "action/console.h"

#include "action/result.h"
#include "base/shell.h"
#include "payload/reader.h"

#define FIFO_NAME "modball-console"

/* A line that is awaited from the user. */
struct keyboard {
    struct mb_runtime *runtime;
    struct mb_wait_queue changed;
    struct mb_buf line;
    bool answered, at_end;
    bool abandoned; /* no line is wanted any more */
};

struct mb_debug_session {
    struct mb_action_context *context;
    const struct mb_placed_code *code;
    json_t *environment; /* the task's own, or NULL */
    struct keyboard keyboard;
    bool at_prompt;
};

static void on_typed(void *asker, const char *answer)
{
    struct keyboard *keyboard = asker;

    mb_buf_add_str(&keyboard->line, answer ? answer : "");
    keyboard->answered = true;
    keyboard->at_end = !answer;
    mb_wake_all(&keyboard->changed);
}

static bool is_wanted(const struct keyboard *keyboard)
{
    return !keyboard->abandoned && !mb_runtime_cancelled(keyboard->runtime);
}

/* False if none came. Ctrl-D reads as "quit". */
static mb_waits bool read_line(struct keyboard *keyboard)
{
    const struct mb_prompter *prompter = keyboard->runtime->hooks.prompter;

    mb_buf_truncate(&keyboard->line, 0);
    keyboard->answered = false;
    if (!is_wanted(keyboard) || prompter->ask(prompter->context, "", false, on_typed, keyboard) < 0)
        return false;
    while (!keyboard->answered && is_wanted(keyboard))
        mb_wait(keyboard->runtime->scheduler, &keyboard->changed);
    if (!keyboard->answered)
        prompter->withdraw(prompter->context, keyboard);
    else if (keyboard->at_end)
        mb_buf_add_str(&keyboard->line, "quit");
    return keyboard->answered;
}

mb_waits bool mb_console_ask(struct mb_runtime *runtime, const char *question,
                             struct mb_buf *answer)
{
    const struct mb_console *console = runtime->hooks.console;
    struct keyboard keyboard = {.runtime = runtime};

    console->write(console->context, question, strlen(question));

    bool answered = read_line(&keyboard);
    *answer = keyboard.line;
    return answered;
}

bool mb_has_console(const struct mb_runtime *runtime)
{
    return runtime->hooks.console != NULL;
}

mb_waits const struct mb_console *mb_console_acquire(struct mb_runtime *runtime)
{
    if (runtime->hooks.console)
        mb_semaphore_acquire(runtime->scheduler, &runtime->console_turn);
    return runtime->hooks.console;
}

void mb_console_release(struct mb_runtime *runtime)
{
    mb_semaphore_release(&runtime->console_turn);
}

/* Opened both ways, a FIFO whose reader has gone does not block. */
static mb_waits int send_line(struct mb_debug_session *session, struct mb_error *err)
{
    mb_auto_buf struct mb_buf command = {0};
    struct mb_buf *line = &session->keyboard.line;

    mb_buf_add_char(line, '\n');
    mb_buf_add_str(&command, "cd ");
    mb_shell_quote(&command, session->code->dir);
    mb_buf_add_str(&command, " && test -p " FIFO_NAME " && cat 1<>" FIFO_NAME);
    if (mb_buf_check(&command, err) < 0 || mb_buf_check(line, err) < 0)
        return -1;

    struct mb_job job = {
        .kind = MB_JOB_SHELL, .preference = MB_PREFER_OPEN, .command = command.data, .input = line};
    return mb_run_job_aside(session->context->runtime, session->context->task, &job, err);
}

/* One line for each prompt, so that what is typed ahead stays for whoever asks next. */
static mb_waits void relay_lines(void *arg)
{
    struct mb_debug_session *session = arg;
    struct keyboard *keyboard = &session->keyboard;
    struct mb_error err;

    while (is_wanted(keyboard)) {
        if (!session->at_prompt) {
            mb_wait(keyboard->runtime->scheduler, &keyboard->changed);
            continue;
        }
        if (!read_line(keyboard))
            return;
        session->at_prompt = false;
        if (send_line(session, &err) == 0 || !is_wanted(keyboard))
            continue;
        mb_log(keyboard->runtime->hooks.log, MB_LOG_WARNING, session->context->task->host,
               "that line did not reach the debugger: %s", err.message);
        session->at_prompt = !keyboard->at_end;
    }
}

void mb_debug_output(struct mb_debug_session *session, const char *data, size_t len)
{
    const struct mb_console *console = session->context->runtime->hooks.console;
    const struct mb_bundle *bundle = session->code->bundle;
    mb_auto_buf struct mb_buf text = {0};

    if (!len || !bundle)
        return;
    mb_name_sources(&text, data, len, session->code);
    console->write(console->context, mb_buf_str(&text), text.len);
    /* A script is only traced. */
    session->at_prompt = data[len - 1] != '\n' &&
                         (bundle->style == MB_STYLE_PYTHON || bundle->style == MB_STYLE_BINARY);
    mb_wake_all(&session->keyboard.changed);
}

int mb_debug_begin(struct mb_debug_session *session, struct mb_bundle *bundle,
                   const struct mb_buf *args, struct mb_error *err)
{
    const struct mb_console *console = session->context->runtime->hooks.console;
    mb_auto_reader struct mb_reader reader = {0};
    mb_auto_free char *heading = mb_format("%s | debugging %s\n", session->context->task->host,
                                           mb_json_get_string(bundle->manifest, "name"));

    if (!heading)
        return mb_fail_memory(err);
    if (session->environment)
        mb_write_environment(&reader.environment, session->environment);
    if (mb_payload_write(&reader.file, "", 0, bundle, args, err) < 0 ||
        mb_buf_check(&reader.environment, err) < 0 || mb_reader_parse(&reader, "", err) < 0)
        return -1;
    if (console->starting(console->context, &reader, err) < 0)
        return -1;
    console->write(console->context, heading, strlen(heading));
    return 0;
}

static json_t *debugger_environment(json_t *own)
{
    json_auto_t *environment = own ? json_copy(own) : json_object();

    return mb_json_set(environment, "MODBALL_CONSOLE", mb_json_string(FIFO_NAME)) < 0
               ? NULL
               : mb_take(&environment);
}

mb_waits json_t *mb_debug_run(struct mb_action_context *context, const struct mb_job *job,
                              const struct mb_job_hooks *hooks, const struct mb_placed_code *code,
                              struct mb_debug_session **current, struct mb_error *err)
{
    struct mb_runtime *runtime = context->runtime;
    struct mb_debug_session session = {context, code, context->environment,
                                       .keyboard.runtime = runtime};
    struct mb_coroutine_group relay = {0};
    json_auto_t *environment = mb_allocated(debugger_environment(context->environment), err);

    if (!runtime->hooks.console)
        return mb_fail_null(err, MB_ERR_INPUT, "a debugger needs a terminal");
    if (context->task->no_log)
        return mb_fail_null(err, MB_ERR_INPUT, "a debugger would show what no_log hides");
    if (!environment ||
        mb_coroutine_start(runtime->scheduler, &relay, relay_lines, &session, err) < 0)
        return NULL;
    *current = &session;
    context->environment = environment;

    const struct mb_outcome *outcome = mb_run_job(context, job, hooks, err);
    context->environment = session.environment;
    *current = NULL;
    session.keyboard.abandoned = true;
    mb_wake_all(&session.keyboard.changed);
    mb_coroutine_join(runtime->scheduler, &relay);
    mb_buf_free(&session.keyboard.line);
    json_object_del(context->failure, "module_stderr");
    return outcome ? mb_allocated(mb_result_of_debugged_module(outcome), err) : NULL;
}
