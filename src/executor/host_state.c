#include "executor/host_state.h"

int mb_players_add(struct mb_players *players, struct mb_player *player, struct mb_error *err)
{
    if (!mb_grow(&players->items, players->count, sizeof(struct mb_player *)))
        return mb_fail_memory(err);
    players->items[players->count++] = player;
    return 0;
}

void mb_players_free(struct mb_players *players)
{
    free(players->items);
    *players = (struct mb_players){0};
}

int mb_players_filter(const struct mb_players *players, bool (*test)(const struct mb_player *),
                      struct mb_players *chosen, struct mb_error *err)
{
    for (size_t i = 0; i < players->count; i++)
        if (test(players->items[i]) && mb_players_add(chosen, players->items[i], err) < 0)
            return -1;
    return 0;
}

bool mb_player_present(const struct mb_player *player)
{
    return !player->unreachable && !player->standing.ended;
}

bool mb_player_active(const struct mb_player *player)
{
    return mb_player_present(player) && !player->standing.unwinding;
}

static const json_t *progress_in(const struct mb_player *player, const struct mb_role *role)
{
    return role && role->identity ? json_object_get(player->standing.roles, role->identity) : NULL;
}

int mb_player_begin_role(struct mb_player *player, const struct mb_role *role)
{
    if (!role || !role->identity || progress_in(player, role))
        return 0;
    if (!player->standing.roles)
        player->standing.roles = json_object();
    return mb_json_set(player->standing.roles, role->identity, json_false());
}

int mb_player_finish_role(struct mb_player *player, const struct mb_role *role)
{
    if (!progress_in(player, role))
        return 0;
    return mb_json_set(player->standing.roles, role->identity, json_true());
}

bool mb_player_finished_role(const struct mb_player *player, const struct mb_role *role)
{
    return json_is_true(progress_in(player, role));
}

static void free_player(struct mb_player *player)
{
    if (!player)
        return;
    json_decref(player->standing.roles);
    json_decref(player->facts);
    json_decref(player->injected_facts);
    json_decref(player->prefixed_facts);
    json_decref(player->included);
    json_decref(player->assigned);
    free(player);
}

static struct mb_player *new_player(struct mb_host *host)
{
    struct mb_player *player = malloc(sizeof *player);

    if (!player)
        return NULL;
    *player = (struct mb_player){
        .host = host,
        .name = mb_host_name(host),
        .facts = json_object(),
        .injected_facts = json_object(),
        .prefixed_facts = json_object(),
        .included = json_object(),
        .assigned = json_object(),
    };
    if (player->facts && player->injected_facts && player->prefixed_facts && player->included &&
        player->assigned)
        return player;
    free_player(player);
    return NULL;
}

struct mb_player *mb_roster_player(struct mb_roster *roster, struct mb_host *host,
                                   struct mb_error *err)
{
    struct mb_players *all = &roster->by_index;
    size_t index = mb_host_index(host);

    while (all->count <= index)
        if (mb_players_add(all, NULL, err) < 0)
            return NULL;
    if (!all->items[index] && !(all->items[index] = new_player(host)))
        mb_fail_memory(err);
    return all->items[index];
}

struct mb_player *mb_roster_find(const struct mb_roster *roster, const struct mb_host *host)
{
    size_t index = mb_host_index(host);

    return index < roster->by_index.count ? roster->by_index.items[index] : NULL;
}

void mb_roster_free(struct mb_roster *roster)
{
    for (size_t i = 0; i < roster->by_index.count; i++)
        free_player(roster->by_index.items[i]);
    mb_players_free(&roster->by_index);
}
