/* The life of a call: its start, its steps and its result. */
#include "action/registry.h"

#include "module/args.h"

static void deliver(uv_handle_t *timer)
{
    struct mb_action_context *context = timer->data;
    json_auto_t *value = context->result;
    struct mb_result result = {
        .status = value ? mb_status_of(value) : MB_STATUS_FAILED,
        .value = value,
        .runner = context->runner,
        .kept = context->kept,
        .elapsed_ms = mb_now_ms() - context->started_ms,
        .variables = context->variables,
    };

    mb_list_remove(&context->node);
    if (context->state && context->action->release)
        context->action->release(context->state);
    context->done(context->owner, &result);
    json_decref(context->args);
    json_decref(context->variables);
    json_decref(context->environment);
    json_decref(context->run.args);
    free(context->state);
    free(context->kept);
    free(context);
}

int mb_action_finish(struct mb_action_context *context, json_t *result)
{
    struct mb_error err;

    if (!json_object_get(result, "changed") && mb_json_set(result, "changed", json_false()) < 0) {
        json_decref(result);
        mb_fail_memory(&err);
        result = mb_result_from_error(&err);
    }
    context->result = result;
    uv_close((uv_handle_t *)&context->timer, deliver);
    return 0;
}

int mb_action_pass_on(struct mb_action_context *context, json_t *result, struct mb_error *err)
{
    (void)err;
    return mb_action_finish(context, json_incref(result));
}

void mb_action_resume(struct mb_action_context *context, json_t *result)
{
    struct mb_error err;

    if (context->next(context, result, &err) < 0)
        mb_action_finish(context, mb_result_from_error(&err));
    json_decref(result);
}

static void on_slept(uv_timer_t *timer)
{
    mb_action_resume(timer->data, NULL);
}

int mb_action_sleep(struct mb_action_context *context, uint64_t ms, mb_step *next)
{
    context->next = next;
    uv_timer_start(&context->timer, on_slept, context->runtime->cancelled ? 0 : ms, 0);
    return 0;
}

void mb_action_wake(struct mb_action_context *context)
{
    if (uv_is_active((uv_handle_t *)&context->timer))
        uv_timer_start(&context->timer, on_slept, 0, 0);
}

static json_t *as_text(const json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_add_str(&text, value);
    return mb_json_from_buf(&text);
}

const char *mb_action_text(struct mb_action_context *context, const char *name)
{
    const json_t *value = json_object_get(context->args, name);

    if (value && !json_is_null(value) && !mb_json_is_string(value))
        mb_json_set(context->args, name, as_text(value));
    return mb_json_get_string(context->args, name);
}

int mb_action_bool(const struct mb_action_context *context, const char *name, bool *value,
                   struct mb_error *err)
{
    const json_t *given = json_object_get(context->args, name);

    if (!given || json_is_null(given) || mb_json_to_bool(given, value))
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "'%s' must be true or false", name);
}

static int read_environment(struct mb_action_context *context, struct mb_error *err)
{
    const char *name;
    json_t *value;

    if (json_object_size(context->task->environment) && !(context->environment = json_object()))
        return mb_fail_memory(err);
    json_object_foreach(context->task->environment, name, value) {
        json_t *text = as_text(value);
        if (mb_json_set(context->environment, name, text) < 0)
            return mb_fail_memory(err);
        if (!*name || strchr(name, '=') ||
            strlen(json_string_value(text)) != json_string_length(text))
            return mb_fail(err, MB_ERR_INPUT,
                           "cannot set '%s' in the environment: a name may not be empty or hold "
                           "'=', and a value may not hold a NUL",
                           name);
    }
    return 0;
}

/* As a C string, such a path or command would silently become a shorter one. */
static int refuse_nul(const struct mb_action_context *context, struct mb_error *err)
{
    static const char *const names[] = {"src", "dest",       "creates",
                                        "cmd", "executable", MB_RAW_PARAMS};

    for (size_t i = 0; i < MB_COUNT(names); i++) {
        const json_t *value = json_object_get(context->args, names[i]);
        if (mb_json_is_string(value) &&
            strlen(json_string_value(value)) < mb_json_text_length(value))
            return mb_fail(err, MB_ERR_INPUT, "'%s' holds a NUL, which no path or command can",
                           names[i]);
    }
    return 0;
}

static int begin(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    const struct mb_task *task = context->task;

    if (context->runtime->cancelled)
        return mb_fail(err, MB_ERR_HOST, "the task was cancelled before it started");
    if (!context->action && !(context->action = mb_action_for(context->runtime, task->module,
                                                              task->args, &task->search, err)))
        return -1;
    if (task->async && !context->action->can_async)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s cannot run as an async job", task->module);
    if (task->async && task->check_mode)
        return mb_fail(err, MB_ERR_INPUT, "check mode and async cannot be used on the same task");
    if (!(context->args = task->args ? json_copy(task->args) : json_object()) ||
        (context->action->state_size && !(context->state = calloc(1, context->action->state_size))))
        return mb_fail_memory(err);
    if (read_environment(context, err) < 0 ||
        (context->action->reads_names && refuse_nul(context, err) < 0))
        return -1;
    context->runner = "controller";
    return context->action->start(context, none, err);
}

static int start(struct mb_runtime *runtime, const struct mb_action *action,
                 const struct mb_task *task,
                 void (*done)(void *owner, const struct mb_result *result), void *owner,
                 struct mb_error *err)
{
    struct mb_action_context *context = malloc(sizeof *context);

    if (!context)
        return mb_fail_memory(err);
    *context = (struct mb_action_context){
        .runtime = runtime,
        .task = task,
        .action = action,
        .done = done,
        .owner = owner,
        .next = begin,
        .started_ms = mb_now_ms(),
    };
    mb_list_append(&runtime->calls, &context->node);
    uv_timer_init(runtime->loop, &context->timer);
    context->timer.data = context;
    mb_action_resume(context, NULL);
    return 0;
}

int mb_task_start(struct mb_runtime *runtime, const struct mb_task *task,
                  void (*done)(void *owner, const struct mb_result *result), void *owner,
                  struct mb_error *err)
{
    return start(runtime, NULL, task, done, owner, err);
}

int mb_clean_start(struct mb_runtime *runtime, const struct mb_task *task,
                   void (*done)(void *owner, const struct mb_result *result), void *owner,
                   struct mb_error *err)
{
    return start(runtime, &mb_action_clean, task, done, owner, err);
}

const char *mb_task_expression_argument(const char *module)
{
    const char *name = mb_args_short_name(module);

    return mb_streq(name, "assert") ? "that" : mb_streq(name, "debug") ? "var" : NULL;
}

int mb_task_check(struct mb_runtime *runtime, const char *module, const json_t *args,
                  const struct mb_search *search, struct mb_error *err)
{
    const struct mb_action *action =
        mb_action_for(runtime, module, args, search ? search : &(struct mb_search){0}, err);

    if (!action)
        return -1;
    mb_action_warn_of_ignored(action, module, args, runtime->hooks.log);
    return 0;
}
