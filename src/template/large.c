/* What is known of the large lists and mappings that were used last. Without this, a group or a
 * list of users would be gone through, or sent to the helper, once for each of its own members. */
#include "template/internal.h"

#define LARGE 64 /* elements or members */

static size_t size_of(const json_t *value)
{
    return json_array_size(value) + json_object_size(value);
}

static void forget(struct mb_large *large)
{
    json_decref(large->value);
    json_decref(large->strings);
    *large = (struct mb_large){0};
}

void mb_large_values_free(struct mb_large_values *values)
{
    for (size_t i = 0; i < MB_LARGE_SLOTS; i++)
        forget(&values->slots[i]);
}

struct mb_large *mb_large_find(struct mb_large_values *values, const json_t *value)
{
    for (size_t i = 0; size_of(value) >= LARGE && i < MB_LARGE_SLOTS; i++)
        if (values->slots[i].value == value && values->slots[i].size == size_of(value))
            return &values->slots[i];
    return NULL;
}

struct mb_large *mb_large_note(struct mb_large_values *values, const json_t *value)
{
    struct mb_large *large = mb_large_find(values, value);

    if (large || size_of(value) < LARGE)
        return large;
    for (size_t i = 0; i < MB_LARGE_SLOTS; i++) {
        struct mb_large *slot = &values->slots[i];
        if (slot->value && slot->value->refcount == 1)
            forget(slot);
        if (!large || slot->serial < large->serial)
            large = slot;
    }
    forget(large);
    *large = (struct mb_large){
        .value = json_incref((json_t *)value), .size = size_of(value), .serial = ++values->noted};
    return large;
}

/* JSON null if not all are plain strings. */
static json_t *index_strings(const json_t *list)
{
    json_auto_t *set = json_object();

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *element = json_array_get(list, i);
        if (!mb_json_is_string(element) ||
            strlen(json_string_value(element)) != json_string_length(element) ||
            mb_json_set(set, json_string_value(element), json_true()) < 0)
            return json_null();
    }
    return mb_take(&set);
}

int mb_list_has_string(struct mb_large_values *values, const json_t *list, const json_t *string)
{
    struct mb_large *large = mb_large_find(values, list);
    const char *text = json_string_value(string);

    if (large && !large->strings)
        large->strings = index_strings(list);
    if (large && json_is_object(large->strings))
        return strlen(text) == json_string_length(string) && json_object_get(large->strings, text);
    mb_large_note(values, list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!mb_json_is_string(json_array_get(list, i)))
            return -1;
        if (json_equal(json_array_get(list, i), string))
            return 1;
    }
    return 0;
}
