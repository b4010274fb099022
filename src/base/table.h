/* Pointers by name. `{0}` is valid and empty. */
#ifndef MB_BASE_TABLE_H
#define MB_BASE_TABLE_H

#include "base/error.h"

struct mb_table_entry {
    const char *name;
    void *value;
};

struct mb_table {
    /* In the order that they were added, but that the last takes the place of one removed. */
    struct mb_table_entry *entries;
    size_t count;
    /* Names are copied, unless this is set while the table is empty: then each must outlast its
     * entry, as a name within its own value does. */
    bool borrows_names;
    uint64_t seed; /* of the hash; it too may be set while the table is empty */
    struct mb_table_slot *slots;
    size_t slot_count; /* 0, or a power of two */
};

void *mb_table_get(const struct mb_table *table, const char *name);
int mb_table_set(struct mb_table *table, const char *name, void *value, struct mb_error *err);
void mb_table_remove(struct mb_table *table, const char *name);

/* Returns `value`, now in the table under the new `name`. If it is NULL or memory runs out, frees
 * it and returns NULL; so what an allocation gave can be passed directly. */
void *mb_table_adopt(struct mb_table *table, const char *name, void *value,
                     void (*free_value)(void *value), struct mb_error *err);

/* Calls `free_value`, unless it is NULL, on each value that is left. */
void mb_table_free(struct mb_table *table, void (*free_value)(void *value));

#endif
