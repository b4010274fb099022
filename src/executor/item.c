/* One item of a turn: its condition, its attempts, and its result. */
#include "executor/task_executor.h"

#include "config/config.h"
#include "executor/results.h"
#include "executor/task_keywords.h"
#include "playbook/role_spec.h"
#include "strategy/includes.h"

static const struct mb_play_options *options_of(const struct mb_turn *turn)
{
    return &turn->round->run->world->options;
}

static json_t *failure(const struct mb_turn *turn, struct mb_error *err)
{
    mb_node_blame(turn->task, err);
    return mb_failed_result(err->message);
}

/* Fails a result. Its own message stays, since that often explains why a condition broke. */
static void spoil(const struct mb_turn *turn, json_t *value, struct mb_error *err)
{
    const char *own = mb_json_get_string(value, "msg");

    mb_node_blame(turn->task, err);
    json_object_del(value, "skipped");
    if (mb_json_set(value, "failed", json_true()) < 0 ||
        mb_json_set(value, "msg",
                    own && *own ? mb_json_format("%s (the task itself said: %s)", err->message, own)
                                : mb_json_string(err->message)) < 0)
        mb_round_out_of_memory(turn->round);
}

static void report_item(struct mb_turn *turn, json_t *value)
{
    const struct mb_run *run = turn->round->run;
    struct mb_result result = {.value = value};
    struct mb_error err;
    json_auto_t *label =
        mb_loop_label(&turn->loop, json_array_size(turn->results), turn->item_scope, &err);

    if (!label && mb_status_of(value) != MB_STATUS_SKIPPED)
        spoil(turn, value, &err);

    struct mb_report report = mb_turn_report(turn, &result);
    report.label = turn->no_log ? NULL : label;
    if (run->events->item)
        run->events->item(run->context, &report);
}

static void end_loop_item(struct mb_turn *turn, json_t *value)
{
    struct mb_error err;
    int failed = json_object_update(value, turn->loop_vars);

    if (mb_turn_register(turn, value, &err) < 0)
        mb_round_abort(turn->round, &err);

    int breaks = mb_loop_breaks(&turn->loop, turn->item_scope, &err);
    if (breaks < 0)
        spoil(turn, value, &err);
    if (breaks != 0)
        turn->next = turn->count;
    report_item(turn, value);
    if (failed || json_array_append(turn->results, value) < 0)
        mb_round_out_of_memory(turn->round);
}

/* Takes over `value`, which is NULL if memory ran out. */
static void end_item(struct mb_turn *turn, json_t *value)
{
    struct mb_error err;

    if (!value) {
        mb_round_out_of_memory(turn->round);
        return;
    }
    if (turn->results)
        end_loop_item(turn, value);
    if (mb_turn_weigh(turn, value, &err) < 0) {
        spoil(turn, value, &err);
        turn->any_unignored = true;
    }
    if (turn->results)
        json_decref(value);
    else
        turn->outcome = value;
}

static void on_result(void *owner, const struct mb_result *result);

static int attempt(struct mb_turn *turn, struct mb_error *err)
{
    turn->attempts++;
    return mb_task_start(options_of(turn)->runtime, &turn->errand.task, on_result, turn, err);
}

static void retry(struct mb_turn *turn)
{
    struct mb_error err;

    if (attempt(turn, &err) < 0) {
        end_item(turn, failure(turn, &err));
        mb_turn_advance(turn);
    }
}

static int schedule_retry(struct mb_turn *turn, json_t *value, struct mb_error *err)
{
    const struct mb_run *run = turn->round->run;
    struct mb_result result = {.value = value};
    struct mb_report report = mb_turn_report(turn, &result);

    run->events->retry(run->context, &report, turn->errand.retries + 1 - turn->attempts);
    return mb_turn_sleep(turn, turn->errand.delay, retry, err);
}

