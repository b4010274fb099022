#include "strategy/walk.h"

#include "config/config.h"
#include "strategy/dispatch.h"
#include "strategy/includes.h"
#include "strategy/meta.h"
#include "strategy/selection.h"

static mb_waits int walk_list(struct mb_run *run, const struct mb_nodes *list,
                              const struct mb_host_set *set, struct mb_error *err)
{
    for (size_t i = 0; i < list->count; i++)
        if (mb_walk_node(run, list->items[i], set, err) < 0)
            return -1;
    return 0;
}

static bool is_unwinding(const struct mb_host_state *state)
{
    return mb_host_present(state) && state->in_batch.unwinding;
}

/* Moves the hosts that are unwinding to `taken`, and lets them take tasks again. */
static int take_back(const struct mb_host_set *set, struct mb_host_set *taken, struct mb_error *err)
{
    if (mb_host_set_filter(set, is_unwinding, taken, err) < 0)
        return -1;
    for (size_t i = 0; i < taken->count; i++)
        taken->items[i]->in_batch.unwinding = false;
    return 0;
}

static mb_waits int walk_with_rescue(struct mb_run *run, const struct mb_node *block,
                                     const struct mb_host_set *set, struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set rescued = {0};

    for (size_t i = 0; i < set->count; i++)
        set->items[i]->in_batch.rescuers++;
    if (walk_list(run, &block->body, set, err) < 0)
        return -1;
    for (size_t i = 0; i < set->count; i++)
        set->items[i]->in_batch.rescuers--;
    if (take_back(set, &rescued, err) < 0)
        return -1;
    return walk_list(run, &block->rescue, &rescued, err);
}

static mb_waits int walk_block(struct mb_run *run, const struct mb_node *block,
                               const struct mb_host_set *set, struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set failing = {0};

    if ((block->rescue.count ? walk_with_rescue(run, block, set, err)
                             : walk_list(run, &block->body, set, err)) < 0)
        return -1;
    if (block->always.count == 0)
        return 0;
    if (take_back(set, &failing, err) < 0 || walk_list(run, &block->always, set, err) < 0)
        return -1;
    /* Unless clear_host_errors has run meanwhile. */
    for (size_t i = 0; i < failing.count; i++)
        failing.items[i]->in_batch.unwinding |=
            failing.items[i]->failed || failing.items[i]->in_batch.rescuers > 0;
    return 0;
}

/* A role runs once on a host, unless every task of it was skipped there. */
static mb_waits int walk_role(struct mb_run *run, const struct mb_node *node,
                              const struct mb_host_set *set, struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set due = {0};

    for (size_t i = 0; i < set->count; i++)
        if (!mb_host_finished_role(set->items[i], node->role) &&
            mb_host_set_add(&due, set->items[i], err) < 0)
            return -1;
    if (walk_list(run, &node->body, &due, err) < 0)
        return -1;
    for (size_t i = 0; i < due.count; i++) {
        if (due.items[i]->in_batch.leaving == node)
            due.items[i]->in_batch.leaving = NULL;
        if (mb_host_active(due.items[i]) && mb_host_finish_role(due.items[i], node->role) < 0)
            return mb_fail_memory(err);
    }
    return 0;
}

static mb_waits int flush_handlers(struct mb_run *run, const struct mb_host_set *set,
                                   struct mb_error *err)
{
    int status = mb_handlers_deliver(&run->handlers, set, err);

    for (size_t order = 0; status == 0;) {
        mb_auto_host_set struct mb_host_set due = {0};
        struct mb_node *handler = NULL;

        if ((status = mb_handlers_next(&run->handlers, &order, set, &handler, &due, err)) <= 0)
            break;
        status = mb_walk_node(run, handler, &due, err);
        mb_node_release(handler);
    }
    return status;
}

static mb_waits int do_meta(const struct mb_dispatch *dispatch, struct mb_error *err)
{
    struct mb_run *run = dispatch->run;
    const struct mb_node *task = dispatch->plan.task;
    mb_auto_host_set struct mb_host_set due = {0};

    for (size_t i = 0; i < dispatch->hosts->count; i++)
        if (json_is_true(json_array_get(dispatch->requests, i)) &&
            mb_host_set_add(&due, dispatch->hosts->items[i], err) < 0)
            return -1;
    return task->meta == MB_META_FLUSH_HANDLERS ? flush_handlers(run, &due, err)
                                                : mb_run_meta(run, task, &due, err);
}

static mb_waits int walk_task(struct mb_run *run, struct mb_node *task,
                              const struct mb_host_set *set, struct mb_error *err)
{
    int selected = mb_select_task(run, task, set, err);
    mb_auto_dispatch struct mb_dispatch dispatch = {0};

    if (selected <= 0)
        return selected;
    if (mb_dispatch_run(&dispatch, run, task, set, err) < 0)
        return -1;
    if (task->kind == MB_NODE_META)
        return do_meta(&dispatch, err);
    return mb_node_is_include(task) ? mb_includes_walk(&dispatch, task, err) : 0;
}

static bool needs_facts(const struct mb_host_state *state)
{
    return mb_host_active(state) && !state->gathered;
}

static bool gathers_only_once(const struct mb_run *run, const struct mb_node *node)
{
    return node->implicit && node->kind == MB_NODE_TASK &&
           mb_streq(mb_config_string(run->options->config, MB_CFG_GATHERING), "smart");
}

mb_waits int mb_walk_node(struct mb_run *run, struct mb_node *node, const struct mb_host_set *set,
                          struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set active = {0};

    if (mb_run_stopping(run))
        return 0;
    if (mb_host_set_filter(set, gathers_only_once(run, node) ? needs_facts : mb_host_active,
                           &active, err) < 0)
        return -1;
    if (active.count == 0)
        return 0;
    if (node->kind == MB_NODE_PLAY || node->kind == MB_NODE_BLOCK)
        return walk_block(run, node, &active, err);
    if (node->kind == MB_NODE_ROLE)
        return walk_role(run, node, &active, err);
    if (node->kind == MB_NODE_META && node->implicit)
        return flush_handlers(run, &active, err);
    return walk_task(run, node, &active, err);
}

mb_waits void mb_walk_play(struct mb_run *run, struct mb_node *play, const struct mb_host_set *set)
{
    struct mb_error err;

    if (mb_walk_node(run, play, set, &err) < 0)
        mb_run_abort(run, &err);
}
