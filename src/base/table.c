/* A jansson object, whose strings hold the bytes of the pointers. */
#include "base/table.h"

static void *pointer_in(const json_t *member)
{
    void *value = NULL;

    if (member)
        memcpy(&value, json_string_value(member), sizeof value);
    return value;
}

void *mb_table_get(const struct mb_table *table, const char *name)
{
    return pointer_in(json_object_get(table->members, name));
}

int mb_table_set(struct mb_table *table, const char *name, void *value, struct mb_error *err)
{
    if (!table->members)
        table->members = json_object();
    json_t *member = json_stringn_nocheck((const char *)&value, sizeof value);
    return json_object_set_new_nocheck(table->members, name, member) < 0 ? mb_fail_memory(err) : 0;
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

void mb_table_remove(struct mb_table *table, const char *name)
{
    (void)json_object_del(table->members, name);
}

void mb_table_free(struct mb_table *table, void (*free_value)(void *value))
{
    const char *name;
    json_t *member;

    json_object_foreach(table->members, name, member)
        free_value(pointer_in(member));
    json_decref(mb_take(&table->members));
}
