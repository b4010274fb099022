#include "executor/host_state.h"

int mb_host_set_add(struct mb_host_set *set, struct mb_host_state *state, struct mb_error *err)
{
    if (!mb_grow(&set->items, set->count, sizeof(struct mb_host_state *)))
        return mb_fail_memory(err);
    set->items[set->count++] = state;
    return 0;
}

void mb_host_set_free(struct mb_host_set *set)
{
    free(set->items);
    *set = (struct mb_host_set){0};
}

int mb_host_set_filter(const struct mb_host_set *set, bool (*test)(const struct mb_host_state *),
                       struct mb_host_set *chosen, struct mb_error *err)
{
    for (size_t i = 0; i < set->count; i++)
        if (test(set->items[i]) && mb_host_set_add(chosen, set->items[i], err) < 0)
            return -1;
    return 0;
}

bool mb_host_present(const struct mb_host_state *state)
{
    return !state->unreachable && !state->in_batch.ended;
}

bool mb_host_active(const struct mb_host_state *state)
{
    return mb_host_present(state) && !state->in_batch.unwinding && !state->in_batch.leaving;
}

static const json_t *progress_in(const struct mb_host_state *state, const struct mb_role *role)
{
    return role && role->identity ? json_object_get(state->in_batch.roles, role->identity) : NULL;
}

int mb_host_begin_role(struct mb_host_state *state, const struct mb_role *role)
{
    if (!role || !role->identity || progress_in(state, role))
        return 0;
    if (!state->in_batch.roles)
        state->in_batch.roles = json_object();
    return mb_json_set(state->in_batch.roles, role->identity, json_false());
}

int mb_host_finish_role(struct mb_host_state *state, const struct mb_role *role)
{
    if (!progress_in(state, role))
        return 0;
    return mb_json_set(state->in_batch.roles, role->identity, json_true());
}

bool mb_host_finished_role(const struct mb_host_state *state, const struct mb_role *role)
{
    return json_is_true(progress_in(state, role));
}

int mb_host_state_open(struct mb_host_state *state)
{
    if (state->assigned || ((state->included = json_object()) && (state->assigned = json_object())))
        return 0;
    json_decref(mb_take(&state->included));
    return -1;
}

void mb_host_state_forget(struct mb_host_state *state)
{
    mb_facts_empty(&state->facts);
    json_decref(mb_take(&state->included));
    json_decref(mb_take(&state->assigned));
}

static void free_state(struct mb_host_state *state)
{
    if (!state)
        return;
    json_decref(state->in_batch.roles);
    mb_host_state_forget(state);
    free(state);
}

static struct mb_host_state *new_state(struct mb_host *host, struct mb_fact_store *store)
{
    struct mb_host_state *state = malloc(sizeof *state);

    if (state)
        *state =
            (struct mb_host_state){.host = host, .name = mb_host_name(host), .facts.store = store};
    return state;
}

static struct mb_host_state **slot_of(struct mb_host_set *by_index, const struct mb_host *host,
                                      struct mb_error *err)
{
    while (by_index->count <= mb_host_index(host))
        if (mb_host_set_add(by_index, NULL, err) < 0)
            return NULL;
    return &by_index->items[mb_host_index(host)];
}

struct mb_host_state *mb_host_states_get(struct mb_host_states *host_states, struct mb_host *host,
                                         struct mb_error *err)
{
    struct mb_host_state **slot = slot_of(&host_states->by_index, host, err);

    if (slot && !*slot && !(*slot = new_state(host, &host_states->fact_store)))
        mb_fail_memory(err);
    return slot ? *slot : NULL;
}

int mb_host_states_move(struct mb_host_states *host_states, struct mb_inventory *inventory,
                        struct mb_error *err)
{
    mb_auto_host_set struct mb_host_set moved = {0};
    struct mb_host_set old = host_states->by_index;

    for (size_t i = 0; i < old.count; i++) {
        if (!old.items[i])
            continue;

        struct mb_host *host = mb_inventory_host(inventory, old.items[i]->name, err);
        struct mb_host_state **slot = host ? slot_of(&moved, host, err) : NULL;
        if (!slot)
            return -1;
        if (*slot)
            return mb_fail(err, MB_ERR_INPUT, "'%s' and '%s' are now one host", (*slot)->name,
                           old.items[i]->name);
        *slot = old.items[i];
    }
    for (size_t i = 0; i < moved.count; i++)
        if (moved.items[i])
            moved.items[i]->host = mb_inventory_host(inventory, moved.items[i]->name, err);
    host_states->by_index = moved;
    moved = old;
    return 0;
}

struct mb_host_state *mb_host_states_find(const struct mb_host_states *host_states,
                                          const struct mb_host *host)
{
    size_t index = mb_host_index(host);

    return index < host_states->by_index.count ? host_states->by_index.items[index] : NULL;
}

void mb_host_states_free(struct mb_host_states *host_states)
{
    for (size_t i = 0; i < host_states->by_index.count; i++)
        free_state(host_states->by_index.items[i]);
    mb_host_set_free(&host_states->by_index);
    mb_fact_store_free(&host_states->fact_store);
}
