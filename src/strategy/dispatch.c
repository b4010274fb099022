#include "strategy/dispatch.h"

#include "base/log.h"
#include "config/config.h"
#include "executor/task_executor.h"
#include "executor/task_keywords.h"

void mb_round_abort(struct mb_round *round, const struct mb_error *why)
{
    if (!round->aborted)
        *round->err = *why;
    round->aborted = true;
}

void mb_round_out_of_memory(struct mb_round *round)
{
    struct mb_error err;

    mb_fail_memory(&err);
    mb_round_abort(round, &err);
}

static int notify_handlers(struct mb_round *round, struct mb_player *player,
                           const struct mb_strv *names, struct mb_error *err)
{
    struct mb_world *world = round->run->world;

    for (size_t i = 0; i < names->count; i++) {
        if (mb_handlers_notify(&round->run->handlers, &world->cast, player, names->items[i],
                               round->task->is_handler, err) == 0)
            continue;
        mb_node_blame(round->task, err);
        if (err->code != MB_ERR_NOT_FOUND ||
            mb_config_bool(world->options.config, MB_CFG_ERROR_ON_MISSING_HANDLER))
            return -1;
        mb_log(world->options.log, MB_LOG_WARNING, player->name, "%s", err->message);
    }
    return mb_strv_check(names, err);
}

static int count(struct mb_round *round, struct mb_player *player, const struct mb_report *report,
                 struct mb_error *err)
{
    enum mb_status status = report->result->status;

    if (status == MB_STATUS_SKIPPED) {
        player->tally.skipped += round->task->kind != MB_NODE_META;
        return 0;
    }
    if (mb_player_begin_role(player, mb_node_role(round->task)) < 0)
        return mb_fail_memory(err);
    if (status == MB_STATUS_FAILED || status == MB_STATUS_UNREACHABLE)
        return mb_failure_record(round->run, &round->failures, player, report->result,
                                 report->ignored, err);
    /* An include counts once for each thing that it brings. */
    player->tally.ok += !mb_node_is_include(round->task);
    player->tally.changed += status == MB_STATUS_CHANGED;
    return 0;
}

static int conclude(struct mb_round *round, struct mb_player *player,
                    const struct mb_report *report, const struct mb_strv *notify,
                    struct mb_error *err)
{
    enum mb_status status = report->result->status;

    round->no_log |= report->no_log;
    if (round->task->kind == MB_NODE_META && status == MB_STATUS_OK)
        return mb_players_add(&round->chosen, player, err);
    round->run->events->result(round->run->context, report);
    if (status == MB_STATUS_CHANGED && notify_handlers(round, player, notify, err) < 0)
        return -1;
    return count(round, player, report, err);
}

void mb_round_conclude(struct mb_round *round, struct mb_player *player,
                       const struct mb_report *report, const struct mb_strv *notify)
{
    struct mb_error err;

    if (conclude(round, player, report, notify, &err) < 0)
        mb_round_abort(round, &err);
}

void mb_round_vacate(struct mb_round *round)
{
    round->under_way--;
    /* If a timer brought us here, the loop would otherwise go on to wait for I/O. */
    if (round->waiting)
        uv_stop(mb_runtime_loop(round->run->world->options.runtime));
}

/* What holds for the whole round is evaluated for its first host. */
static int read_settings(struct mb_round *round, const struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_config *config = round->run->world->options.config;
    const struct mb_node *task = round->task;
    struct mb_failures *failures = &round->failures;
    double throttle = 0;

    failures->any_errors_fatal = mb_config_bool(config, MB_CFG_ANY_ERRORS_FATAL);
    if (mb_evaluate_flag(task, MB_KW_ANY_ERRORS_FATAL, scope, &failures->any_errors_fatal, err) <
            0 ||
        mb_evaluate_number(task, MB_KW_THROTTLE, scope, &throttle, err) < 0)
        return -1;
    if (!task->implicit &&
        mb_evaluate_flag(task, MB_KW_RUN_ONCE, scope, &failures->run_once, err) < 0)
        return -1;
    if (throttle >= 1 && throttle < (double)round->width)
        round->width = (size_t)throttle;
    return 0;
}

