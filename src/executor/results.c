#include "executor/results.h"

#include "action/task.h"
#include "template/templar.h"

json_t *mb_ok_result(void)
{
    return json_pack("{sb}", "changed", false);
}

json_t *mb_failed_result(const char *message)
{
    return json_pack("{sb sb so}", "changed", false, "failed", true, "msg",
                     mb_json_string(message));
}

json_t *mb_interrupted_result(void)
{
    return mb_failed_result("the run was stopped before this task could finish");
}

bool mb_uses_older_words(const struct mb_task_plan *plan)
{
    return mb_templar_rules(plan->vars->project->options.templar) == MB_RULES_INSTALLED;
}

json_t *mb_error_result(const struct mb_task_plan *plan, struct mb_error *cause)
{
    const struct mb_origin *origin = &plan->task->origin;

    if (!origin->file || !mb_uses_older_words(plan)) {
        mb_node_blame(plan->task, cause);
        return mb_failed_result(cause->message);
    }

    json_auto_t *value = mb_failed_result(cause->message);
    return mb_json_set(value, "origin", mb_json_format("%s:%u", origin->file, origin->line)) < 0
               ? NULL
               : mb_take(&value);
}

void mb_reword_timeout(const struct mb_task_plan *plan, const struct mb_task *task, json_t *value)
{
    if (!task->timeout || !json_object_get(value, "timedout") || !mb_uses_older_words(plan))
        return;
    /* If memory runs out, our own words stay. */
    mb_json_set(value, "msg",
                mb_json_format("The %s action failed to execute in the expected time frame (%u) "
                               "and was terminated",
                               task->module, task->timeout));
}

json_t *mb_mark_failed(const struct mb_node *task, json_t *value, struct mb_error *cause)
{
    const char *own = mb_json_get_string(value, "msg");

    mb_node_blame(task, cause);
    json_object_del(value, "skipped");
    if (json_is_false(json_object_get(value, "failed_when_result")))
        json_object_del(value, "failed_when_result");
    if (mb_json_set(value, "failed", json_true()) < 0 ||
        mb_json_set(value, "msg",
                    own && *own
                        ? mb_json_format("%s (the task itself said: %s)", cause->message, own)
                        : mb_json_string(cause->message)) < 0)
        json_decref(mb_take(&value));
    return value;
}

json_t *mb_skipped_result(const char *reason, const json_t *condition)
{
    return json_pack("{sb sb so sO*}", "changed", false, "skipped", true, "skip_reason",
                     mb_json_string(reason), "false_condition", condition);
}

json_t *mb_loop_result(json_t *items)
{
    size_t count[MB_STATUS_UNREACHABLE + 1] = {0};
    const char *message = "All items completed";
    bool changed = false;
    size_t index;
    json_t *item;

    json_array_foreach(items, index, item) {
        count[mb_status_of(item)]++;
        changed |= mb_json_truthy(json_object_get(item, "changed"));
    }

    bool skipped = count[MB_STATUS_SKIPPED] == json_array_size(items);
    if (count[MB_STATUS_FAILED] || count[MB_STATUS_UNREACHABLE])
        message = "One or more items failed";
    else if (skipped)
        message = json_array_size(items) ? "All items skipped" : "No items in the list";
    return json_pack("{sO sb sb ss sO* sO*}", "results", items, "changed", changed, "skipped",
                     skipped, json_array_size(items) ? "msg" : "skipped_reason", message, "failed",
                     count[MB_STATUS_FAILED] ? json_true() : NULL, "unreachable",
                     count[MB_STATUS_UNREACHABLE] ? json_true() : NULL);
}
