#include "cli/report/slowest.h"

#include "cli/terminal/output.h"
#include "playbook/model.h"

#include <math.h>

static double elapsed_ms(const json_t *event)
{
    return json_real_value(json_object_get(event, "elapsed_ms"));
}

static json_t *describe(const struct mb_report *report)
{
    const struct mb_role *role = mb_node_role(report->node);

    return json_pack("{ss so so so so sf}", "event", "slow", "task", mb_json_string(report->task),
                     "role", mb_json_string(role ? role->name : NULL), "path",
                     mb_json_format("%s:%u", report->node->origin.file, report->node->origin.line),
                     "host", mb_json_string(report->host), "elapsed_ms",
                     round(report->result->elapsed_ms * 10) / 10);
}

static bool is_same_task(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "path"), json_object_get(b, "path")) &&
           json_equal(json_object_get(a, "task"), json_object_get(b, "task"));
}

/* The entry that `event` would replace: its own task's, a new one, or else the last. */
static size_t rival_of(struct cli_slowest *slowest, const json_t *event)
{
    for (size_t i = 0; i < slowest->count; i++)
        if (is_same_task(slowest->events[i], event))
            return i;
    if (slowest->count < slowest->wanted &&
        mb_grow(&slowest->events, slowest->count, sizeof(json_t *)))
        slowest->events[slowest->count++] = NULL;
    return slowest->count - 1;
}

void cli_slowest_add(struct cli_slowest *slowest, const struct mb_report *report)
{
    if (!slowest->wanted || report->result->status == MB_STATUS_SKIPPED)
        return;

    json_auto_t *event = describe(report);
    size_t at = event ? rival_of(slowest, event) : SIZE_MAX;
    if (at == SIZE_MAX ||
        (slowest->events[at] && elapsed_ms(slowest->events[at]) >= elapsed_ms(event)))
        return;
    json_decref(slowest->events[at]);
    for (; at > 0 && elapsed_ms(slowest->events[at - 1]) < elapsed_ms(event); at--)
        slowest->events[at] = slowest->events[at - 1];
    slowest->events[at] = mb_take(&event);
}

void cli_slowest_print(const struct cli_slowest *slowest, bool as_json)
{
    for (size_t i = 0; i < slowest->count; i++) {
        const json_t *event = slowest->events[i];
        const char *role = mb_json_get_string(event, "role");

        if (as_json)
            cli_print_json(event);
        else
            cli_print(CLI_PLAIN, "%8.2f s  %s%s%s (%s) on %s\n", elapsed_ms(event) / 1000,
                      role ? role : "", role ? " : " : "", mb_json_get_string(event, "task"),
                      mb_json_get_string(event, "path"), mb_json_get_string(event, "host"));
    }
}

void cli_slowest_free(struct cli_slowest *slowest)
{
    for (size_t i = 0; i < slowest->count; i++)
        json_decref(slowest->events[i]);
    free(slowest->events);
}
