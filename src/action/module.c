#include "action/module.h"

#include "action/invocation.h"
#include "action/payload_run.h"
#include "action/python_needs.h"
#include "action/registry.h"
#include "base/text.h"
#include "host/target.h"
#include "module/args.h"
#include "payload/packer.h"
#include "payload/stubs.h"
#include "payload/variant.h"

/* A module on its way to the host. */
struct launch {
    struct mb_action_context *context;
    const struct mb_module_run *run;
    const struct mb_module *module; /* what `run` names, if it is installed */
    const char *native;             /* and the stub's own version, if that can serve */
    struct mb_job job;
    struct mb_target target; /* of the job, if that is not the task's */
};

static bool has_python_style(const struct mb_module *module)
{
    return module && module->style == MB_STYLE_PYTHON;
}

int mb_module_find(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                   const struct mb_module **module, const char **native, struct mb_error *err)
{
    *module = mb_runtime_find_module(runtime, name, search, err);
    if (!*module && err->code != MB_ERR_NOT_FOUND)
        return -1;
    *native = !*module             ? mb_args_short_name(name)
              : (*module)->builtin ? (*module)->short_name
                                   : (*module)->name;
    *native = mb_stubs_twin(runtime->stubs, *native);
    return *module || *native ? 0 : -1;
}

int mb_module_check(struct mb_runtime *runtime, const char *name, const struct mb_search *search,
                    struct mb_error *err)
{
    const struct mb_module *module;
    const char *native;

    if (mb_module_find(runtime, name, search, &module, &native, err) < 0)
        return -1;
    /* Packing finds a missing import, and what cannot run at all. It is kept for the task. */
    return native || mb_pack_module(runtime->packer, module, true, err) ? 0 : -1;
}

/* The program in a script's #! line, or NULL. */
static const char *program_of(const struct mb_bundle *bundle)
{
    const json_t *words = json_object_get(bundle->manifest, "interpreter");

    return json_string_value(json_array_get(words, 0));
}

static struct mb_bundle *choose_code(const struct launch *launch, const struct mb_runner *runner,
                                     struct mb_error *err)
{
    struct mb_packer *packer = launch->context->runtime->packer;

    if (runner->is_stub && launch->native)
        return mb_pack_native(packer, launch->native, err);
    if (launch->module && !(runner->is_stub && has_python_style(launch->module))) {
        const struct mb_module *module =
            mb_module_variant(launch->context->runtime->finder, launch->module, runner->arch, err);
        return module ? mb_pack_module(packer, module, runner->inflates, err) : NULL;
    }
    mb_fail(err, MB_ERR_UNSUPPORTED, "%s cannot run under this host's runner", launch->job.name);
    return NULL;
}

/* The packer keeps what it makes. A failure is met again, and reported, when the code is chosen. */
static void pack_ahead(void *arg)
{
    const struct launch *launch = arg;
    struct mb_packer *packer = launch->context->runtime->packer;
    enum mb_runner_preference preference =
        mb_runner_preference_for(launch->context->task->target, launch->job.preference);
    struct mb_error unused;

    if (launch->native && mb_prefers_stub(preference))
        mb_pack_native(packer, launch->native, &unused);
    else if (has_python_style(launch->module))
        mb_pack_module(packer, launch->module, true, &unused);
}

static int name_uploads(const struct launch *launch, const char *dir)
{
    const struct mb_module_run *run = launch->run;

    if (run->name_uploads)
        return run->name_uploads(run->arg, run->args, dir);
    return run->upload_count
               ? mb_json_set(run->args, "src", mb_json_format("%s/%s", dir, run->uploads[0].name))
               : 0;
}

static mb_waits struct mb_bundle *prepare(void *arg, const struct mb_runner *runner,
                                          const char *dir, struct mb_buf *args,
                                          struct mb_error *err)
{
    const struct launch *launch = arg;
    const struct mb_runtime *runtime = launch->context->runtime;
    const struct mb_task *task = launch->context->task;
    struct mb_bundle *bundle = choose_code(launch, runner, err);
    mb_auto_free char *tmpdir = mb_format("%s/", dir);
    mb_auto_free char *interpreter = NULL;
    mb_auto_strv struct mb_strv strings = {0};
    struct mb_error unused;

