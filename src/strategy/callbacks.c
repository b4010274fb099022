/* The other side is plugin/python/mb_callbacks.py. */
#include "strategy/callbacks.h"

#include "base/file.h"
#include "config/config.h"
#include "executor/describe.h"
#include "plugin/worker.h"
#include "strategy/strategy.h"
#include "template/template.h"

struct mb_callbacks {
    struct mb_run *run;
    const struct mb_callback_output *output;
    struct mb_worker *worker;
    bool has_begun; /* a playbook */
    bool is_lost;
};

/* Takes over `event`, and puts before it the warnings that are waiting. */
static json_t *with_warnings(struct mb_strv *warnings, json_t *event)
{
    if (!warnings || !warnings->count)
        return event;
    event = json_pack("[soo]", "warn_first", mb_json_from_strv(warnings), event);
    mb_strv_free(warnings);
    return event;
}

/* A plugin that fails never fails the run. Takes over `event`. */
static mb_waits void tell(struct mb_callbacks *callbacks, json_t *event)
{
    struct mb_error err;
    json_auto_t *reply =
        mb_worker_call(callbacks->worker, with_warnings(callbacks->output->warnings, event), &err);

    if (reply || callbacks->is_lost)
        return;
    callbacks->is_lost = !mb_worker_is_alive(callbacks->worker);
    if (callbacks->is_lost)
        callbacks->output->take_stdout(false);
    if (!mb_run_cancelled(callbacks->run))
        mb_log(callbacks->run->options->log, MB_LOG_WARNING, NULL, "%s%s", err.message,
               callbacks->is_lost ? ", so the run goes on without callbacks" : "");
}

static json_t *identify(const struct mb_node *node)
{
    return mb_json_format("%p %s:%u", (const void *)node,
                          node->origin.file ? node->origin.file : "", node->origin.line);
}

static json_t *describe_tally(const struct mb_recap *tally)
{
    return json_pack("{sI sI sI sI sI sI sI}", "ok", (json_int_t)tally->ok, "changed",
                     (json_int_t)tally->changed, "dark", (json_int_t)tally->unreachable, "failures",
                     (json_int_t)tally->failed, "skipped", (json_int_t)tally->skipped, "rescued",
                     (json_int_t)tally->rescued, "ignored", (json_int_t)tally->ignored);
}

static mb_waits void tell_stats(struct mb_callbacks *callbacks)
{
    const struct mb_host_set *all = &callbacks->run->vars->host_states.by_index;
    json_t *tallies = json_object();

    for (size_t i = 0; i < all->count; i++)
        if (all->items[i])
            mb_json_set(tallies, all->items[i]->name, describe_tally(&all->items[i]->recap));
    tell(callbacks, json_pack("[soO?]", "stats", tallies, callbacks->run->custom_stats));
}

mb_waits void mb_callbacks_start_playbook(struct mb_callbacks *callbacks,
                                          const struct mb_node *file)
{
    const char *path = file ? file->body.items[0]->origin.file : "__adhoc_playbook__";

    if (!callbacks)
        return;
    if (callbacks->has_begun)
        tell_stats(callbacks);
    callbacks->has_begun = true;
    tell(callbacks, json_pack("[so]", "playbook", mb_json_string(path)));
}

mb_waits bool mb_callbacks_show_error(struct mb_callbacks *callbacks, const char *message)
{
    if (!callbacks || !callbacks->output->warnings)
        return false;
    tell(callbacks, json_pack("[so]", "error", mb_json_string(message)));
    return !callbacks->is_lost;
}

static mb_waits void on_prompt(void *context, json_t *entry)
{
    tell(context, json_pack("[sO]", "prompt", entry));
}

static mb_waits void on_play(void *context, const char *name, const struct mb_hosts *batch)
{
    struct mb_callbacks *callbacks = context;
    const struct mb_node *play = callbacks->run->play;

    tell(callbacks, json_pack("[soob]", "play", identify(play), mb_describe_play(play, name),
                              batch->count > 0));
}

