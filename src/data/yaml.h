/* YAML as Ansible reads it, into the values of data/json.h.
 *
 * Scalars follow YAML 1.1 (yes, 0644, 1:30, 1_000, ~), but dates stay text. Mappings keep their
 * order. A key that is not a string is a typed key, so pass keys through mb_json_key_text() where
 * they serve as names. An alias shares its anchor's value: copy a value before changing it.
 */
#ifndef MB_DATA_YAML_H
#define MB_DATA_YAML_H

#include "data/json.h"

/* Where values were written. One table may serve many files, and keeps their values alive.
 * `{0}` is valid and empty. */
struct mb_origins {
    json_t *table;
};

/* `file` lasts as long as the table. A value that the table does not know gives {"?", 0}. */
struct mb_origin {
    const char *file;
    unsigned line;
};

/* Both return a new reference: JSON null for an empty document. Text that is valid JSON is read as
 * JSON. An error starts "NAME:LINE: ". `origins` may be NULL. These refuse vault: a project's own
 * files go through data/loader.h. */
json_t *mb_yaml_load(const char *path, struct mb_origins *origins, struct mb_error *err);
json_t *mb_yaml_parse(const char *text, size_t len, const char *name, struct mb_origins *origins,
                      struct mb_error *err);

/* Where a mapping or list starts, and where one of its members or elements does. A member or
 * element that is not there gives the place of its container. */
struct mb_origin mb_origin_of(const struct mb_origins *origins, const json_t *container);
struct mb_origin mb_origin_of_member(const struct mb_origins *origins, const json_t *mapping,
                                     const char *key);
struct mb_origin mb_origin_of_element(const struct mb_origins *origins, const json_t *list,
                                      size_t index);

/* The same for a value whose container is not known. Slow: it looks through them all. */
struct mb_origin mb_origin_of_part(const struct mb_origins *origins, const json_t *value);

void mb_origins_free(struct mb_origins *origins);

#endif
