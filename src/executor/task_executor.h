/* A turn: one task on one host, through each item of its loop and each attempt at an item. */
#ifndef MB_EXECUTOR_TASK_EXECUTOR_H
#define MB_EXECUTOR_TASK_EXECUTOR_H

#include "executor/loop.h"
#include "executor/task_params.h"

struct mb_task_executor {
    struct mb_dispatch *dispatch;
    const struct mb_node *task;
    struct mb_host_state *state;
    struct mb_scope *scope;
    char *name;
    double started_ms;

    /* A task that does not loop has one item, with no variables. */
    struct mb_loop loop;
    size_t next, count; /* of items */
    json_t *results;    /* of a loop's items so far */
    json_t *outcome;    /* the task's result, unless that is to sum up `results` */
    struct mb_strv notify;
    bool any_no_log;
    bool any_unignored;
    const char *runner;
    char *kept;

    /* Of the current item. */
    json_t *loop_vars;
    struct mb_scope *item_scope;
    struct mb_task_params params;
    unsigned attempts;
    bool no_log;

    /* While it waits out a delay or a pause. */
    struct mb_list sleeper;
    uv_timer_t *timer;
    void (*wake)(struct mb_task_executor *executor);
};

/* The turn ends, now or later, with mb_dispatch_conclude() and mb_dispatch_vacate(). */
void mb_executor_start(struct mb_dispatch *dispatch, struct mb_host_state *state);

/* Fails a turn that is among the dispatch's sleepers. */
void mb_executor_interrupt(struct mb_list *sleeper);

/* The rest is for the parts of a turn. */

/* Goes on to the next item, or ends the turn and frees it. */
void mb_executor_advance(struct mb_task_executor *executor);

int mb_executor_sleep(struct mb_task_executor *executor, double seconds,
                      void (*wake)(struct mb_task_executor *), struct mb_error *err);

/* Completes the report of `result`, whose value is set. */
struct mb_report mb_executor_report(const struct mb_task_executor *executor,
                                    struct mb_result *result);

/* From item.c. */

/* Returns whether the next item is now under way, and will advance the turn. If not, it has ended.
 */
bool mb_item_begin(struct mb_task_executor *executor);

/* Ends the one item of a task whose loop could not be evaluated. */
void mb_item_for_failed_loop(struct mb_task_executor *executor, struct mb_error *why);

void mb_item_free(struct mb_task_executor *executor);

/* From verdict.c: what is made of a result, and what is kept from it. */

/* Takes in the facts and variables of an attempt. */
int mb_executor_learn(const struct mb_task_executor *executor, const struct mb_result *result,
                      struct mb_error *err);

/* Gives `value` the name that `register` asks for, if any. */
int mb_executor_register(const struct mb_task_executor *executor, json_t *value,
                         struct mb_error *err);

/* Applies changed_when, failed_when and until to an attempt's result, changing `value`. Returns 1
 * if that is the item's result, or 0 if it is to be tried again. */
int mb_executor_judge(const struct mb_task_executor *executor, json_t *value, struct mb_error *err);

/* Notes what an item's result leads to: handlers to notify, or whether its failure is ignored. */
int mb_executor_weigh(struct mb_task_executor *executor, const json_t *value, struct mb_error *err);

#endif