static mb_waits void announce(struct mb_callbacks *callbacks, const struct mb_node *task,
                              const char *name)
{
    const struct mb_run *run = callbacks->run;

    tell(callbacks,
         json_pack("[soob]", "task", identify(task),
                   mb_describe_task(run->options->runtime, task, name), run->strategy->in_step));
}

/* Whether the task starts anew for each host. */
static bool is_told_by_host(const struct mb_run *run, const struct mb_node *task)
{
    return !run->strategy->in_step || task->kind == MB_NODE_META;
}

/* Where hosts are not in step this must not wait, or another heading could precede the result. */
static mb_waits void on_task(void *context, const struct mb_heading *heading)
{
    struct mb_callbacks *callbacks = context;

    if (!is_told_by_host(callbacks->run, heading->node))
        announce(callbacks, heading->node, heading->name);
}

static mb_waits void on_started(void *context, const struct mb_node *task, const char *host)
{
    struct mb_callbacks *callbacks = context;
    mb_auto_buf struct mb_buf name = {0};

    mb_node_add_name(task, &name);
    if (is_told_by_host(callbacks->run, task))
        announce(callbacks, task, mb_buf_str(&name));
    tell(callbacks, json_pack("[soo]", "started", identify(task), mb_json_string(host)));
}

/* What no_log hides never reaches a plugin. */
static json_t *describe_report(const struct mb_report *report)
{
    json_t *value = report->result->value;

    return json_pack("{so so so ss so sO? sb sb sb}", "task", identify(report->node), "host",
                     mb_json_string(report->host), "delegate",
                     mb_json_string(report->no_log ? NULL : report->delegate), "status",
                     mb_status_name(report->result->status), "value",
                     report->no_log ? mb_result_censored(value) : json_incref(value), "label",
                     report->label, "no_log", report->no_log, "looped", report->looped, "ignored",
                     report->ignored);
}

static mb_waits void on_polled(void *context, const struct mb_report *report, bool has_ended)
{
    tell(context, json_pack("[sob]", "polled", describe_report(report), has_ended));
}

static mb_waits void on_retry(void *context, const struct mb_report *report, unsigned retries_left)
{
    tell(context, json_pack("[soI]", "retry", describe_report(report), (json_int_t)retries_left));
}

static mb_waits void on_item(void *context, const struct mb_report *report)
{
    tell(context, json_pack("[so]", "item", describe_report(report)));
}

static mb_waits void on_notified(void *context, const struct mb_report *report,
                                 const struct mb_node *handler, const char *name)
{
    struct mb_callbacks *callbacks = context;

    tell(callbacks, json_pack("[soooo]", "notified", identify(report->node),
                              mb_json_string(report->host), identify(handler),
                              mb_describe_task(callbacks->run->options->runtime, handler, name)));
}

static mb_waits void on_result(void *context, const struct mb_report *report)
{
    tell(context, json_pack("[so]", "result", describe_report(report)));
}

static mb_waits void on_included(void *context, const struct mb_node *tree,
                                 const struct mb_strv *hosts)
{
    tell(context,
         json_pack("[sooO?o]", "included", identify(tree->parent), mb_json_string(tree->included),
                   tree->loop_vars, mb_json_from_strv(hosts)));
}

/* Ansible tells of a failure policy that ends the run, but not of hosts that all failed anyway. */
static mb_waits void on_halted(void *context, const char *reason)
{
    struct mb_callbacks *callbacks = context;

    (void)reason;
    if (callbacks->run->halt != MB_HALT_BATCH_LOST)
        tell(callbacks, json_pack("[s]", "halted"));
}

static mb_waits void on_finished(void *context, json_t *custom_stats)
{
    (void)custom_stats;
    tell_stats(context);
    tell(context, json_pack("[s]", "finished"));
}

const struct mb_play_events mb_callback_events = {
    .prompt = on_prompt,
    .play = on_play,
    .task = on_task,
    .started = on_started,
    .polled = on_polled,
    .retry = on_retry,
    .item = on_item,
    .notified = on_notified,
    .result = on_result,
    .included = on_included,
    .halted = on_halted,
    .finished = on_finished,
};

