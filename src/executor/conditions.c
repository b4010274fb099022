#include "executor/conditions.h"

#include "executor/register.h"
#include "template/template.h"

/* Evaluates a condition that may look at the result so far, by its registered name. */
static mb_waits int test(const struct mb_item *item, enum mb_keyword keyword, json_t *value,
                         struct mb_error *err)
{
    if (mb_register(item->progress, value, false, err) < 0)
        return -1;

    int holds =
        mb_template_condition(item->scope, mb_node_own(item->plan->task, keyword), NULL, err);
    return holds < 0 ? mb_fail_within(err, "in '%s'", mb_keyword_name(keyword)) : holds;
}

static bool has_condition(const struct mb_item *item, enum mb_keyword keyword)
{
    return mb_listed_count(mb_node_own(item->plan->task, keyword)) > 0;
}

static mb_waits int override(const struct mb_item *item, enum mb_keyword keyword,
                             const char *member, json_t *value, struct mb_error *err)
{
    if (!has_condition(item, keyword))
        return 0;

    int holds = test(item, keyword, value, err);
    if (holds < 0) {
        mb_json_set(value,
                    keyword == MB_KW_FAILED_WHEN ? "failed_when_result" : "changed_when_result",
                    mb_json_string(err->message));
        return -1;
    }
    if (mb_json_set(value, member, json_boolean(holds)) < 0 ||
        (keyword == MB_KW_FAILED_WHEN &&
         mb_json_set(value, "failed_when_result", json_boolean(holds)) < 0))
        return mb_fail_memory(err);
    return 0;
}

/* No condition is evaluated any more, so a result that one could have failed is no success. */
static int judge_after_stop(const struct mb_item *item, enum mb_status status, struct mb_error *err)
{
    if (status == MB_STATUS_FAILED ||
        !(has_condition(item, MB_KW_UNTIL) || has_condition(item, MB_KW_FAILED_WHEN)))
        return 1;
    return mb_fail(err, MB_ERR_HOST, "the run was stopped before this result could be judged");
}

mb_waits int mb_judge_attempt(const struct mb_item *item, unsigned attempt, json_t *value,
                              struct mb_error *err)
{
    enum mb_status status = mb_status_of(value);
    unsigned retries = item->params.retries;

    /* It may have started on a host that was then lost, so it must not be run again. */
    if (status == MB_STATUS_UNREACHABLE)
        return 1;
    if (mb_runtime_cancelled(item->plan->vars->project->options.runtime))
        return judge_after_stop(item, status, err);
    if (retries > 0 && mb_json_set(value, "attempts", json_integer(attempt)) < 0)
        return mb_fail_memory(err);
    if (status != MB_STATUS_SKIPPED &&
        (override(item, MB_KW_CHANGED_WHEN, "changed", value, err) < 0 ||
         override(item, MB_KW_FAILED_WHEN, "failed", value, err) < 0))
        return -1;
    if (retries == 0)
        return 1;

    int done = has_condition(item, MB_KW_UNTIL) ? test(item, MB_KW_UNTIL, value, err)
                                                : mb_status_of(value) != MB_STATUS_FAILED;
    if (done != 0 || attempt <= retries)
        return done;
    /* As in Ansible, giving up leaves the first attempt out of the count. */
    if (mb_json_set(value, "attempts", json_integer(retries)) < 0 ||
        mb_json_set(value, "failed", json_true()) < 0)
        return mb_fail_memory(err);
    return 1;
}
