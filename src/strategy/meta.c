#include "strategy/meta.h"

#include "executor/fact_cache.h"

static void end_role(const struct mb_node *task, struct mb_host_state *state)
{
    while (!task->role)
        task = task->parent;
    state->in_batch.leaving = task;
}

/* A host that failed goes on after an `always` that it is in, or is on its way to. Any other has
 * left this play, and comes back for the next. */
static void clear_errors(struct mb_run *run)
{
    const struct mb_host_set *all = &run->vars->play_hosts.all;

    for (size_t i = 0; i < all->count; i++)
        all->items[i]->failed = all->items[i]->unreachable = false;
    run->halt = MB_HALT_NONE;
    run->failed = run->unreachable = 0;
}

/* A host that is no longer listed leaves the play. One that is new waits for the next. */
static mb_waits int refresh_inventory(struct mb_run *run, const struct mb_node *task,
                                      struct mb_error *err)
{
    const struct mb_host_set *all = &run->vars->play_hosts.all;

    if (mb_variable_manager_refresh(run->vars, err) < 0)
        return mb_node_blame(task, err);
    for (size_t i = 0; i < all->count; i++)
        all->items[i]->in_batch.ended |=
            !mb_inventory_find(run->options->inventory, all->items[i]->name);
    return 0;
}

static mb_waits void run_for_host(struct mb_run *run, const struct mb_node *task,
                                  struct mb_host_state *state)
{
    if (task->meta == MB_META_CLEAR_FACTS)
        mb_fact_cache_clear(run->vars, state);
    else if (task->meta == MB_META_RESET_CONNECTION)
        mb_runtime_release_host(run->options->runtime, state->name);
    else if (task->meta == MB_META_END_ROLE)
        end_role(task, state);
    else if (task->meta != MB_META_NOOP)
        state->in_batch.ended = true;
}

static mb_waits void describe(struct mb_run *run, enum mb_meta meta, const struct mb_host_set *due)
{
    for (size_t i = 0; i < due->count && run->events->note; i++) {
        mb_auto_free char *text =
            meta == MB_META_END_HOST    ? mb_format("META: ending play for %s", due->items[i]->name)
            : meta == MB_META_END_PLAY  ? strdup("META: ending play")
            : meta == MB_META_END_BATCH ? strdup("META: ending batch")
                                        : mb_format("META: %s", mb_meta_name(meta));

        if (text)
            mb_run_emit(run, note, text);
    }
}

mb_waits int mb_run_meta(struct mb_run *run, const struct mb_node *task,
                         const struct mb_host_set *due, struct mb_error *err)
{
    const struct mb_host_set *hosts =
        mb_meta_is_for_all(task->meta) ? &run->vars->play_hosts.batch : due;

    if (task->meta == MB_META_UNKNOWN) {
        mb_fail_unknown_meta(task, err);
        return mb_node_blame(task, err);
    }
    if (due->count == 0)
        return 0;
    describe(run, task->meta, due);
    if (task->meta == MB_META_REFRESH_INVENTORY)
        return refresh_inventory(run, task, err);
    if (task->meta == MB_META_CLEAR_HOST_ERRORS) {
        clear_errors(run);
        return 0;
    }
    run->play_ended |= task->meta == MB_META_END_PLAY;
    for (size_t i = 0; i < hosts->count; i++)
        run_for_host(run, task, hosts->items[i]);
    return 0;
}
