#include "inventory/tagged.h"

#define UNSAFE "__ansible_unsafe"
#define VAULT "__ansible_vault"

json_t *mb_tagged_decode(json_t *value, const char *place)
{
    const json_t *unsafe = json_object_get(value, UNSAFE);
    const char *vault = mb_json_get_string(value, VAULT), *key;
    json_t *member;
    size_t i;

    if (vault)
        return mb_json_encrypted(vault, place);
    if (mb_json_is_string(unsafe))
        return mb_json_literal(json_string_value(unsafe), mb_json_text_length(unsafe));
    json_object_foreach(value, key, member)
        if (mb_json_set(value, key, mb_tagged_decode(member, place)) < 0)
            return NULL;
    json_array_foreach(value, i, member)
        if (json_array_set_new(value, i, mb_tagged_decode(member, place)) < 0)
            return NULL;
    return json_incref(value);
}

json_t *mb_tagged_encode(json_t *value)
{
    const char *key;
    json_t *member;
    size_t i;
    int failed = 0;

    if (mb_json_is_literal(value))
        return json_pack("{sO}", mb_json_encrypted_place(value) ? VAULT : UNSAFE, value);
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);

    json_auto_t *copy = json_is_object(value) ? json_object() : json_array();
    json_object_foreach(value, key, member)
        failed |= mb_json_set(copy, key, mb_tagged_encode(member));
    json_array_foreach(value, i, member)
        failed |= json_array_append_new(copy, mb_tagged_encode(member));
    return failed ? NULL : mb_take(&copy);
}
