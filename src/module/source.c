#include "module/source.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/shell.h"
#include "base/text.h"

static void destroy(void *item)
{
    struct mb_source *source = item;

    mb_imports_free(&source->imports);
    mb_buf_free(&source->text);
    free(source->path);
    free(source);
}

/* Takes over `text`. */
static struct mb_source *keep(struct mb_table *sources, const char *key, const char *path,
                              struct mb_buf *text, struct mb_error *err)
{
    struct mb_source *source = calloc(1, sizeof *source);

    if (source && (text->failed || (path && !(source->path = strdup(path)))))
        free(mb_take(&source));
    if (source) {
        source->text = *text;
        *text = (struct mb_buf){0};
    }
    return mb_table_adopt(sources, key, source, destroy, err);
}

struct mb_source *mb_source_read(struct mb_table *sources, const char *path, struct mb_error *err)
{
    struct mb_source *known = mb_table_get(sources, path);
    mb_auto_buf struct mb_buf text = {0};

    if (known || mb_read_file(path, MB_MAX_PAYLOAD, &text, err) < 0)
        return known;
    return keep(sources, path, path, &text, err);
}

struct mb_source *mb_source_make(struct mb_table *sources, const char *text, struct mb_error *err)
{
    mb_auto_free char *key = mb_format("=%s", text); /* paths start with a slash */
    mb_auto_buf struct mb_buf copy = {0};

    if (!key)
        return mb_fail_memory_null(err);
    struct mb_source *known = mb_table_get(sources, key);
    if (known)
        return known;
    mb_buf_add_str(&copy, text);
    return keep(sources, key, NULL, &copy, err);
}

const struct mb_imports *mb_source_imports(struct mb_source *source, struct mb_error *err)
{
    if (!source->scanned &&
        mb_scan_imports(source->text.data, source->text.len, &source->imports, err) < 0) {
        mb_imports_free(&source->imports);
        mb_fail_within(err, "%s", source->path ? source->path : "the module");
        return NULL;
    }
    source->scanned = true;
    return &source->imports;
}

size_t mb_source_line(const struct mb_source *source, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset; i++)
        line += source->text.data[i] == '\n';
    return line;
}

void mb_sources_free(struct mb_table *sources)
{
    mb_table_free(sources, destroy);
}

int mb_source_shebang(const struct mb_source *source, struct mb_strv *words, struct mb_error *err)
{
    const char *start = mb_after(source->text.data, "#!");
    mb_auto_free char *line = start ? strndup(start, strcspn(start, "\n")) : strdup("");

    if (!line)
        return mb_fail_memory(err);
    return mb_shell_split(line, false, words, err) < 0 ? mb_fail_within(err, "%s:1", source->path)
                                                       : 0;
}
