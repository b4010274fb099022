#include "strategy/dispatch.h"

#include "base/log.h"
#include "config/config.h"
#include "executor/task_executor.h"
#include "executor/task_keywords.h"

void mb_dispatch_abort(struct mb_dispatch *dispatch, const struct mb_error *why)
{
    if (!dispatch->aborted)
        *dispatch->err = *why;
    dispatch->aborted = true;
}

void mb_dispatch_out_of_memory(struct mb_dispatch *dispatch)
{
    struct mb_error err;

    mb_fail_memory(&err);
    mb_dispatch_abort(dispatch, &err);
}

static int notify_handlers(struct mb_dispatch *dispatch, struct mb_host_state *state,
                           const struct mb_strv *names, struct mb_error *err)
{
    struct mb_variable_manager *vars = dispatch->run->vars;

    for (size_t i = 0; i < names->count; i++) {
        if (mb_handlers_notify(&dispatch->run->handlers, &vars->play_hosts, state, names->items[i],
                               dispatch->task->is_handler, err) == 0)
            continue;
        mb_node_blame(dispatch->task, err);
        if (err->code != MB_ERR_NOT_FOUND ||
            mb_config_bool(vars->options.config, MB_CFG_ERROR_ON_MISSING_HANDLER))
            return -1;
        mb_log(vars->options.log, MB_LOG_WARNING, state->name, "%s", err->message);
    }
    return mb_strv_check(names, err);
}

static int count(struct mb_dispatch *dispatch, struct mb_host_state *state,
                 const struct mb_report *report, struct mb_error *err)
{
    enum mb_status status = report->result->status;

    if (status == MB_STATUS_SKIPPED) {
        state->recap.skipped += dispatch->task->kind != MB_NODE_META;
        return 0;
    }
    if (mb_host_begin_role(state, mb_node_role(dispatch->task)) < 0)
        return mb_fail_memory(err);
    if (status == MB_STATUS_FAILED || status == MB_STATUS_UNREACHABLE)
        return mb_failure_record(dispatch->run, &dispatch->failures, state, report->result,
                                 report->ignored, err);
    /* An include counts once for each thing that it brings. */
    state->recap.ok += !mb_node_is_include(dispatch->task);
    state->recap.changed += status == MB_STATUS_CHANGED;
    return 0;
}

static int conclude(struct mb_dispatch *dispatch, struct mb_host_state *state,
                    const struct mb_report *report, const struct mb_strv *notify,
                    struct mb_error *err)
{
    enum mb_status status = report->result->status;

    dispatch->no_log |= report->no_log;
    if (dispatch->task->kind == MB_NODE_META && status == MB_STATUS_OK)
        return mb_host_set_add(&dispatch->chosen, state, err);
    dispatch->run->events->result(dispatch->run->context, report);
    if (status == MB_STATUS_CHANGED && notify_handlers(dispatch, state, notify, err) < 0)
        return -1;
    return count(dispatch, state, report, err);
}

void mb_dispatch_conclude(struct mb_dispatch *dispatch, struct mb_host_state *state,
                          const struct mb_report *report, const struct mb_strv *notify)
{
    struct mb_error err;

    if (conclude(dispatch, state, report, notify, &err) < 0)
        mb_dispatch_abort(dispatch, &err);
}

void mb_dispatch_vacate(struct mb_dispatch *dispatch)
{
    dispatch->under_way--;
    /* If a timer brought us here, the loop would otherwise go on to wait for I/O. */
    if (dispatch->waiting)
        uv_stop(mb_runtime_loop(dispatch->run->vars->options.runtime));
}

/* What holds for the whole dispatch is evaluated for its first host. */
static int read_settings(struct mb_dispatch *dispatch, const struct mb_scope *scope,
                         struct mb_error *err)
{
    const struct mb_config *config = dispatch->run->vars->options.config;
    const struct mb_node *task = dispatch->task;
    struct mb_failures *failures = &dispatch->failures;
    double throttle = 0;

    failures->any_errors_fatal = mb_config_bool(config, MB_CFG_ANY_ERRORS_FATAL);
    if (mb_evaluate_flag(task, MB_KW_ANY_ERRORS_FATAL, scope, &failures->any_errors_fatal, err) <
            0 ||
        mb_evaluate_number(task, MB_KW_THROTTLE, scope, &throttle, err) < 0)
        return -1;
    if (!task->implicit &&
        mb_evaluate_flag(task, MB_KW_RUN_ONCE, scope, &failures->run_once, err) < 0)
        return -1;
    if (throttle >= 1 && throttle < (double)dispatch->width)
        dispatch->width = (size_t)throttle;
    return 0;
}

