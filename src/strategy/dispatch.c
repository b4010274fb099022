#include "strategy/dispatch.h"

#include "config/config.h"
#include "executor/task_keywords.h"
#include "strategy/effects.h"
#include "strategy/strategy.h"

mb_waits void mb_dispatch_announce(struct mb_dispatch *dispatch)
{
    const struct mb_heading *heading = &dispatch->heading;
    struct mb_run *run = dispatch->run;

    if (run->headed == heading->node && mb_streq(run->heading, heading->name))
        return;
    free(run->heading);
    run->heading = strdup(heading->name); /* without it, the heading is only given again */
    run->headed = heading->node;
    mb_run_emit(run, task, heading);
}

static mb_waits void on_polled(void *owner, const struct mb_report *report, bool has_ended)
{
    mb_run_emit(((struct mb_dispatch *)owner)->run, polled, report, has_ended);
}

static mb_waits void on_retry(void *owner, const struct mb_report *report, unsigned retries_left)
{
    struct mb_dispatch *dispatch = owner;

    mb_dispatch_announce(dispatch);
    mb_run_emit(dispatch->run, retry, report, retries_left);
}

static mb_waits void on_item(void *owner, const struct mb_report *report)
{
    struct mb_dispatch *dispatch = owner;

    mb_dispatch_announce(dispatch);
    mb_run_emit(dispatch->run, item, report);
}

static mb_waits int on_effects(void *owner, struct mb_host_state *state, struct mb_result *result,
                               struct mb_error *err)
{
    struct mb_dispatch *dispatch = owner;

    return mb_apply_effects(dispatch->run, &dispatch->plan, state, result, err);
}

static mb_waits void report_notified(struct mb_run *run, const struct mb_task_outcome *outcome)
{
    for (size_t i = 0; i < outcome->notify.count; i++) {
        const struct mb_node *handler;
        const char *name;

        for (size_t at = 0;
             (handler = mb_handlers_find(&run->handlers, outcome->notify.items[i], &at, &name));)
            mb_run_emit(run, notified, &outcome->report, handler, name);
    }
}

static int notify_handlers(struct mb_dispatch *dispatch, struct mb_host_state *state,
                           const struct mb_strv *names, struct mb_error *err)
{
    const struct mb_node *task = dispatch->plan.task;
    struct mb_run *run = dispatch->run;

    for (size_t i = 0; i < names->count; i++) {
        if (mb_handlers_notify(&run->handlers, state, names->items[i], task->is_handler, err) == 0)
            continue;
        mb_node_blame(task, err);
        if (err->code != MB_ERR_NOT_FOUND ||
            mb_config_bool(run->options->config, MB_CFG_ERROR_ON_MISSING_HANDLER))
            return -1;
        mb_log(run->options->log, MB_LOG_WARNING, state->name, "%s", err->message);
    }
    return mb_strv_check(names, err);
}

static int count(struct mb_dispatch *dispatch, struct mb_host_state *state,
                 const struct mb_report *report, struct mb_error *err)
{
    const struct mb_node *task = dispatch->plan.task;
    enum mb_status status = report->result->status;

    if (status == MB_STATUS_SKIPPED) {
        state->recap.skipped += task->kind != MB_NODE_META;
        return 0;
    }
    if (mb_host_begin_role(state, mb_node_role(task)) < 0)
        return mb_fail_memory(err);
    if (mb_is_failure(status))
        return mb_failure_record(dispatch->run, &dispatch->failures, state, report->result,
                                 report->ignored, err);
    /* An include counts once for each thing that it brings. */
    state->recap.ok += !mb_node_is_include(task);
    state->recap.changed += status == MB_STATUS_CHANGED;
    return 0;
}

static mb_waits void note_skipped_meta(struct mb_run *run, const json_t *result)
{
    mb_auto_free char *text = mb_format("META: %s", mb_json_get_string(result, "skip_reason"));

    if (text)
        mb_run_emit(run, note, text);
}

static mb_waits int conclude(struct mb_dispatch *dispatch, size_t index,
                             const struct mb_task_outcome *outcome, struct mb_error *err)
{
    struct mb_host_state *state = dispatch->hosts->items[index];
    enum mb_status status = outcome->result.status;
    bool is_due_meta = dispatch->plan.task->kind == MB_NODE_META && status == MB_STATUS_OK;
    json_t *request = is_due_meta ? json_true() : outcome->includes;

    dispatch->no_log |= outcome->report.no_log;
    if (request && json_array_set(dispatch->requests, index, request) < 0)
        return mb_fail_memory(err);
    if (is_due_meta)
        return 0;
    if (status == MB_STATUS_SKIPPED && dispatch->plan.task->meta == MB_META_END_HOST)
        note_skipped_meta(dispatch->run, outcome->result.value);
    if (status == MB_STATUS_CHANGED && dispatch->run->callbacks)
        report_notified(dispatch->run, outcome);
    mb_dispatch_announce(dispatch);
    mb_run_emit(dispatch->run, result, &outcome->report);
    if (status == MB_STATUS_CHANGED && notify_handlers(dispatch, state, &outcome->notify, err) < 0)
        return -1;
    return count(dispatch, state, &outcome->report, err);
}

