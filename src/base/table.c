/* An array of entries, and an index to it with open addressing that is at most half full. */
#include "base/table.h"

#define LEAST_SLOTS 8

struct mb_table_slot {
    uint32_t hash;
    uint32_t number; /* the entry's index plus one, or 0 if the slot is free */
};

/* FNV-1a. */
static uint32_t hash_of(const struct mb_table *table, const char *name)
{
    uint64_t hash = 0xcbf29ce484222325 ^ table->seed;

    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return (uint32_t)(hash ^ hash >> 32);
}

/* The slot that holds `name`, or else the free one that would. The table must have slots. */
static struct mb_table_slot *find(const struct mb_table *table, const char *name, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct mb_table_slot *slot = &table->slots[at & (table->slot_count - 1)];
        if (!slot->number ||
            (slot->hash == hash && mb_streq(table->entries[slot->number - 1].name, name)))
            return slot;
    }
}

static struct mb_table_slot *find_taken(const struct mb_table *table, const char *name)
{
    struct mb_table_slot *slot =
        table->count && name ? find(table, name, hash_of(table, name)) : NULL;

    return slot && slot->number ? slot : NULL;
}

void *mb_table_get(const struct mb_table *table, const char *name)
{
    const struct mb_table_slot *slot = find_taken(table, name);

    return slot ? table->entries[slot->number - 1].value : NULL;
}

static void place(struct mb_table *table, struct mb_table_slot slot)
{
    size_t at = slot.hash;

    while (table->slots[at &= table->slot_count - 1].number)
        at++;
    table->slots[at] = slot;
}

static bool grow(struct mb_table *table)
{
    size_t before = table->slot_count, after = before ? 2 * before : LEAST_SLOTS;
    struct mb_table_entry *entries =
        after > INT32_MAX ? NULL : reallocarray(table->entries, after / 2, sizeof *entries);

    if (!entries)
        return false;
    table->entries = entries;

    struct mb_table_slot *larger = calloc(after, sizeof *larger);
    if (!larger)
        return false;
    mb_auto_free struct mb_table_slot *smaller = table->slots;
    table->slots = larger;
    table->slot_count = after;
    for (size_t i = 0; i < before; i++)
        if (smaller[i].number)
            place(table, smaller[i]);
    return true;
}

int mb_table_set(struct mb_table *table, const char *name, void *value, struct mb_error *err)
{
    if (!name || (table->count == table->slot_count / 2 && !grow(table)))
        return mb_fail_memory(err);

    uint32_t hash = hash_of(table, name);
    struct mb_table_slot *slot = find(table, name, hash);
    if (!slot->number) {
        if (!(table->entries[table->count].name = table->borrows_names ? name : strdup(name)))
            return mb_fail_memory(err);
        *slot = (struct mb_table_slot){hash, (uint32_t)++table->count};
    }
    if (table->borrows_names)
        table->entries[slot->number - 1].name = name;
    table->entries[slot->number - 1].value = value;
    return 0;
}

void *mb_table_adopt(struct mb_table *table, const char *name, void *value,
                     void (*free_value)(void *value), struct mb_error *err)
{
    if (!value)
        mb_fail_memory(err);
    else if (mb_table_set(table, name, value, err) < 0)
        free_value(mb_take(&value));
    return value;
}

/* A search stops at a free slot, so those that follow this one must be placed again. */
static void vacate(struct mb_table *table, size_t at)
{
    table->slots[at].number = 0;
    while (table->slots[at = (at + 1) & (table->slot_count - 1)].number) {
        struct mb_table_slot displaced = table->slots[at];
        table->slots[at].number = 0;
        place(table, displaced);
    }
}

void mb_table_remove(struct mb_table *table, const char *name)
{
    struct mb_table_slot *slot = find_taken(table, name);

    if (!slot)
        return;
    struct mb_table_entry *entry = &table->entries[slot->number - 1];
    const struct mb_table_entry *last = &table->entries[table->count - 1];
    find(table, last->name, hash_of(table, last->name))->number = slot->number;
    vacate(table, (size_t)(slot - table->slots));
    if (!table->borrows_names)
        free((char *)entry->name);
    *entry = *last;
    table->count--;
}

void mb_table_free(struct mb_table *table, void (*free_value)(void *value))
{
    struct mb_table old = *table;

    *table = (struct mb_table){.borrows_names = old.borrows_names, .seed = old.seed};
    for (size_t i = 0; i < old.count; i++) {
        if (free_value)
            free_value(old.entries[i].value);
        if (!old.borrows_names)
            free((char *)old.entries[i].name);
    }
    free(old.entries);
    free(old.slots);
}
