/* Takes a set of hosts through the tree. A host that has failed is "unwinding": it stays in the
 * set, but sits out every task until a rescue or an always section takes it back. */
#include "strategy/play.h"

#include "config/config.h"
#include "executor/facts.h"
#include "playbook/tags.h"
#include "strategy/dispatch.h"
#include "strategy/includes.h"

static int walk_list(struct mb_run *run, const struct mb_nodes *list,
                     const struct mb_players *players, struct mb_error *err)
{
    for (size_t i = 0; i < list->count; i++)
        if (mb_run_node(run, list->items[i], players, err) < 0)
            return -1;
    return 0;
}

static bool is_unwinding(const struct mb_player *player)
{
    return mb_player_present(player) && player->standing.unwinding;
}

/* Moves the hosts that are unwinding to `taken`, and lets them take tasks again. */
static int take_back(const struct mb_players *players, struct mb_players *taken,
                     struct mb_error *err)
{
    if (mb_players_filter(players, is_unwinding, taken, err) < 0)
        return -1;
    for (size_t i = 0; i < taken->count; i++)
        taken->items[i]->standing.unwinding = false;
    return 0;
}

static int walk_with_rescue(struct mb_run *run, const struct mb_node *block,
                            const struct mb_players *players, struct mb_error *err)
{
    mb_auto_players struct mb_players rescued = {0};

    for (size_t i = 0; i < players->count; i++)
        players->items[i]->standing.rescuers++;
    if (walk_list(run, &block->body, players, err) < 0)
        return -1;
    for (size_t i = 0; i < players->count; i++)
        players->items[i]->standing.rescuers--;
    if (take_back(players, &rescued, err) < 0)
        return -1;
    return walk_list(run, &block->rescue, &rescued, err);
}

static int walk_block(struct mb_run *run, const struct mb_node *block,
                      const struct mb_players *players, struct mb_error *err)
{
    mb_auto_players struct mb_players failing = {0};

    if ((block->rescue.count ? walk_with_rescue(run, block, players, err)
                             : walk_list(run, &block->body, players, err)) < 0)
        return -1;
    if (block->always.count == 0)
        return 0;
    if (take_back(players, &failing, err) < 0 || walk_list(run, &block->always, players, err) < 0)
        return -1;
    for (size_t i = 0; i < failing.count; i++)
        failing.items[i]->standing.unwinding = true;
    return 0;
}

/* A role runs once on a host, unless every task of it was skipped there. */
static int walk_role(struct mb_run *run, const struct mb_node *node,
                     const struct mb_players *players, struct mb_error *err)
{
    mb_auto_players struct mb_players due = {0};

    for (size_t i = 0; i < players->count; i++)
        if (!mb_player_finished_role(players->items[i], node->role) &&
            mb_players_add(&due, players->items[i], err) < 0)
            return -1;
    if (walk_list(run, &node->body, &due, err) < 0)
        return -1;
    for (size_t i = 0; i < due.count; i++)
        if (mb_player_active(due.items[i]) && mb_player_finish_role(due.items[i], node->role) < 0)
            return mb_fail_memory(err);
    return 0;
}

static int flush_handlers(struct mb_run *run, const struct mb_players *players,
                          struct mb_error *err)
{
    if (mb_handlers_deliver(&run->handlers, &run->world->cast, players, err) < 0)
        return -1;
    for (size_t i = 0; i < run->handlers.count; i++) {
        mb_auto_players struct mb_players due = {0};
        struct mb_node *handler = mb_handlers_take(&run->handlers, i, players, &due, err);

        if (!handler || mb_run_node(run, handler, &due, err) < 0)
            return -1;
    }
    return 0;
}

static int do_meta(struct mb_run *run, enum mb_meta meta, const struct mb_players *chosen,
                   struct mb_error *err)
{
    if (meta == MB_META_FLUSH_HANDLERS)
        return flush_handlers(run, chosen, err);
    if (chosen->count > 0 && mb_meta_is_for_all(meta)) {
        chosen = &run->world->cast.batch;
        run->play_ended |= meta == MB_META_END_PLAY;
    }
    for (size_t i = 0; i < chosen->count && meta != MB_META_NOOP; i++) {
        struct mb_player *player = chosen->items[i];

        if (meta == MB_META_CLEAR_FACTS)
            mb_facts_clear(player);
        else if (meta == MB_META_RESET_CONNECTION)
            mb_runtime_release_host(run->world->options.runtime, player->name);
        else
            player->standing.ended = true;
    }
    return 0;
}

static int selected_by_tags(struct mb_world *world, const struct mb_node *task,
                            struct mb_error *err)
{
    mb_auto_scope struct mb_scope *scope = NULL;

    if (mb_tags_need_scope(task) &&
        !(scope = mb_variables(world, task, NULL, MB_VIEW_FULL, NULL, err)))
        return -1;
    return mb_tags_select(world->options.config, task, scope, err);
}

static int walk_task(struct mb_run *run, struct mb_node *task, const struct mb_players *players,
                     struct mb_error *err)
{
    int selected = selected_by_tags(run->world, task, err);
    struct mb_round round;

    if (selected <= 0)
        return selected < 0 ? mb_node_blame(task, err) : 0;

    int status = mb_round_play(&round, run, task, players, err);
    if (status == 0 && task->kind == MB_NODE_META)
        status = do_meta(run, task->meta, &round.chosen, err);
    else if (status == 0 && mb_node_is_include(task))
        status = mb_inclusions_walk(&round, task, err);
    mb_round_free(&round);
    return status;
}

static bool needs_facts(const struct mb_player *player)
{
    return mb_player_active(player) && !player->gathered;
}

static bool gathers_only_once(const struct mb_run *run, const struct mb_node *node)
{
    return node->implicit && node->kind == MB_NODE_TASK &&
           mb_streq(mb_config_string(run->world->options.config, MB_CFG_GATHERING), "smart");
}

int mb_run_node(struct mb_run *run, struct mb_node *node, const struct mb_players *players,
                struct mb_error *err)
{
    mb_auto_players struct mb_players active = {0};

    if (mb_run_cancelled(run))
        return 0;
    if (mb_players_filter(players, gathers_only_once(run, node) ? needs_facts : mb_player_active,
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
