/* One task's action, from its arguments to its result. */
#include "action/job.h"
#include "action/registry.h"
#include "action/result.h"

#include "config/config.h"
#include "module/args.h"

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

int mb_environment_add(json_t **environment, json_t *variables, struct mb_error *err)
{
    const char *name;
    json_t *value;

    if (json_object_size(variables) && !*environment && !(*environment = json_object()))
        return mb_fail_memory(err);
    json_object_foreach(variables, name, value) {
        json_t *text = as_text(value);
        if (mb_json_set(*environment, name, text) < 0)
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

static mb_waits json_t *run_action(struct mb_action_context *context, struct mb_error *err)
{
    const struct mb_task *task = context->task;

    if (mb_runtime_cancelled(context->runtime))
        return mb_fail_null(err, MB_ERR_HOST, "the task was cancelled before it started");

    const struct mb_action *action =
        mb_action_for(context->runtime, task->module, task->args, &task->search, err);
    if (!action)
        return NULL;
    if (task->async && !action->can_async)
        return mb_fail_null(err, MB_ERR_UNSUPPORTED, "%s cannot run as an async job", task->module);
    if (task->async && task->check_mode)
        return mb_fail_null(err, MB_ERR_INPUT,
                            "check mode and async cannot be used on the same task");
    if (!(context->args = json_copy(task->args)))
        return mb_fail_memory_null(err);
    if (mb_environment_add(&context->environment, context->runtime->environment, err) < 0 ||
        mb_environment_add(&context->environment, task->environment, err) < 0 ||
        (action->reads_names && refuse_nul(context, err) < 0))
        return NULL;
    context->result->runner = MB_RUNNER_CONTROLLER;
    return action->run(context, err);
}

mb_waits int mb_task_run(struct mb_runtime *runtime, const struct mb_task *task,
                         struct mb_result *result, struct mb_error *err)
{
    struct mb_action_context context = {.runtime = runtime, .task = task, .result = result};

    if (!(result->value = run_action(&context, err)))
        result->value = context.failure ? mb_take(&context.failure) : mb_result_from_error(err);
    if (mb_config_bool(runtime->config, MB_CFG_KEEP_FAILED) ||
        mb_config_bool(runtime->config, MB_CFG_KEEP_REMOTE_FILES))
        mb_result_note_keeping(result->value);
    result->status = mb_status_of(result->value);
    mb_forget_job(&context);
    json_decref(context.args);
    json_decref(context.environment);
    if (!json_object_get(result->value, "changed") &&
        mb_json_set(result->value, "changed", json_false()) < 0)
        return mb_fail_memory(err);
    return 0;
}

void mb_result_free(struct mb_result *result)
{
    json_decref(result->value);
    json_decref(result->variables);
    json_decref(result->effects);
    free(result->kept);
    free(result->discovered_python);
    json_decref(result->kept_access);
    mb_strv_free(&result->all_kept);
    *result = (struct mb_result){0};
}
