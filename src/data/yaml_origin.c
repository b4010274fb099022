/* The table of places. Under each container's address is a list of the fields below; holding the
 * container keeps that address from being used again. */
#include "data/yaml_internal.h"

enum field {
    CONTAINER,
    FILE_NAME,
    LINE,
    LINES
};

static json_t *field_of(const struct mb_origins *origins, const json_t *container, enum field field)
{
    struct mb_address address = mb_json_address(container);

    return origins ? json_array_get(json_object_get(origins->table, address.text), field) : NULL;
}

int mb_origins_record(struct mb_origins *origins, json_t *container, json_t *file, unsigned line,
                      json_t *lines)
{
    struct mb_address address = mb_json_address(container);

    if (!origins->table)
        origins->table = json_object();
    return mb_json_set(origins->table, address.text,
                       json_pack("[OOIO]", container, file, (json_int_t)line, lines));
}

int mb_origins_copy(struct mb_origins *origins, json_t *value, const struct mb_origins *known,
                    const json_t *twin)
{
    json_t *lines = field_of(known, twin, LINES), *member;
    const char *key;
    int failed = 0;

    if (!lines)
        return 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        failed |=
            mb_origins_copy(origins, json_array_get(value, i), known, json_array_get(twin, i));
    json_object_foreach(value, key, member)
        failed |= mb_origins_copy(origins, member, known, json_object_get(twin, key));
    return failed | mb_origins_record(origins, value, field_of(known, twin, FILE_NAME),
                                      mb_origin_of(known, twin).line, lines);
}

static struct mb_origin place(const struct mb_origins *origins, const json_t *container,
                              const json_t *line)
{
    const char *file = json_string_value(field_of(origins, container, FILE_NAME));

    if (!line)
        line = field_of(origins, container, LINE);
    return (struct mb_origin){file ? file : "?", (unsigned)json_integer_value(line)};
}

struct mb_origin mb_origin_of(const struct mb_origins *origins, const json_t *container)
{
    return place(origins, container, NULL);
}

struct mb_origin mb_origin_of_member(const struct mb_origins *origins, const json_t *mapping,
                                     const char *key)
{
    return place(origins, mapping, json_object_get(field_of(origins, mapping, LINES), key));
}

struct mb_origin mb_origin_of_element(const struct mb_origins *origins, const json_t *list,
                                      size_t index)
{
    return place(origins, list, json_array_get(field_of(origins, list, LINES), index));
}

struct mb_origin mb_origin_of_part(const struct mb_origins *origins, const json_t *value)
{
    json_t *table = origins ? origins->table : NULL, *entry, *part;
    const char *address, *key;

    json_object_foreach(table, address, entry) {
        json_t *container = json_array_get(entry, CONTAINER);
        for (size_t i = 0; (part = json_array_get(container, i)); i++)
            if (part == value)
                return mb_origin_of_element(origins, container, i);
        json_object_foreach(container, key, part)
            if (part == value)
                return mb_origin_of_member(origins, container, key);
    }
    return place(NULL, NULL, NULL);
}

void mb_origins_free(struct mb_origins *origins)
{
    json_decref(mb_take(&origins->table));
}
