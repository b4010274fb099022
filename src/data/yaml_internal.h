/* What the parts of the YAML reader share. */
#ifndef MB_DATA_YAML_INTERNAL_H
#define MB_DATA_YAML_INTERNAL_H

#include "data/yaml.h"

#include <yaml.h>

struct mb_yaml_source {
    const char *text;
    size_t len;
    const char *name;
    struct mb_data_loader *loader; /* may be NULL */
};

/* The one document in `source`: a new reference. `origins` may be NULL. */
json_t *mb_yaml_build(struct mb_yaml_source source, struct mb_origins *origins,
                      struct mb_error *err);

/* Sets `err` to why `parser` stopped in `text`, and returns the line, from 1. */
size_t mb_yaml_explain(const yaml_parser_t *parser, const char *text, size_t len,
                       struct mb_error *err);

/* The value that unquoted `text` stands for: a new reference. */
json_t *mb_yaml_resolve(const char *text, size_t len, struct mb_error *err);

/* The same under a standard tag: `type` is "int" for !!int. */
json_t *mb_yaml_convert(const char *type, const char *text, size_t len, struct mb_error *err);

/* `lines` has the shape of `container`, with a line number for each of its values. */
int mb_origins_record(struct mb_origins *origins, json_t *container, json_t *file, unsigned line,
                      json_t *lines);

/* Gives each container in `value` the place that `known` has for its counterpart in `twin`. */
int mb_origins_copy(struct mb_origins *origins, json_t *value, const struct mb_origins *known,
                    const json_t *twin);

#endif
