#include "action/traceback.h"

#include "base/file.h"
#include "base/text.h"

#define SCRATCH "/modball-files-"

static size_t hex_length(const char *text)
{
    return strspn(text, "0123456789abcdef");
}

/* `text` follows the task directory, and is within a string that ends in NUL. Returns the file that
 * it starts with, and sets *end. A script or a binary runs from a copy in a scratch directory. */
static const struct mb_bundle_file *file_at(const char *text, const struct mb_placed_code *code,
                                            const char **end)
{
    const char *scratch = mb_after(text, SCRATCH);
    const char *start = scratch ? scratch + hex_length(scratch) : mb_after(text, "/");

    if (start && !scratch && (start = mb_after(start, code->name)))
        start = mb_after(start, ".modball");
    if (!start || *start++ != '/')
        return NULL;
    for (size_t i = 0; i < code->bundle->file_count; i++) {
        const struct mb_bundle_file *file = &code->bundle->files[i];
        if (file->path &&
            (*end = mb_after(start, scratch ? mb_basename(file->name) : file->name)) &&
            !mb_after(*end, ".args"))
            return file;
    }
    return NULL;
}

void mb_name_sources(struct mb_buf *out, const char *text, size_t len,
                     const struct mb_placed_code *code)
{
    mb_auto_buf struct mb_buf copy = {0};

    mb_buf_add(&copy, text, len);
    out->failed |= copy.failed;

    const char *at = mb_buf_str(&copy), *end = at + copy.len, *found;
    size_t dir_len = code->bundle ? strlen(code->dir) : 0;
    while (dir_len && (found = memmem(at, (size_t)(end - at), code->dir, dir_len))) {
        const char *after;
        const struct mb_bundle_file *file = file_at(found + dir_len, code, &after);
        mb_buf_add(out, at, (size_t)(found - at));
        mb_buf_add_str(out, file ? file->path : code->dir);
        at = file ? after : found + dir_len;
    }
    mb_buf_add(out, at, (size_t)(end - at));
}

int mb_name_sources_in(json_t *result, const struct mb_placed_code *code)
{
    static const char *const keys[] = {"exception", "module_stderr"};

    for (size_t i = 0; i < MB_COUNT(keys); i++) {
        const json_t *text = json_object_get(result, keys[i]);
        mb_auto_buf struct mb_buf named = {0};
        if (!mb_json_is_string(text))
            continue;
        mb_name_sources(&named, json_string_value(text), json_string_length(text), code);
        if (mb_json_set(result, keys[i], mb_json_from_buf(&named)) < 0)
            return -1;
    }
    return 0;
}