/* Returns how many of the hosts take a executor, or 0 on failure. */
static size_t announce(struct mb_dispatch *dispatch, const struct mb_host_set *set,
                       struct mb_error *err)
{
    const struct mb_node *task = dispatch->task;
    const struct mb_role *role = mb_node_role(task);
    struct mb_run *run = dispatch->run;
    mb_auto_scope struct mb_scope *scope =
        mb_variables(run->vars, task, set->items[0], MB_VIEW_FULL, &dispatch->dirs, err);
    size_t hosts = set->count;

    /* If the first host's variables are at fault, its own turn will say so. */
    if (!scope && !(scope = mb_scope_new(run->vars->options.templar))) {
        mb_fail_memory(err);
        return 0;
    }
    if (read_settings(dispatch, scope, err) < 0) {
        mb_node_blame(task, err);
        return 0;
    }
    if (dispatch->failures.run_once ||
        (task->kind == MB_NODE_META && mb_meta_is_for_all(task->meta)))
        hosts = 1;

    mb_auto_free char *name = mb_evaluate_name(task, scope);
    if (!name) {
        mb_fail_memory(err);
        return 0;
    }
    run->events->task(run->context, role ? role->name : NULL, name, task->is_handler, hosts);
    return hosts;
}

static void run_loop(struct mb_dispatch *dispatch, uv_run_mode mode)
{
    dispatch->waiting = true;
    uv_run(mb_runtime_loop(dispatch->run->vars->options.runtime), mode);
    dispatch->waiting = false;
}

static void take_turns(struct mb_dispatch *dispatch, const struct mb_host_set *set, size_t hosts)
{
    bool loop_ran = false;

    for (size_t next = 0;;) {
        bool stopping = dispatch->aborted || mb_run_cancelled(dispatch->run);

        if (!stopping && next < hosts && dispatch->under_way < dispatch->width) {
            dispatch->under_way++;
            if (dispatch->run->events->started)
                dispatch->run->events->started(dispatch->run->context);
            mb_executor_start(dispatch, set->items[next++]);
        } else if (stopping && !mb_list_empty(&dispatch->sleepers)) {
            mb_executor_interrupt(dispatch->sleepers.next);
        } else if (dispatch->under_way > 0) {
            run_loop(dispatch, UV_RUN_ONCE);
            loop_ran = true;
        } else {
            break;
        }
    }
    /* Signals and heartbeats need the loop, even while every task is skipped. */
    if (!loop_ran)
        run_loop(dispatch, UV_RUN_NOWAIT);
}

int mb_dispatch_run(struct mb_dispatch *dispatch, struct mb_run *run, const struct mb_node *task,
                    const struct mb_host_set *set, struct mb_error *err)
{
    size_t forks = mb_config_number(run->vars->options.config, MB_CFG_FORKS);

    *dispatch = (struct mb_dispatch){
        .run = run,
        .task = task,
        .width = forks ? forks : 1,
        .failures.task = task,
        .err = err,
    };
    mb_list_init(&dispatch->sleepers);
    mb_node_search_dirs(task, &dispatch->dirs);
    mb_node_module_dirs(task, &dispatch->module_dirs);
    mb_node_collections(task, &dispatch->collections);
    if (dispatch->dirs.failed || dispatch->module_dirs.failed || dispatch->collections.failed)
        return mb_fail_memory(err);

    if (!(run->vars->play_hosts.lists = json_object()))
        return mb_fail_memory(err);

    size_t hosts = announce(dispatch, set, err);
    if (hosts > 0)
        take_turns(dispatch, set, hosts);
    json_decref(mb_take(&run->vars->play_hosts.lists));
    return hosts == 0 || dispatch->aborted ? -1 : mb_failure_settle(run, &dispatch->failures, err);
}

void mb_dispatch_free(struct mb_dispatch *dispatch)
{
    mb_strv_free(&dispatch->dirs);
    mb_strv_free(&dispatch->module_dirs);
    mb_strv_free(&dispatch->collections);
    mb_host_set_free(&dispatch->chosen);
    json_decref(dispatch->failures.first);
    json_decref(dispatch->includes);
}
