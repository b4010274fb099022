/* The handlers of one batch, and the hosts for which each has been notified. */
#ifndef MB_STRATEGY_HANDLERS_H
#define MB_STRATEGY_HANDLERS_H

#include "executor/variable_manager.h"

struct mb_handler;
struct mb_notice;

/* In the order in which they run. `{0}` is valid and empty. */
struct mb_handlers {
    struct mb_handler *items;
    size_t count;
    struct mb_notice *notices;
    size_t notice_count;
    size_t batch_size, last_order;
};

/* Adds those of a play and of all the roles that it lists or imports. */
mb_waits int mb_handlers_add_play(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                                  struct mb_node *play, struct mb_error *err);

/* Adds those of the roles in a tree, and holds it. The named handlers of a role that was added
 * before move to the end, and now see the variables of this use. */
mb_waits int mb_handlers_add(struct mb_handlers *handlers, struct mb_variable_manager *vars,
                             struct mb_node *tree, struct mb_error *err);

/* Notifies the handler of this name and all that listen to it. MB_ERR_NOT_FOUND if there is none.
 * Unless `at_once`, that waits for mb_handlers_deliver(), since an include may yet bring more. */
int mb_handlers_notify(struct mb_handlers *handlers, const struct mb_host_state *state,
                       const char *name, bool at_once, struct mb_error *err);

/* The next handler that `wanted` means, from `*index` on, which starts at 0; or NULL. It and its
 * evaluated `*name` are borrowed until the next wait. */
const struct mb_node *mb_handlers_find(const struct mb_handlers *handlers, const char *wanted,
                                       size_t *index, const char **name);

/* Begins a flush: passes on the notifications of `set` that were waiting. */
int mb_handlers_deliver(struct mb_handlers *handlers, const struct mb_host_set *set,
                        struct mb_error *err);

/* Finds the first handler after number `*order`, which starts at 0, that active hosts of `set` have
 * notified. Sets `*order` and `*task`, which the caller releases, and moves those hosts'
 * notifications to `due`. Returns 1, 0 if there is none, or -1. */
int mb_handlers_next(struct mb_handlers *handlers, size_t *order, const struct mb_host_set *set,
                     struct mb_node **task, struct mb_host_set *due, struct mb_error *err);

void mb_handlers_free(struct mb_handlers *handlers);

#endif