static mb_waits void execute(struct mb_dispatch *dispatch, size_t index)
{
    struct mb_host_state *state = dispatch->hosts->items[index];
    mb_auto_outcome struct mb_task_outcome outcome = {0};
    struct mb_run *run = dispatch->run;
    struct mb_error err;

    mb_run_emit(run, started, dispatch->plan.task, state->name);
    if (mb_execute_task(&dispatch->plan, state, &outcome, &err) < 0 ||
        conclude(dispatch, index, &outcome, &err) < 0)
        mb_run_abort(run, &err);
    if (run->vars->project->is_adhoc)
        mb_host_state_forget(state);
    if (run->vars->project->is_adhoc && !run->keeps_links)
        mb_runtime_release_host(run->options->runtime, state->name);
}

static mb_waits void run_host(void *arg, size_t index)
{
    struct mb_dispatch *dispatch = arg;
    struct mb_run *run = dispatch->run;

    mb_semaphore_acquire(run->scheduler, &run->free_forks);
    mb_runtime_admit(run->options->runtime);
    /* Another host may have ended the play for this one while it waited. */
    if (!mb_run_stopping(run) && mb_host_active(dispatch->hosts->items[index]))
        execute(dispatch, index);
    mb_semaphore_release(&run->free_forks);
}

/* Hosts that are not in step come to a task in dispatches of their own. */
static mb_waits void pass_throttle(struct mb_dispatch *dispatch)
{
    struct mb_run *run = dispatch->run;

    for (;;) {
        size_t running = 0;

        mb_list_foreach(node, &run->throttled)
            running += MB_CONTAINER(node, struct mb_dispatch, throttled)->plan.task->source ==
                       dispatch->plan.task->source;
        if (running < dispatch->throttle)
            break;
        mb_wait(run->scheduler, &run->unthrottled);
    }
    mb_list_append(&run->throttled, &dispatch->throttled);
}

static mb_waits void run_hosts(struct mb_dispatch *dispatch)
{
    struct mb_run *run = dispatch->run;
    size_t throttle = dispatch->throttle;
    size_t width = throttle && throttle < run->forks ? throttle : run->forks;

    if (throttle)
        pass_throttle(dispatch);
    /* Callbacks hear of a meta task host by host. */
    mb_for_each_index(run->scheduler, dispatch->heading.hosts,
                      dispatch->plan.task->kind == MB_NODE_META ? 1 : width, run_host, dispatch);
    if (throttle) {
        mb_list_remove(&dispatch->throttled);
        mb_wake_all(&run->unthrottled);
    }
}

static void drop_unless_in_step(const struct mb_dispatch *dispatch, const char *keyword, bool *flag)
{
    const struct mb_run *run = dispatch->run;
    const struct mb_origin *origin = &dispatch->plan.task->origin;

    if (!*flag || run->strategy->in_step)
        return;
    *flag = false;
    if (dispatch->hosts->items[0]->in_batch.position == 0)
        mb_log(run->options->log, MB_LOG_WARNING, NULL,
               "%s:%u: '%s' has no effect under the strategy %s", origin->file, origin->line,
               keyword, run->strategy->name);
}

static mb_waits int read_keywords(struct mb_dispatch *dispatch, const struct mb_scope *scope,
                                  struct mb_error *err)
{
    const struct mb_node *task = dispatch->plan.task;
    bool *fatal = &dispatch->failures.any_errors_fatal, *once = &dispatch->failures.run_once;
    double throttle = 0;

    *fatal = mb_config_bool(dispatch->run->options->config, MB_CFG_ANY_ERRORS_FATAL);
    if (mb_evaluate_flag(task, MB_KW_ANY_ERRORS_FATAL, scope, fatal, err) < 0 ||
        mb_evaluate_number(task, MB_KW_THROTTLE, scope, &throttle, err) < 0 ||
        (!task->implicit && mb_evaluate_flag(task, MB_KW_RUN_ONCE, scope, once, err) < 0))
        return mb_node_blame(task, err);
    drop_unless_in_step(dispatch, "any_errors_fatal", fatal);
    drop_unless_in_step(dispatch, "run_once", once);
    dispatch->plan.run_once = *once;
    dispatch->throttle = throttle >= 1 ? (size_t)throttle : 0;
    return 0;
}

/* A new reference; NULL if it depends on a host, which the name of a plugin may not. */
static mb_waits json_t *module_for_any_host(const struct mb_task_plan *plan)
{
    json_auto_t *written = mb_json_string(plan->task->module);
    struct mb_error unused;

    return written ? mb_evaluate_without_host(plan->vars, plan->task, written, &unused) : NULL;
}