static mb_waits json_t *serve_variables(void *owner, const char *job, const json_t *request,
                                        struct mb_error *err)
{
    const struct mb_run *run = ((struct mb_callbacks *)owner)->run;

    (void)job;
    if (!run->play)
        return mb_fail_null(err, MB_ERR_INPUT, "there are no variables before the first play");

    mb_auto_scope struct mb_scope *scope =
        mb_variables(run->vars, run->play, NULL, MB_VIEW_FULL, NULL, err);
    return scope ? mb_template_serve(scope, request, err) : NULL;
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    const struct mb_callback_output *output = ((struct mb_callbacks *)owner)->output;

    output->print(is_stderr || output->keeps_stdout, data, len);
}

/* A plugin in such a folder need not be enabled. */
static bool has_folder(const struct mb_strv *dirs, const char *name)
{
    for (size_t i = 0; i < dirs->count; i++) {
        mb_auto_free char *path = mb_path_join(dirs->items[i], name);
        mb_auto_strv struct mb_strv files = {0};
        struct mb_error unused;

        if (path && mb_list_dir(path, &files, &unused) == 0 && files.count)
            return true;
    }
    return false;
}

static bool is_wanted(const struct mb_run *run, const struct mb_strv *dirs)
{
    static const char *const ours[] = {"default", "ansible.builtin.default", NULL};
    const struct mb_config *config = run->options->config;

    if (!run->options->callback_output)
        return false;
    if (run->options->callback_output->stdout_plugin)
        return true;
    if (run->vars->project->is_adhoc)
        return mb_config_bool(config, MB_CFG_ADHOC_CALLBACKS);
    return !mb_one_of(mb_config_string(config, MB_CFG_STDOUT_CALLBACK), ours) ||
           mb_config_list(config, MB_CFG_CALLBACKS_ENABLED)->count ||
           has_folder(dirs, "callback_plugins") ||
           has_folder(mb_config_list(config, MB_CFG_CALLBACK_PLUGINS), "");
}

/* Under the names of Ansible's command line. */
static json_t *describe_arguments(const struct mb_run_options *options)
{
    const struct mb_config *config = options->config;

    return json_pack("{sb sb sI so so sO}", "check", options->check_mode, "diff",
                     mb_config_bool(config, MB_CFG_DIFF), "forks",
                     (json_int_t)mb_config_number(config, MB_CFG_FORKS), "tags",
                     mb_json_from_strv(mb_config_list(config, MB_CFG_TAGS)), "skip_tags",
                     mb_json_from_strv(mb_config_list(config, MB_CFG_SKIP_TAGS)), "extra_vars",
                     options->extra_vars ? options->extra_vars : json_null());
}

mb_waits int mb_callbacks_open(struct mb_run *run, const struct mb_strv *dirs, struct mb_error *err)
{
    const struct mb_callback_output *output = run->options->callback_output;

    if (!is_wanted(run, dirs))
        return 0;

    struct mb_callbacks *callbacks = run->callbacks = calloc(1, sizeof *callbacks);
    if (!callbacks)
        return mb_fail_memory(err);
    *callbacks = (struct mb_callbacks){.run = run, .output = output};

    struct mb_worker_options options = {
        .program = "mb_callbacks",
        .name = "a callback plugin",
        .dirs = dirs,
        .marker_key = mb_templar_marker_key(run->options->templar),
        .serve = serve_variables,
        .output = on_output,
        .owner = callbacks,
    };
    callbacks->worker = mb_worker_start(mb_runtime_plugins(run->options->runtime), &options, err);
    if (!callbacks->worker)
        return mb_fail_within(err, "cannot run callback plugins");

    json_auto_t *takes_stdout = mb_worker_call(
        callbacks->worker,
        json_pack("[sobs?bb]", "load", describe_arguments(run->options), !output->keeps_stdout,
                  output->stdout_plugin, run->vars->project->is_adhoc, output->has_colour),
        err);
    output->take_stdout(json_is_true(takes_stdout));
    return takes_stdout ? 0 : -1;
}

void mb_callbacks_free(struct mb_callbacks *callbacks)
{
    if (!callbacks)
        return;
    mb_worker_free(callbacks->worker);
    free(callbacks);
}