static void on_result(void *owner, const struct mb_result *result)
{
    struct mb_turn *turn = owner;
    json_auto_t *value = json_copy(result->value);
    struct mb_error err;

    turn->runner = result->runner;
    if (result->kept) {
        free(turn->kept);
        if (!(turn->kept = strdup(result->kept)))
            mb_round_out_of_memory(turn->round);
    }
    if (value) {
        int verdict = mb_turn_learn(turn, result, &err) < 0 ? -1 : mb_turn_judge(turn, value, &err);

        if (verdict == 0 && schedule_retry(turn, value, &err) == 0)
            return;
        if (verdict <= 0)
            spoil(turn, value, &err);
    }
    end_item(turn, mb_take(&value));
    mb_turn_advance(turn);
}

/* When in doubt, hide. */
static void decide_no_log(struct mb_turn *turn)
{
    struct mb_error ignored;

    turn->no_log = mb_config_bool(options_of(turn)->config, MB_CFG_NO_LOG);
    if (mb_evaluate_flag(turn->task, MB_KW_NO_LOG, turn->item_scope, &turn->no_log, &ignored) < 0)
        turn->no_log = true;
    turn->any_no_log |= turn->no_log;
}

void mb_item_free(struct mb_turn *turn)
{
    mb_errand_free(&turn->errand);
    mb_scope_free(mb_take(&turn->item_scope));
    json_decref(mb_take(&turn->loop_vars));
}

static int open_item(struct mb_turn *turn, struct mb_error *err)
{
    mb_item_free(turn);
    turn->attempts = 0;
    turn->item_scope = mb_scope_child(turn->scope);
    if (turn->results)
        turn->loop_vars = mb_loop_variables(&turn->loop, turn->next);
    turn->next++;
    if (!turn->item_scope || (turn->results && !turn->loop_vars))
        return mb_fail_memory(err);
    mb_scope_add(turn->item_scope, turn->loop_vars, turn->loop.layer);
    decide_no_log(turn);
    return 0;
}

/* A meta task or an include only says what is wanted; the walk does it once the round is over. */
static int do_on_controller(struct mb_turn *turn, struct mb_error *err)
{
    turn->runner = "controller";
    if (turn->task->kind == MB_NODE_ROLE_SPEC)
        return mb_role_spec_check(turn->task->args, turn->item_scope, err);
    if (turn->task->kind == MB_NODE_META)
        return 0;

    json_auto_t *args = mb_errand_arguments(turn->task, turn->item_scope, err);
    if (!args)
        return -1;
    return mb_inclusions_add(turn->round, turn->player, turn->next - 1, args, turn->loop_vars, err);
}

static int is_due(const struct mb_turn *turn, const json_t **culprit, struct mb_error *err)
{
    return mb_errand_is_due(turn->round, turn->player, turn->item_scope, turn->loop_vars, culprit,
                            err);
}

static json_t *skipped(const json_t *condition)
{
    return mb_skipped_result("Conditional result was False", condition);
}

bool mb_item_begin(struct mb_turn *turn)
{
    const json_t *culprit = NULL;
    struct mb_error err;

    if (open_item(turn, &err) < 0) {
        mb_round_abort(turn->round, &err);
        return false;
    }

    int status = is_due(turn, &culprit, &err);
    if (status == 0) {
        end_item(turn, skipped(culprit));
    } else if (status > 0 && turn->task->kind != MB_NODE_TASK) {
        end_item(turn, do_on_controller(turn, &err) < 0 ? failure(turn, &err) : mb_ok_result());
    } else if (status < 0 ||
               mb_errand_prepare(&turn->errand, turn->round, turn->player, turn->item_scope,
                                 turn->loop_vars, &err) < 0 ||
               attempt(turn, &err) < 0) {
        end_item(turn, failure(turn, &err));
    } else {
        return true;
    }
    return false;
}

/* A loop over something undefined is no fault in a task that `when` skips. */
void mb_item_for_failed_loop(struct mb_turn *turn, struct mb_error *why)
{
    const json_t *culprit = NULL;
    struct mb_error err;

    if (open_item(turn, &err) < 0)
        mb_round_abort(turn->round, &err);
    else if (why->code == MB_ERR_UNDEFINED && is_due(turn, &culprit, &err) == 0)
        end_item(turn, skipped(culprit));
    else
        end_item(turn, failure(turn, why));
}