    if (!bundle || mb_interpreter_variable(task, program_of(bundle), &interpreter, err) < 0)
        return NULL;
    if (!tmpdir || name_uploads(launch, dir) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    if (runner->is_stub && !task->target->carry_python &&
        (launch->job.preference == MB_PREFER_PYTHON || mb_streq(task->target->interpreter, "stub")))
        mb_warn_of_python_tasks(launch->context->runtime, task->target->endpoint.name);
    if (bundle->style == MB_STYLE_NATIVE)
        mb_log(runtime->hooks.log, MB_LOG_TRACE, task->host, "Using native module %s",
               launch->native);
    else
        mb_log(runtime->hooks.log, MB_LOG_TRACE, task->host, "Using module file %s",
               launch->module->path);

    struct mb_invocation invocation = mb_invocation_from_config(runtime->config);
    invocation.module_name = launch->run->name ? launch->run->name : task->module;
    invocation.keep_remote_files = launch->job.keep;
    invocation.tracebacks = task->debugged;
    invocation.tmpdir = tmpdir;
    invocation.interpreter = interpreter;
    if (mb_describe_invocation(launch->context, &invocation, &strings, err) < 0 ||
        mb_args_write(args, launch->run->args, &invocation,
                      mb_finder_installation(runtime->finder, &unused), err) < 0)
        return NULL;
    return bundle;
}

/* "python" in a script's #! line means the runner's own, whichever links are open. */
static bool is_python_script(const struct launch *launch)
{
    struct mb_error unused;
    const struct mb_bundle *bundle =
        mb_pack_module(launch->context->runtime->packer, launch->module, true, &unused);

    return bundle && program_of(bundle) && mb_streq(mb_basename(program_of(bundle)), "python");
}

static enum mb_runner_preference preference_of(const struct launch *launch)
{
    const struct mb_runtime *runtime = launch->context->runtime;
    bool prefer_native =
        mb_config_bool(runtime->config, MB_CFG_PREFER_NATIVE) && !launch->context->task->debugged;

    if (!launch->module)
        return MB_NEED_STUB;
    /* What the stub cannot run is worth carrying a Python for. */
    enum mb_runner_preference python =
        launch->context->task->target->carry_python ? MB_NEED_PYTHON : MB_PREFER_PYTHON;
    if (!has_python_style(launch->module))
        return is_python_script(launch) ? python : MB_PREFER_OPEN;
    if (!launch->native)
        return MB_NEED_PYTHON;
    if (!mb_stubs_support(runtime->stubs, launch->native, launch->run->args))
        return python;
    return prefer_native ? MB_PREFER_STUB : MB_PREFER_PYTHON;
}

static int plan_job(struct launch *launch, struct mb_error *err)
{
    const struct mb_module_run *run = launch->run;
    const struct mb_task *task = launch->context->task;

    if (mb_module_find(launch->context->runtime, run->name ? run->name : task->module,
                       &task->search, &launch->module, &launch->native, err) < 0)
        return -1;
    launch->job = (struct mb_job){
        .kind = MB_JOB_RUN,
        .name = launch->module ? launch->module->short_name : launch->native,
        .preference = preference_of(launch),
        .needs_full_stub = mb_stubs_need_full(launch->context->runtime->stubs, launch->native),
        .compare = run->compare,
        .uploads = run->uploads,
        .upload_count = run->upload_count,
        .needs_exec =
            run->needs_exec || (launch->module && launch->module->style == MB_STYLE_BINARY),
    };
    if (launch->job.preference == MB_NEED_PYTHON && mb_streq(task->target->interpreter, "stub") &&
        !task->target->carry_python)
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "%s is a Python module, and the stub has no native version of it; "
                       "'modball modules --native' lists those that it has",
                       launch->module->name);
    return 0;
}

/* A Python module's #! line may ask for a Python of its own, and so for another link. */
static mb_waits int follow_shebang(struct launch *launch, struct mb_buf *python,
                                   struct mb_error *err)
{
    const struct mb_task *task = launch->context->task;

    if (launch->job.preference != MB_NEED_PYTHON)
        return 0;
    if (mb_python_of_module(task, launch->module, python, err) < 0)
        return -1;
    if (python->len > 0) {
        launch->target = *task->target;
        launch->target.interpreter = python->data;
        launch->job.target = &launch->target;
    }
    return 0;
}

mb_waits json_t *mb_execute_module(struct mb_action_context *context,
                                   const struct mb_module_run *run, struct mb_error *err)
{
    json_auto_t *args = run->args;
    mb_auto_buf struct mb_buf python = {0};
    struct launch launch = {.context = context, .run = run};
    struct mb_job_hooks hooks = {.get_ready = pack_ahead,
                                 .prepare = prepare,
                                 .arg = &launch,
                                 .found = run->found,
                                 .is_probe = run->is_probe};

    if (!args)
        return mb_fail_memory_null(err);
    if (plan_job(&launch, err) < 0 || follow_shebang(&launch, &python, err) < 0)
        return NULL;
    return mb_run_payload(context, &launch.job, &hooks, err);
}

mb_waits json_t *mb_execute_named(struct mb_action_context *context, const char *name, json_t *args,
                                  struct mb_error *err)
{
    return mb_execute_module(context, &(struct mb_module_run){.name = name, .args = args}, err);
}

static mb_waits json_t *run_own_module(struct mb_action_context *context, struct mb_error *err)
{
    return mb_execute_named(context, NULL, json_incref(context->args), err);
}

const struct mb_action mb_action_module = {.run = run_own_module, .can_async = true};
