#include "action/plugin.h"

#include "action/registry.h"
#include "action/result.h"
#include "action/target.h"
#include "base/text.h"
#include "host/become.h"
#include "template/template.h"

#include <unistd.h>

/* The result's members that ask something of the strategy. */
static const char *const effects[] = {"add_host", "add_group", "parent_groups", "ansible_stats"};

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct mb_plugin_run *run = owner;
    const struct mb_runtime *runtime = run->context->runtime;
    size_t limit = mb_config_size(runtime->config, MB_CFG_MAX_OUTPUT);
    struct mb_error cause;

    if ((run->printed += len) <= limit) {
        if (runtime->hooks.print)
            runtime->hooks.print(runtime->hooks.context, is_stderr, data, len);
        return;
    }
    mb_fail(&cause, MB_ERR_LIMIT, "the action plugin printed more than the limit of %s",
            mb_size_text(limit));
    if (run->worker)
        mb_worker_abort(run->worker, &cause);
}

static json_t *describe_become(const struct mb_become *become)
{
    if (become->method == MB_BECOME_NONE)
        return json_null();
    return json_pack("{ss so so so so}", "become_method", mb_become_name(become), "become_user",
                     mb_json_string(mb_become_user(become)), "become_pass",
                     mb_json_string(become->password), "become_exe",
                     mb_json_string(become->executable), "become_flags",
                     mb_json_string(become->flags));
}

/* The options have the names of those of Ansible's ssh connection. */
static json_t *describe_target(const struct mb_target *target)
{
    const struct mb_endpoint *endpoint = &target->endpoint, *nominal = mb_target_nominal(target);
    const char *transport = endpoint->kind == MB_TRANSPORT_LOCAL  ? "local"
                            : endpoint->kind == MB_TRANSPORT_EXEC ? "container"
                                                                  : "ssh";

    return json_pack("{ss so s{so so so so so so so ss so sb sI}}", "transport", transport,
                     "become", describe_become(&target->become), "options", "host",
                     mb_json_string(nominal->address ? nominal->address : nominal->name), "port",
                     nominal->port ? json_integer(nominal->port) : json_null(), "remote_user",
                     mb_json_string(nominal->user), "password", mb_json_string(endpoint->password),
                     "private_key_file", mb_json_string(endpoint->private_key), "ssh_executable",
                     mb_json_string(endpoint->ssh_executable ? endpoint->ssh_executable : "ssh"),
                     "ssh_args", mb_json_string(endpoint->ssh_args), "ssh_common_args", "",
                     "ssh_extra_args", mb_json_string(endpoint->ssh_extra_args),
                     "host_key_checking", !endpoint->skip_host_key_check, "timeout",
                     (json_int_t)endpoint->timeout);
}

/* What is evaluated by now, under the names of the attributes of Ansible's task. */
static json_t *describe_evaluated(const struct mb_action_context *context)
{
    const struct mb_task *task = context->task;
    const struct mb_strv *collections = task->search.collections;
    bool is_interactive = context->runtime->hooks.prompter && tcgetpgrp(STDIN_FILENO) == getpgrp();

    return json_pack("{sO sO? so so so sb sb sb sI sI sI sb}", "args", context->args, "environment",
                     context->environment, "playbook_dir",
                     mb_json_string(task->search.playbook_dir ? task->search.playbook_dir : "."),
                     "collections", collections ? mb_json_from_strv(collections) : json_array(),
                     "delegate_to", mb_json_string(task->delegate), "check_mode", task->check_mode,
                     "diff", task->diff, "no_log", task->no_log, "timeout",
                     (json_int_t)task->timeout, "async_val", (json_int_t)task->async, "poll",
                     (json_int_t)task->poll, "is_interactive", is_interactive);
}

static const char *plugin_of(struct mb_runtime *runtime, const char *name,
                             const struct mb_search *search, struct mb_error *err)
{
    const struct mb_module *module = mb_runtime_find_module(runtime, name, search, err);

    return module ? module->action : NULL;
}

