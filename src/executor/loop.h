/* `loop`, `with_*` and `loop_control`: the items, and the variables that each one brings. */
#ifndef MB_EXECUTOR_LOOP_H
#define MB_EXECUTOR_LOOP_H

#include "executor/executor.h"
#include "template/scope.h"

/* `{0}` is valid, and is what a task with no loop has. */
struct mb_loop {
    json_t *items;
    const json_t *control;
    json_t *item_name, *index_name; /* the second may be NULL */
    enum mb_layer layer;            /* items that are written out may serve as conditions */
    double pause;                   /* seconds between items */
    bool extended, with_all_items;
};

/* Evaluates the items. Release the loop with mb_loop_free(), also after a failure. */
mb_waits int mb_loop_open(struct mb_loop *loop, const struct mb_task_plan *plan,
                          const struct mb_scope *scope, struct mb_error *err);
void mb_loop_free(struct mb_loop *loop);

/* The variables of an item: a new mapping, or NULL when out of memory. */
json_t *mb_loop_variables(const struct mb_loop *loop, size_t index);

/* What stands for the item in output: a new reference. `scope` has the item's variables. */
mb_waits json_t *mb_loop_label(const struct mb_loop *loop, size_t index,
                               const struct mb_scope *scope, struct mb_error *err);

/* Whether break_when holds: 1, 0 or -1. */
mb_waits int mb_loop_breaks(const struct mb_loop *loop, const struct mb_scope *scope,
                            struct mb_error *err);

#endif
