/* One item of a task: its condition, its attempts and its result. A task that does not loop has one
 * item, with no variables. For the executor's own files.
 */
#ifndef MB_EXECUTOR_ITEM_H
#define MB_EXECUTOR_ITEM_H

#include "executor/task_params.h"

/* A task under way on a host. */
struct mb_progress {
    const struct mb_task_plan *plan;
    struct mb_host_state *state;
    struct mb_task_outcome *outcome; /* so far */
    const struct mb_scope *scope;
    double started_ms;
    bool failure_counts; /* some item's is not ignored */
    bool is_loop;        /* the result sums up items */
};

struct mb_item {
    struct mb_progress *progress;
    const struct mb_task_plan *plan;
    size_t index;
    json_t *loop_vars; /* NULL unless the task loops */
    struct mb_scope *scope;
    struct mb_task_params params;
    bool no_log;
    bool ends_loop;
    bool has_kept; /* the outcome's kept payload is this item's */
};

#define mb_auto_item __attribute__((cleanup(mb_item_free)))

/* Takes over `loop_vars`. Fails only for want of memory. Free the item, also after a failure. */
mb_waits int mb_item_open(struct mb_item *item, struct mb_progress *progress, json_t *loop_vars,
                          enum mb_layer layer);
void mb_item_free(struct mb_item *item);

/* The item's result: a new mapping, or NULL when out of memory. `loop_error` is why the task's loop
 * could not be evaluated, or NULL. */
mb_waits json_t *mb_item_run(struct mb_item *item, struct mb_error *loop_error);

/* A report of `value`, which points to `*result`. */
struct mb_report mb_item_report(const struct mb_item *item, json_t *value,
                                struct mb_result *result);

/* Adds the names in `notify` to the task's outcome. */
mb_waits int mb_add_notifications(const struct mb_item *item, struct mb_error *err);

/* Waits out a delay between items or attempts. False if the task is to go no further. */
mb_waits bool mb_plan_pause(const struct mb_task_plan *plan, double seconds);

#endif
