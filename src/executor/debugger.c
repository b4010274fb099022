#include "executor/debugger.h"

#include "executor/task_keywords.h"
#include "playbook/loader.h"

#include <ctype.h>

#define MENU "[d]ebug it, [r]un it again, [c]ontinue or [q]uit? "
#define SHORT_MENU "[r]un it again, [c]ontinue or [q]uit? "

void mb_debug_task(struct mb_task *task)
{
    task->debugged = true;
    task->timeout = task->async = 0;
}

/* As in Ansible, the keyword beats the flag, and only the keyword stops at an ignored failure. */
static mb_waits bool should_stop(const struct mb_item *item)
{
    const struct mb_node *task = item->plan->task;
    struct mb_error unused;
    json_auto_t *keyword = mb_evaluate_keyword(task, MB_KW_DEBUGGER, item->scope, &unused);
    bool ignored = false;

    if (mb_json_is_string(keyword))
        return mb_streq(json_string_value(keyword), "on_failed");
    return item->plan->vars->project->options.debug == MB_DEBUG_FAILED &&
           !(mb_evaluate_flag(task, MB_KW_IGNORE_ERRORS, item->scope, &ignored, &unused) == 0 &&
             ignored);
}

static void show(const struct mb_console *console, const struct mb_item *item,
                 const struct mb_result *result)
{
    console->show(console->context, item->params.task.host, result->value, item->no_log);
}

/* Its result is only shown: the task has still failed. */
static mb_waits void run_under_debugger(struct mb_runtime *runtime,
                                        const struct mb_console *console,
                                        const struct mb_item *item)
{
    mb_auto_result struct mb_result result = {0};
    struct mb_task task = item->params.task;
    struct mb_error unused;

    mb_debug_task(&task);
    if (mb_task_run(runtime, &task, &result, &unused) == 0)
        show(console, item, &result);
}

static bool has_module(const struct mb_item *item, const struct mb_result *failure)
{
    return !item->no_log &&
           (mb_streq(failure->runner, "python") || mb_streq(failure->runner, "stub"));
}

/* Before each run the modules are read anew, so that an edit made meanwhile counts. */
static mb_waits bool converse(struct mb_runtime *runtime, const struct mb_console *console,
                              const struct mb_item *item, const struct mb_result *failure)
{
    bool can_debug = has_module(item, failure);

    show(console, item, failure);
    for (;;) {
        mb_auto_buf struct mb_buf answer = {0};
        if (!mb_console_ask(runtime, can_debug ? MENU : SHORT_MENU, &answer))
            return false;

        int choice = tolower((unsigned char)*mb_buf_str(&answer));
        if (choice == 'q')
            mb_runtime_cancel(runtime);
        if (choice == 'q' || choice == 'c')
            return false;
        if (choice == 'r' || (choice == 'd' && can_debug))
            mb_runtime_reload_modules(runtime);
        if (choice == 'r')
            return true;
        if (choice == 'd' && can_debug)
            run_under_debugger(runtime, console, item);
    }
}

mb_waits bool mb_debugger_repeats(struct mb_item *item, const struct mb_result *failure)
{
    const struct mb_run_options *options = &item->plan->vars->project->options;

    if (!should_stop(item) || mb_runtime_cancelled(options->runtime))
        return false;

    const struct mb_console *console = mb_console_acquire(options->runtime);
    if (!console)
        return false;
    bool again = !mb_runtime_cancelled(options->runtime) &&
                 converse(options->runtime, console, item, failure);
    mb_console_release(options->runtime);
    return again;
}
