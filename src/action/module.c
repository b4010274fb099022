/* Running one module: the real one, or the stub's own. */
#include "action/registry.h"

#include "action/result.h"
#include "base/text.h"
#include "module/args.h"
#include "payload/packer.h"
#include "payload/stubs.h"
#include "template/template.h"

static bool has_python_style(const struct mb_module *module)
{
    return module && module->style == MB_STYLE_PYTHON;
}

/* Sets what is installed under this name, and the stub's twin of it. Either may be NULL. */
static int find(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                const struct mb_module **module, const char **native, struct mb_error *err)
{
    *module = mb_find_module(runtime->finder, name, search->module_dirs, search->collections, err);
    if (!*module && err->code != MB_ERR_NOT_FOUND)
        return -1;
    *native = !*module             ? mb_args_short_name(name)
              : (*module)->builtin ? (*module)->short_name
                                   : NULL;
    if (*native && !mb_stubs_support(runtime->stubs, *native, NULL))
        *native = NULL;
    return *module || *native ? 0 : -1;
}

int mb_module_check(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                    struct mb_error *err)
{
    const struct mb_module *module;
    const char *native;

    if (find(runtime, name, search, &module, &native, err) < 0)
        return -1;
    /* Packing finds a missing import, and what cannot run at all. It is kept for the task. */
    return native || mb_pack_module(runtime->packer, module, true, err) ? 0 : -1;
}

/* The name of the program in a script's #! line, or NULL. */
static const char *program_of(const struct mb_bundle *bundle)
{
    const json_t *words = json_object_get(bundle->manifest, "interpreter");
    const char *path = json_string_value(json_array_get(words, 0));

    return path ? mb_basename(path) : NULL;
}

/* ansible_B_interpreter replaces the program B in a script's #! line. */
static int find_interpreter(const struct mb_action_context *context, const struct mb_bundle *bundle,
                            json_t **chosen, struct mb_error *err)
{
    const char *program = program_of(bundle);

    if (!program || !context->task->scope || mb_streq(program, "python"))
        return 0;
    mb_auto_free char *variable = mb_format("ansible_%s_interpreter", program);
    if (!variable)
        return mb_fail_memory(err);
    if (!mb_scope_has(context->task->scope, variable))
        return 0;
    return (*chosen = mb_template_variable(context->task->scope, variable, err)) ? 0 : -1;
}

static struct mb_bundle *choose_code(const struct mb_action_context *context,
                                     const struct mb_runner *runner, struct mb_error *err)
{
    struct mb_packer *packer = context->runtime->packer;

    if (runner->is_stub && context->native)
        return mb_pack_native(packer, context->native, err);
    if (context->module && !(runner->is_stub && has_python_style(context->module)))
        return mb_pack_module(packer, context->module, runner->inflates, err);
    mb_fail(err, MB_ERR_UNSUPPORTED, "%s cannot run under this host's runner", context->job.name);
    return NULL;
}

static int place_uploads(struct mb_action_context *context, const char *dir)
{
    const struct mb_module_run *run = &context->run;

    if (run->place)
        return run->place(context, run->args, dir);
    return run->upload_count
               ? mb_json_set(run->args, "src", mb_json_format("%s/%s", dir, run->uploads[0].name))
               : 0;
}

struct mb_bundle *mb_module_prepare(void *owner, const struct mb_runner *runner, const char *dir,
                                    struct mb_buf *args, struct mb_error *err)
{
    struct mb_action_context *context = owner;
    const struct mb_runtime *runtime = context->runtime;
    const struct mb_task *task = context->task;
    struct mb_bundle *bundle = choose_code(context, runner, err);
    mb_auto_free char *tmpdir = mb_format("%s/", dir);
    json_auto_t *interpreter = NULL;
    struct mb_error unused;