/* The task's time starts once the helper is ready, as it does once the host is logged in to. */
static mb_waits json_t *converse(struct mb_plugin_run *run, struct mb_error *err)
{
    struct mb_runtime *runtime = run->context->runtime;
    const struct mb_task *task = run->context->task;
    const char *plugin = plugin_of(runtime, task->module, &task->search, err);
    json_auto_t *description = plugin ? task->describe(task, err) : NULL;
    struct mb_worker_options options = {
        .program = "mb_action",
        .name = "the action plugin",
        .dirs = task->search.module_dirs,
        .marker_key = mb_templar_marker_key(runtime->templar),
        .serve = mb_plugin_serve,
        .output = on_output,
        .owner = run,
    };

    if (!description || !(run->worker = mb_worker_start(runtime->plugins, &options, err)))
        return NULL;
    run->started_ms = mb_now_ms();
    mb_worker_limit_time(run->worker, task->timeout);
    return mb_worker_call(run->worker,
                          json_pack("[soOoo]", "run", mb_json_string(plugin), description,
                                    describe_evaluated(run->context),
                                    describe_target(task->target)),
                          err);
}

static json_t *accept_result(struct mb_result *result, json_t *value, struct mb_error *err)
{
    int failed = 0;

    if (!json_is_object(value))
        return mb_fail_null(err, MB_ERR_INPUT, "the action plugin gave %s in place of a result",
                            mb_json_kind(value));
    for (size_t i = 0; i < MB_COUNT(effects); i++) {
        json_t *effect = json_object_get(value, effects[i]);

        if (effect && !result->effects)
            result->effects = json_object();
        if (effect)
            failed |= mb_json_set(result->effects, effects[i], json_incref(effect));
    }
    /* As for any action, a status other than 0 is a failure unless the result says otherwise. */
    if (!json_object_get(value, "failed") && json_integer_value(json_object_get(value, "rc")))
        failed |= mb_json_set(value, "failed", json_true());
    return failed ? mb_fail_memory_null(err) : json_incref(value);
}

static mb_waits json_t *run_plugin(struct mb_action_context *context, struct mb_error *err)
{
    struct mb_plugin_run run = {.context = context};
    json_auto_t *value = converse(&run, err);

    mb_worker_free(run.worker);
    mb_plugin_remove_tempdirs(&run);
    if (value)
        return accept_result(context->result, value, err);
    if (err->code != MB_ERR_TIMEOUT)
        return NULL;
    return mb_result_of_failure(&(struct mb_outcome){.error = err, .timed_out = true},
                                context->task->timeout);
}

const struct mb_action mb_action_plugin = {.run = run_plugin, .can_async = true};

bool mb_task_has_plugin(struct mb_runtime *runtime, const char *module,
                        const struct mb_search *search)
{
    struct mb_error unused;

    return plugin_of(runtime, module, search, &unused) &&
           mb_action_for(runtime, module, NULL, search, &unused) == &mb_action_plugin;
}

static mb_waits json_t *ask_of_plugin(struct mb_runtime *runtime, const char *plugin,
                                      const struct mb_search *search, unsigned timeout)
{
    struct mb_worker_options options = {
        .program = "mb_action", .name = "the action plugin", .dirs = search->module_dirs};
    struct mb_error unused;
    struct mb_worker *worker = mb_worker_start(runtime->plugins, &options, &unused);

    if (!worker)
        return NULL;
    mb_worker_limit_time(worker, timeout);
    json_t *answer = mb_worker_call(
        worker, json_pack("[so]", "bypasses_host_loop", mb_json_string(plugin)), &unused);
    mb_worker_free(worker);
    return answer;
}

mb_waits bool mb_task_bypasses_host_loop(struct mb_runtime *runtime, const char *module,
                                         const struct mb_search *search, unsigned timeout)
{
    mb_auto_buf struct mb_buf key = {0};
    struct mb_error unused;
    const char *plugin = plugin_of(runtime, module, search, &unused);

    mb_buf_printf(&key, "%s\n", plugin);
    mb_strv_join(search->module_dirs, "\n", &key);
    if (!json_object_get(runtime->bypassing, mb_buf_str(&key)))
        mb_json_set(runtime->bypassing, mb_buf_str(&key),
                    ask_of_plugin(runtime, plugin, search, timeout));
    return json_is_true(json_object_get(runtime->bypassing, mb_buf_str(&key)));
}
