/* The text of modules and their helpers: each is read once, and scanned at most once. */
#ifndef MB_MODULE_SOURCE_H
#define MB_MODULE_SOURCE_H

#include "base/strv.h"
#include "base/table.h"
#include "module/imports.h"

struct mb_source {
    char *path; /* NULL for text that we made up */
    struct mb_buf text;
    bool scanned;
    struct mb_imports imports;
};

/* Both return what `sources` then owns. The same path, or text, gives the same pointer. */
struct mb_source *mb_source_read(struct mb_table *sources, const char *path, struct mb_error *err);
struct mb_source *mb_source_make(struct mb_table *sources, const char *text, struct mb_error *err);

const struct mb_imports *mb_source_imports(struct mb_source *source, struct mb_error *err);

/* The line, from 1, that holds this offset. */
size_t mb_source_line(const struct mb_source *source, size_t offset);

void mb_sources_free(struct mb_table *sources);

/* Adds the words of its #! line, if it has one. */
int mb_source_shebang(const struct mb_source *source, struct mb_strv *words, struct mb_error *err);

#endif