    if (!bundle || find_interpreter(context, bundle, &interpreter, err) < 0)
        return NULL;
    if (!tmpdir || place_uploads(context, dir) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    if (bundle->style == MB_STYLE_NATIVE)
        mb_log(runtime->hooks.log, MB_LOG_TRACE, task->host, "Using native module %s",
               context->native);
    else
        mb_log(runtime->hooks.log, MB_LOG_TRACE, task->host, "Using module file %s",
               context->module->path);

    struct mb_invocation invocation = {
        .module_name = context->run.name ? context->run.name : task->module,
        .check_mode = task->check_mode,
        .diff = task->diff,
        .no_log = task->no_log || mb_config_bool(runtime->config, MB_CFG_NO_TARGET_SYSLOG),
        .keep_remote_files = context->job.keep,
        .verbosity = runtime->hooks.log ? runtime->hooks.log->verbosity : 0,
        .tmpdir = tmpdir,
        .remote_tmp = task->target->remote_tmp,
        .shell_executable = mb_config_string(runtime->config, MB_CFG_EXECUTABLE),
        .syslog_facility = mb_config_string(runtime->config, MB_CFG_SYSLOG_FACILITY),
        .interpreter = json_string_value(interpreter),
    };
    if (mb_args_write(args, context->run.args, &invocation,
                      mb_finder_installation(runtime->finder, &unused), err) < 0)
        return NULL;
    return bundle;
}

/* "python" in a script's #! line means the runner's own, whichever links are open. */
static bool is_python_script(const struct mb_action_context *context)
{
    struct mb_error unused;
    const struct mb_bundle *bundle =
        mb_pack_module(context->runtime->packer, context->module, true, &unused);

    return bundle && mb_streq(program_of(bundle), "python");
}

/* An upload may be a secret too, such as copy's content, and the payload is no use without it. */
static bool should_keep(const struct mb_action_context *context)
{
    if (!mb_config_bool(context->runtime->config, MB_CFG_KEEP_REMOTE_FILES))
        return false;
    if (!context->task->no_log || !context->run.upload_count)
        return true;
    mb_log(context->runtime->hooks.log, MB_LOG_WARNING, context->task->host,
           "not keeping the files that a no_log task uploads, nor their payload");
    return false;
}

static enum mb_runner_preference preference_of(const struct mb_action_context *context)
{
    const struct mb_runtime *runtime = context->runtime;
    bool prefer_native = mb_config_bool(runtime->config, MB_CFG_PREFER_NATIVE);

    if (!context->module)
        return MB_NEED_STUB;
    if (!has_python_style(context->module))
        return is_python_script(context) ? MB_PREFER_PYTHON : MB_PREFER_OPEN;
    if (!context->native)
        return MB_NEED_PYTHON;
    return prefer_native && mb_stubs_support(runtime->stubs, context->native, context->run.args)
               ? MB_PREFER_STUB
               : MB_PREFER_PYTHON;
}

static json_t *interpret(struct mb_action_context *context, const struct mb_outcome *outcome)
{
    (void)context;
    return mb_result_of_module(outcome);
}

int mb_execute_module(struct mb_action_context *context, const struct mb_module_run *run,
                      mb_step *next, struct mb_error *err)
{
    const struct mb_task *task = context->task;
    const char *name = run->name ? run->name : task->module;

    json_decref(context->run.args);
    context->run = *run;
    if (!run->args)
        return mb_fail_memory(err);
    if (find(context->runtime, name, &task->search, &context->module, &context->native, err) < 0)
        return -1;

    struct mb_job job = {
        .kind = MB_JOB_RUN,
        .name = context->module ? context->module->short_name : context->native,
        .preference = preference_of(context),
        .needs_full_stub = mb_stubs_need_full(context->runtime->stubs, context->native),
        .uploads = run->uploads,
        .upload_count = run->upload_count,
        .needs_exec =
            run->needs_exec || (context->module && context->module->style == MB_STYLE_BINARY),
        .keep = should_keep(context),
    };
    if (job.preference == MB_NEED_PYTHON && mb_streq(task->target->interpreter, "stub"))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s is a Python module, and the stub has no native version of it; "
                       "'modball modules --native' lists those that it has",
                       context->module->name);
    if (task->async && !run->is_probe)
        return mb_async_start(context, &job, next, err);
    return mb_action_job(context, &job, interpret, next, err);
}

static int start(struct mb_action_context *context, json_t *none, struct mb_error *err)
{
    (void)none;
    return mb_execute_module(context, &(struct mb_module_run){.args = json_incref(context->args)},
                             mb_action_pass_on, err);
}

const struct mb_action mb_action_module = {.start = start, .can_async = true};
