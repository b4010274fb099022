/* The life of a call: its start, its steps and its result. */
#include "action/registry.h"

#include "module/args.h"

static void deliver(uv_handle_t *timer)
{
    struct mb_call *call = timer->data;
    json_auto_t *value = call->result;
    struct mb_result result = {
        .status = value ? mb_status_of(value) : MB_STATUS_FAILED,
        .value = value,
        .runner = call->runner,
        .kept = call->kept,
        .elapsed_ms = mb_now_ms() - call->started_ms,
        .variables = call->variables,
    };

    mb_list_remove(&call->node);
    if (call->state && call->action->release)
        call->action->release(call->state);
    call->done(call->owner, &result);
    json_decref(call->args);
    json_decref(call->variables);
    json_decref(call->environment);
    json_decref(call->run.args);
    free(call->state);
    free(call->kept);
    free(call);
}

int mb_call_finish(struct mb_call *call, json_t *result)
{
    struct mb_error err;

    if (!json_object_get(result, "changed") && mb_json_set(result, "changed", json_false()) < 0) {
        json_decref(result);
        mb_fail_memory(&err);
        result = mb_result_from_error(&err);
    }
    call->result = result;
    uv_close((uv_handle_t *)&call->timer, deliver);
    return 0;
}

int mb_call_pass_on(struct mb_call *call, json_t *result, struct mb_error *err)
{
    (void)err;
    return mb_call_finish(call, json_incref(result));
}

void mb_call_resume(struct mb_call *call, json_t *result)
{
    struct mb_error err;

    if (call->next(call, result, &err) < 0)
        mb_call_finish(call, mb_result_from_error(&err));
    json_decref(result);
}

static void on_slept(uv_timer_t *timer)
{
    mb_call_resume(timer->data, NULL);
}

int mb_call_sleep(struct mb_call *call, uint64_t ms, mb_step *next)
{
    call->next = next;
    uv_timer_start(&call->timer, on_slept, call->runtime->cancelled ? 0 : ms, 0);
    return 0;
}

void mb_call_wake(struct mb_call *call)
{
    if (uv_is_active((uv_handle_t *)&call->timer))
        uv_timer_start(&call->timer, on_slept, 0, 0);
}

static json_t *as_text(const json_t *value)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_json_add_str(&text, value);
    return mb_json_from_buf(&text);
}

const char *mb_call_text(struct mb_call *call, const char *name)
{
    const json_t *value = json_object_get(call->args, name);

    if (value && !json_is_null(value) && !mb_json_is_string(value))
        mb_json_set(call->args, name, as_text(value));
    return mb_json_get_string(call->args, name);
}

int mb_call_bool(const struct mb_call *call, const char *name, bool *value, struct mb_error *err)
{
    const json_t *given = json_object_get(call->args, name);

    if (!given || json_is_null(given) || mb_json_to_bool(given, value))
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "'%s' must be true or false", name);
}

static int read_environment(struct mb_call *call, struct mb_error *err)
{
    const char *name;
    json_t *value;

    if (json_object_size(call->task->environment) && !(call->environment = json_object()))
        return mb_fail_memory(err);
    json_object_foreach(call->task->environment, name, value) {
        json_t *text = as_text(value);
        if (mb_json_set(call->environment, name, text) < 0)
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
static int refuse_nul(const struct mb_call *call, struct mb_error *err)
{
    static const char *const names[] = {"src", "dest",       "creates",
                                        "cmd", "executable", MB_RAW_PARAMS};

    for (size_t i = 0; i < MB_COUNT(names); i++) {
        const json_t *value = json_object_get(call->args, names[i]);
        if (mb_json_is_string(value) &&
            strlen(json_string_value(value)) < mb_json_text_length(value))
            return mb_fail(err, MB_ERR_INPUT, "'%s' holds a NUL, which no path or command can",
                           names[i]);
    }
    return 0;
}

static int begin(struct mb_call *call, json_t *none, struct mb_error *err)
{
    const struct mb_task *task = call->task;

    if (call->runtime->cancelled)
        return mb_fail(err, MB_ERR_HOST, "the task was cancelled before it started");
    if (!call->action && !(call->action = mb_action_for(call->runtime, task->module, task->args,
                                                        &task->search, err)))
        return -1;
    if (task->async && !call->action->can_async)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "%s cannot run as an async job", task->module);
    if (task->async && task->check_mode)
        return mb_fail(err, MB_ERR_INPUT, "check mode and async cannot be used on the same task");
    if (!(call->args = task->args ? json_copy(task->args) : json_object()) ||
        (call->action->state_size && !(call->state = calloc(1, call->action->state_size))))
        return mb_fail_memory(err);
    if (read_environment(call, err) < 0 || (call->action->reads_names && refuse_nul(call, err) < 0))
        return -1;
    call->runner = "controller";
    return call->action->start(call, none, err);
}

static int start(struct mb_runtime *runtime, const struct mb_action *action,
                 const struct mb_task *task,
                 void (*done)(void *owner, const struct mb_result *result), void *owner,
                 struct mb_error *err)
{
    struct mb_call *call = malloc(sizeof *call);

    if (!call)
        return mb_fail_memory(err);
    *call = (struct mb_call){
        .runtime = runtime,
        .task = task,
        .action = action,
        .done = done,
        .owner = owner,
        .next = begin,
        .started_ms = mb_now_ms(),
    };
    mb_list_append(&runtime->calls, &call->node);
    uv_timer_init(runtime->loop, &call->timer);
    call->timer.data = call;
    mb_call_resume(call, NULL);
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
