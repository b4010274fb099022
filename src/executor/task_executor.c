#include "executor/task_executor.h"

#include "base/log.h"
#include "executor/results.h"
#include "executor/task_keywords.h"

struct mb_report mb_turn_report(const struct mb_turn *turn, struct mb_result *result)
{
    result->status = mb_status_of(result->value);
    result->runner = turn->runner;
    result->kept = turn->kept;
    result->elapsed_ms = mb_now_ms() - turn->started_ms;
    return (struct mb_report){
        .host = turn->player->name,
        .delegate = turn->errand.delegate ? turn->errand.delegate->name : NULL,
        .task = turn->name,
        .module = turn->task->module,
        .result = result,
        .no_log = turn->no_log,
        .is_include = mb_node_is_include(turn->task),
    };
}

static void free_timer(uv_handle_t *timer)
{
    free(timer);
}

static void get_up(struct mb_turn *turn)
{
    mb_list_remove(&turn->sleeper);
    uv_close(mb_take(&turn->timer), free_timer);
}

static void on_timer(uv_timer_t *timer)
{
    struct mb_turn *turn = timer->data;

    get_up(turn);
    turn->wake(turn);
}

int mb_turn_sleep(struct mb_turn *turn, double seconds, void (*wake)(struct mb_turn *),
                  struct mb_error *err)
{
    uv_loop_t *loop = mb_runtime_loop(turn->round->run->world->options.runtime);

    if (!(turn->timer = malloc(sizeof *turn->timer)))
        return mb_fail_memory(err);
    uv_timer_init(loop, turn->timer);
    turn->timer->data = turn;
    turn->wake = wake;
    uv_update_time(loop);
    uv_timer_start(turn->timer, on_timer, seconds > 0 ? (uint64_t)(seconds * 1000) : 0, 0);
    mb_list_append(&turn->round->sleepers, &turn->sleeper);
    return 0;
}

static void conclude(struct mb_turn *turn)
{
    bool looped = !turn->outcome;
    struct mb_error err;

    if (looped && !(turn->outcome = mb_loop_result(turn->results))) {
        mb_round_out_of_memory(turn->round);
        return;
    }
    if (mb_turn_register(turn, turn->outcome, &err) < 0)
        mb_round_abort(turn->round, &err);

    struct mb_result result = {.value = turn->outcome};
    struct mb_report report = mb_turn_report(turn, &result);
    bool is_failure = result.status == MB_STATUS_FAILED || result.status == MB_STATUS_UNREACHABLE;
    report.no_log = turn->any_no_log;
    report.ignored = is_failure && !turn->any_unignored;
    report.looped = looped && turn->count > 0;
    if (looped)
        report.delegate = NULL;
    mb_round_conclude(turn->round, turn->player, &report, &turn->notify);
}

static void finish(struct mb_turn *turn)
{
    if (turn->outcome || turn->results)
        conclude(turn);
    mb_round_vacate(turn->round);
    mb_item_free(turn);
    mb_loop_free(&turn->loop);
    mb_scope_free(turn->scope);
    mb_strv_free(&turn->notify);
    json_decref(turn->results);
    json_decref(turn->outcome);
    free(turn->name);
    free(turn->kept);
    free(turn);
}

/* Ends the task early, with the results of its items so far. */
static void break_off(struct mb_turn *turn, const char *why)
{
    turn->outcome = mb_failed_result(why);
    turn->any_unignored = true;
    if (turn->results && mb_json_set(turn->outcome, "results", json_incref(turn->results)) < 0)
        mb_round_out_of_memory(turn->round);
    finish(turn);
}

static const char interrupted[] = "the run was stopped before this task could finish";

void mb_turn_interrupt(struct mb_list *sleeper)
{
    struct mb_turn *turn = MB_CONTAINER(sleeper, struct mb_turn, sleeper);

    get_up(turn);
    break_off(turn, interrupted);
}

static void resume(struct mb_turn *turn)
{
    if (!mb_item_begin(turn))
        mb_turn_advance(turn);
}

void mb_turn_advance(struct mb_turn *turn)
{
    struct mb_error err;

    while (turn->next < turn->count) {
        if (turn->round->aborted || mb_run_cancelled(turn->round->run)) {
            break_off(turn, interrupted);
            return;
        }
        if (turn->next > 0 && turn->loop.pause > 0) {
            if (mb_turn_sleep(turn, turn->loop.pause, resume, &err) < 0)
                break_off(turn, err.message);
            return;
        }
        if (mb_item_begin(turn))
            return;
    }
    finish(turn);
}

static void open_loop(struct mb_turn *turn)
{
    struct mb_error err;

    if (mb_loop_open(&turn->loop, turn->task, turn->scope, &err) < 0)
        mb_item_for_failed_loop(turn, &err);
    else if ((turn->results = json_array()))
        turn->count = json_array_size(turn->loop.items);
    else
        mb_round_out_of_memory(turn->round);
}

void mb_turn_start(struct mb_round *round, struct mb_player *player)
{
    struct mb_turn *turn = malloc(sizeof *turn);
    struct mb_error err;

    if (!turn) {
        mb_round_out_of_memory(round);
        mb_round_vacate(round);
        return;
    }
    *turn = (struct mb_turn){
        .round = round,
        .task = round->task,
        .player = player,
        .started_ms = mb_now_ms(),
        .count = 1,
    };
    turn->scope =
        mb_variables(round->run->world, turn->task, player, MB_VIEW_FULL, &round->dirs, &err);
    if (!(turn->name = mb_evaluate_name(turn->task, turn->scope))) {
        mb_round_out_of_memory(round);
        finish(turn);
    } else if (!turn->scope) {
        mb_node_blame(turn->task, &err);
        break_off(turn, err.message);
    } else {
        if (mb_task_loops(turn->task))
            open_loop(turn);
        mb_turn_advance(turn);
    }
}