static mb_waits int ask_plugin(struct mb_dispatch *dispatch, const struct mb_scope *scope,
                               struct mb_error *err)
{
    const struct mb_task_plan *plan = &dispatch->plan;
    const struct mb_run *run = dispatch->run;
    struct mb_search search = mb_plan_search(plan);
    double timeout = mb_config_number(run->options->config, MB_CFG_TASK_TIMEOUT);
    json_auto_t *name = plan->task->kind == MB_NODE_TASK ? module_for_any_host(plan) : NULL;
    const char *module = mb_json_is_string(name) ? json_string_value(name) : NULL;

    if (!module || !mb_task_has_plugin(run->options->runtime, module, &search))
        return 0;
    (void)mb_evaluate_number(plan->task, MB_KW_TIMEOUT, scope, &timeout, err); /* told later */
    if (!mb_task_bypasses_host_loop(run->options->runtime, module, &search,
                                    timeout > 0 ? (unsigned)timeout : 0))
        return 0;
    dispatch->bypasses_host_loop = dispatch->failures.any_errors_fatal = true;
    if (run->strategy->in_step)
        return 0;
    mb_fail(err, MB_ERR_INPUT, "%s bypasses the host loop, which the strategy %s does not allow",
            module, run->strategy->name);
    return mb_node_blame(plan->task, err);
}

/* What holds for the whole dispatch is evaluated for its first host. */
static mb_waits int evaluate_for_all(struct mb_dispatch *dispatch, struct mb_error *err)
{
    const struct mb_task_plan *plan = &dispatch->plan;
    const struct mb_node *task = plan->task;
    const struct mb_role *role = mb_node_role(task);
    mb_auto_scope struct mb_scope *scope =
        mb_variables(plan->vars, task, dispatch->hosts->items[0], MB_VIEW_FULL, &plan->dirs, err);

    /* If the first host's variables are at fault, its own result will say so. */
    if (!scope && !(scope = mb_scope_new(dispatch->run->options->templar)))
        return mb_fail_memory(err);
    if (read_keywords(dispatch, scope, err) < 0 || ask_plugin(dispatch, scope, err) < 0)
        return -1;

    bool for_all = plan->run_once || dispatch->bypasses_host_loop ||
                   (task->kind == MB_NODE_META && mb_meta_is_for_all(task->meta));
    dispatch->heading = (struct mb_heading){
        .node = task,
        .role = role ? role->name : NULL,
        .name = mb_evaluate_name(task, scope),
        .is_handler = task->is_handler,
        .hosts = for_all ? 1 : dispatch->hosts->count,
    };
    return dispatch->heading.name ? 0 : mb_fail_memory(err);
}

static int make_plan(struct mb_dispatch *dispatch, const struct mb_node *task, struct mb_error *err)
{
    struct mb_task_plan *plan = &dispatch->plan;
    int failed = 0;

    *plan = (struct mb_task_plan){.vars = dispatch->run->vars,
                                  .task = task,
                                  .stop = &dispatch->run->stop,
                                  .polled = on_polled,
                                  .retry = on_retry,
                                  .item = on_item,
                                  .apply = on_effects,
                                  .owner = dispatch};
    mb_node_search_dirs(task, &plan->dirs);
    mb_node_module_dirs(task, &plan->module_dirs);
    mb_node_collections(task, &plan->collections);
    if (task->kind == MB_NODE_META || mb_node_is_include(task)) {
        dispatch->requests = json_array();
        for (size_t i = 0; i < dispatch->hosts->count; i++)
            failed |= json_array_append(dispatch->requests, json_false());
    }
    return failed || plan->dirs.failed || plan->module_dirs.failed || plan->collections.failed
               ? mb_fail_memory(err)
               : 0;
}

mb_waits int mb_dispatch_run(struct mb_dispatch *dispatch, struct mb_run *run,
                             const struct mb_node *task, const struct mb_host_set *hosts,
                             struct mb_error *err)
{
    dispatch->run = run;
    dispatch->hosts = hosts;
    dispatch->failures.task = task;
    json_object_clear(run->vars->play_hosts.lists);
    if (make_plan(dispatch, task, err) < 0 || evaluate_for_all(dispatch, err) < 0)
        return -1;
    if (run->strategy->in_step) {
        run->headed = NULL;
        mb_dispatch_announce(dispatch);
    }
    run_hosts(dispatch);
    json_object_clear(run->vars->play_hosts.lists);
    return run->stop.raised ? 0 : mb_failure_propagate(run, &dispatch->failures, err);
}

void mb_dispatch_free(struct mb_dispatch *dispatch)
{
    mb_strv_free(&dispatch->plan.dirs);
    mb_strv_free(&dispatch->plan.module_dirs);
    mb_strv_free(&dispatch->plan.collections);
    free((char *)dispatch->heading.name);
    json_decref(dispatch->failures.first);
    json_decref(dispatch->requests);
}
