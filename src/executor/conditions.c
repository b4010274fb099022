#include "executor/task_executor.h"

#include "executor/facts.h"
#include "executor/task_keywords.h"
#include "module/args.h"

/* A task that runs once speaks for the whole batch. */
static struct mb_players audience(const struct mb_turn *turn)
{
    if (turn->round->failures.run_once)
        return turn->round->run->world->cast.batch;
    return (struct mb_players){(struct mb_player **)&turn->player, 1};
}

static int teach(const struct mb_turn *turn, struct mb_player *player,
                 const struct mb_result *result, struct mb_error *err)
{
    bool is_included = mb_streq(mb_args_short_name(turn->task->module), "include_vars");
    json_t *facts = json_object_get(result->value, "ansible_facts");
    bool cacheable = false;

    if (!result->variables) {
        player->gathered |= mb_node_gathers(turn->task);
        return mb_facts_learn(player, facts, turn->round->run->world->options.log, err);
    }
    if (json_object_update(is_included ? player->included : player->assigned, result->variables) <
        0)
        return mb_fail_memory(err);
    mb_json_to_bool(json_object_get(turn->errand.task.args, "cacheable"), &cacheable);
    return cacheable ? mb_facts_learn(player, result->variables, NULL, err) : 0;
}

int mb_turn_learn(const struct mb_turn *turn, const struct mb_result *result, struct mb_error *err)
{
    struct mb_players players = audience(turn);

    if (result->status != MB_STATUS_OK && result->status != MB_STATUS_CHANGED)
        return 0;
    if (turn->errand.delegate_facts)
        return teach(turn, turn->errand.delegate, result, err);
    for (size_t i = 0; i < players.count; i++)
        if (teach(turn, players.items[i], result, err) < 0)
            return -1;
    return 0;
}

/* A copy in which a task that ran says whether it failed, as does each such item of a loop. */
static json_t *with_failed(json_t *value, bool is_loop)
{
    json_auto_t *copy = json_copy(value);
    json_auto_t *items = is_loop ? json_copy(json_object_get(value, "results")) : NULL;
    int failed = is_loop && mb_json_set(copy, "results", json_incref(items)) < 0;

    for (size_t i = 0; i < json_array_size(items); i++)
        failed |= json_array_set_new(items, i, with_failed(json_array_get(items, i), false));
    if (!is_loop && !json_object_get(copy, "failed") && !json_object_get(copy, "skip_reason"))
        failed |= mb_json_set(copy, "failed", json_false());
    return failed ? NULL : mb_take(&copy);
}

int mb_turn_register(const struct mb_turn *turn, json_t *value, struct mb_error *err)
{
    const char *name = json_string_value(mb_node_own(turn->task, MB_KW_REGISTER));
    struct mb_players players = audience(turn);

    if (!name)
        return 0;

    json_auto_t *copy = with_failed(value, turn->results && value == turn->outcome);
    int failed = !copy;
    json_object_del(copy, "invocation");
    for (size_t i = 0; i < players.count; i++)
        failed |= mb_json_set(players.items[i]->assigned, name, json_incref(copy));
    return failed ? mb_fail_memory(err) : 0;
}

/* Evaluates a condition that may look at the result so far, by its registered name. */
static int test(const struct mb_turn *turn, enum mb_keyword keyword, json_t *value,
                struct mb_error *err)
{
    if (mb_turn_register(turn, value, err) < 0)
        return -1;

    int holds =
        mb_template_condition(turn->item_scope, mb_node_own(turn->task, keyword), NULL, err);
    return holds < 0 ? mb_fail_within(err, "in '%s'", mb_keyword_name(keyword)) : holds;
}

static bool has_condition(const struct mb_turn *turn, enum mb_keyword keyword)
{
    return mb_listed_count(mb_node_own(turn->task, keyword)) > 0;
}

static int override(const struct mb_turn *turn, enum mb_keyword keyword, const char *member,
                    json_t *value, struct mb_error *err)
{
    if (!has_condition(turn, keyword))
        return 0;

    int holds = test(turn, keyword, value, err);
    if (holds < 0)
        return -1;
    if (mb_json_set(value, member, json_boolean(holds)) < 0 ||
        (keyword == MB_KW_FAILED_WHEN &&
         mb_json_set(value, "failed_when_result", json_boolean(holds)) < 0))
        return mb_fail_memory(err);
    return 0;
}

/* No condition is evaluated any more, so a result that one could have failed is no success. */
static int judge_after_stop(const struct mb_turn *turn, enum mb_status status, struct mb_error *err)
{
    if (status == MB_STATUS_FAILED ||
        !(has_condition(turn, MB_KW_UNTIL) || has_condition(turn, MB_KW_FAILED_WHEN)))
        return 1;
    return mb_fail(err, MB_ERR_HOST, "the run was stopped before this result could be judged");
}

int mb_turn_judge(const struct mb_turn *turn, json_t *value, struct mb_error *err)
{
    enum mb_status status = mb_status_of(value);
    unsigned retries = turn->errand.retries;

    /* It may have started on a host that was then lost, so it must not be run again. */
    if (status == MB_STATUS_UNREACHABLE)
        return 1;
    if (mb_run_cancelled(turn->round->run))
        return judge_after_stop(turn, status, err);
    if (retries > 0 && mb_json_set(value, "attempts", json_integer(turn->attempts)) < 0)
        return mb_fail_memory(err);
    if (status != MB_STATUS_SKIPPED &&
        (override(turn, MB_KW_CHANGED_WHEN, "changed", value, err) < 0 ||
         override(turn, MB_KW_FAILED_WHEN, "failed", value, err) < 0))
        return -1;
    if (retries == 0)
        return 1;

    int done = has_condition(turn, MB_KW_UNTIL) ? test(turn, MB_KW_UNTIL, value, err)
                                                : mb_status_of(value) != MB_STATUS_FAILED;
    if (done != 0 || turn->attempts <= retries)
        return done;
    /* As in Ansible, giving up leaves the first attempt out of the count. */
    if (mb_json_set(value, "attempts", json_integer(retries)) < 0 ||
        mb_json_set(value, "failed", json_true()) < 0)
        return mb_fail_memory(err);
    return 1;
}

static int add_notifications(struct mb_turn *turn, struct mb_error *err)
{
    json_auto_t *value = mb_evaluate_keyword(turn->task, MB_KW_NOTIFY, turn->item_scope, err);
    mb_auto_strv struct mb_strv names = {0};

    mb_read_names(value, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!mb_strv_has(&turn->notify, names.items[i]))
            mb_strv_add(&turn->notify, names.items[i]);
    return value ? mb_strv_check(&names, err) : -1;
}

int mb_turn_weigh(struct mb_turn *turn, const json_t *value, struct mb_error *err)
{
    enum mb_status status = mb_status_of(value);
    bool ignored = false;

    if (status == MB_STATUS_CHANGED)
        return add_notifications(turn, err);
    if (status != MB_STATUS_FAILED && status != MB_STATUS_UNREACHABLE)
        return 0;

    int result = mb_evaluate_flag(
        turn->task, status == MB_STATUS_FAILED ? MB_KW_IGNORE_ERRORS : MB_KW_IGNORE_UNREACHABLE,
        turn->item_scope, &ignored, err);
    turn->any_unignored |= !ignored || mb_run_cancelled(turn->round->run);
    if (status == MB_STATUS_UNREACHABLE && !ignored)
        turn->next = turn->count;
    return result;
}
