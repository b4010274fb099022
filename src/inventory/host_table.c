/* Hosts by name, with open addressing. A jansson object would double the time and the memory that
 * a large inventory takes. */
#include "inventory/model.h"

#define LEAST_SLOTS 64

struct mb_host_slot {
    uint32_t hash;
    uint32_t number; /* the host's index plus one, or 0 if the slot is free */
};

/* FNV-1a. */
static uint32_t hash_of(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;

    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return (uint32_t)(hash ^ hash >> 32);
}

struct mb_host *mb_known_host(const struct mb_inventory *inventory, const char *name)
{
    const struct mb_host_table *table = &inventory->host_table;
    uint32_t hash = hash_of(name);

    for (size_t at = hash; table->size && table->slots[at &= table->size - 1].number; at++) {
        struct mb_host *const *host = &inventory->hosts.items[table->slots[at].number - 1];
        if (table->slots[at].hash == hash && mb_streq(mb_host_name(*host), name))
            return *host;
    }
    return NULL;
}

static void place(struct mb_host_table *table, struct mb_host_slot slot)
{
    size_t at = slot.hash;

    while (table->slots[at &= table->size - 1].number)
        at++;
    table->slots[at] = slot;
}

static bool grow(struct mb_host_table *table)
{
    struct mb_host_table larger = {.size = table->size ? 2 * table->size : LEAST_SLOTS};

    if (!(larger.slots = calloc(larger.size, sizeof *larger.slots)))
        return false;
    for (size_t i = 0; i < table->size; i++)
        if (table->slots[i].number)
            place(&larger, table->slots[i]);
    free(table->slots);
    *table = larger;
    return true;
}

bool mb_host_table_add(struct mb_host_table *table, const struct mb_host *host)
{
    if (host->index >= table->size / 2 && !grow(table))
        return false;
    place(table, (struct mb_host_slot){hash_of(mb_host_name(host)), (uint32_t)host->index + 1});
    return true;
}