/* Returns how many of the hosts take a turn, or 0 on failure. */
static size_t announce(struct mb_round *round, const struct mb_players *players,
                       struct mb_error *err)
{
    const struct mb_node *task = round->task;
    const struct mb_role *role = mb_node_role(task);
    struct mb_run *run = round->run;
    mb_auto_scope struct mb_scope *scope =
        mb_variables(run->world, task, players->items[0], MB_VIEW_FULL, &round->dirs, err);
    size_t hosts = players->count;

    /* If the first host's variables are at fault, its own turn will say so. */
    if (!scope && !(scope = mb_scope_new(run->world->options.templar))) {
        mb_fail_memory(err);
        return 0;
    }
    if (read_settings(round, scope, err) < 0) {
        mb_node_blame(task, err);
        return 0;
    }
    if (round->failures.run_once || (task->kind == MB_NODE_META && mb_meta_is_for_all(task->meta)))
        hosts = 1;

    mb_auto_free char *name = mb_evaluate_name(task, scope);
    if (!name) {
        mb_fail_memory(err);
        return 0;
    }
    run->events->task(run->context, role ? role->name : NULL, name, task->is_handler, hosts);
    return hosts;
}

static void run_loop(struct mb_round *round, uv_run_mode mode)
{
    round->waiting = true;
    uv_run(mb_runtime_loop(round->run->world->options.runtime), mode);
    round->waiting = false;
}

static void take_turns(struct mb_round *round, const struct mb_players *players, size_t hosts)
{
    bool loop_ran = false;

    for (size_t next = 0;;) {
        bool stopping = round->aborted || mb_run_cancelled(round->run);

        if (!stopping && next < hosts && round->under_way < round->width) {
            round->under_way++;
            if (round->run->events->started)
                round->run->events->started(round->run->context);
            mb_turn_start(round, players->items[next++]);
        } else if (stopping && !mb_list_empty(&round->sleepers)) {
            mb_turn_interrupt(round->sleepers.next);
        } else if (round->under_way > 0) {
            run_loop(round, UV_RUN_ONCE);
            loop_ran = true;
        } else {
            break;
        }
    }
    /* Signals and heartbeats need the loop, even while every task is skipped. */
    if (!loop_ran)
        run_loop(round, UV_RUN_NOWAIT);
}

int mb_round_play(struct mb_round *round, struct mb_run *run, const struct mb_node *task,
                  const struct mb_players *players, struct mb_error *err)
{
    size_t forks = mb_config_number(run->world->options.config, MB_CFG_FORKS);

    *round = (struct mb_round){
        .run = run,
        .task = task,
        .width = forks ? forks : 1,
        .failures.task = task,
        .err = err,
    };
    mb_list_init(&round->sleepers);
    mb_node_search_dirs(task, &round->dirs);
    mb_node_module_dirs(task, &round->module_dirs);
    mb_node_collections(task, &round->collections);
    if (round->dirs.failed || round->module_dirs.failed || round->collections.failed)
        return mb_fail_memory(err);

    if (!(run->world->cast.lists = json_object()))
        return mb_fail_memory(err);

    size_t hosts = announce(round, players, err);
    if (hosts > 0)
        take_turns(round, players, hosts);
    json_decref(mb_take(&run->world->cast.lists));
    return hosts == 0 || round->aborted ? -1 : mb_failure_settle(run, &round->failures, err);
}

void mb_round_free(struct mb_round *round)
{
    mb_strv_free(&round->dirs);
    mb_strv_free(&round->module_dirs);
    mb_strv_free(&round->collections);
    mb_players_free(&round->chosen);
    json_decref(round->failures.first);
    json_decref(round->inclusions);
}
