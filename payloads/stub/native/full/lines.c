#include "native/full/lines.h"

#include "base/limits.h"
#include "native/path.h"
#include "native/replace.h"

#include <errno.h>

struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

struct text text_take(struct mb_buf *buf)
{
    size_t len = buf->len;

    return (struct text){pool_string(buf), len};
}

struct text text_read(const char *path)
{
    struct mb_buf contents = {0};
    struct mb_error err;

    if (!path_exists(path) && (errno == ENOENT || errno == ENOTDIR))
        return text_of("");
    if (path_exists(path) && !mb_is_file(path))
        module_fail("%s is not a regular file", path);
    if (mb_read_file(path, MB_MAX_SLURP, &contents, &err) < 0)
        module_fail("%s", err.message);
    return text_take(&contents);
}

struct text text_chomp(struct text text)
{
    while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
        text.len--;
    return text;
}

bool text_equal(struct text a, struct text b)
{
    return a.len == b.len && memcmp(a.data, b.data, a.len) == 0;
}

void put_text(json_t *object, const char *key, struct text text)
{
    put(object, key, mb_json_bytes(text.data, text.len));
}

const char *text_strip(const char *string)
{
    return mb_trim(pool_format("%s", string));
}

void text_write(const char *path, struct text text, bool backup)
{
    const json_t *content = pool_json(mb_json_bytes(text.data, text.len));

    replace_file(path_real(path), &(struct replacement){.content = content, .backup = backup});
}

void text_report_diff(const char *header, struct text before, struct text after)
{
    if (!task.diff)
        return;
    json_t *diff = object_at(task.result, "diff");
    put_str(diff, "before_header", header);
    put_str(diff, "after_header", header);
    put_text(diff, "before", before);
    put_text(diff, "after", after);
}

static void open_gap(struct lines *lines, size_t index)
{
    if (lines->count == lines->room) {
        struct text *old = lines->at;
        lines->room = 2 * lines->room + 16;
        lines->at = pool_adopt(calloc(lines->room, sizeof *lines->at));
        if (old)
            memcpy(lines->at, old, lines->count * sizeof *old);
    }
    memmove(lines->at + index + 1, lines->at + index, (lines->count++ - index) * sizeof *lines->at);
}

static struct text copy_with(struct text text, const char *ending)
{
    size_t extra = strlen(ending);
    char *copy = pool_adopt(malloc(text.len + extra + 1));

    memcpy(copy, text.data, text.len);
    memcpy(copy + text.len, ending, extra + 1);
    return (struct text){copy, text.len + extra};
}

struct lines lines_split(struct text text, const char *breaks)
{
    struct lines lines = {0};

    for (size_t start = 0, end = 0; end < text.len;) {
        char byte = text.data[end++];
        bool half_of_crlf = byte == '\r' && end < text.len && text.data[end] == '\n';
        if (end < text.len && (!byte || !strchr(breaks, byte) || half_of_crlf))
            continue;
        open_gap(&lines, lines.count);
        lines.at[lines.count - 1] = copy_with((struct text){text.data + start, end - start}, "");
        start = end;
    }
    return lines;
}

struct text lines_join(const struct lines *lines)
{
    struct mb_buf text = {0};

    for (size_t i = 0; i < lines->count; i++)
        mb_buf_add(&text, lines->at[i].data, lines->at[i].len);
    return text_take(&text);
}

void lines_set(struct lines *lines, size_t index, struct text line)
{
    lines->at[index] = copy_with(line, line.len && line.data[line.len - 1] == '\n' ? "" : "\n");
}

void lines_insert(struct lines *lines, size_t index, const char *line)
{
    if (index && text_equal(text_chomp(lines->at[index - 1]), lines->at[index - 1]))
        lines_set(lines, index - 1, lines->at[index - 1]);
    open_gap(lines, index);
    lines_set(lines, index, text_of(line));
}

void lines_append(struct lines *lines, const char *line)
{
    lines_insert(lines, lines->count, line);
}

void lines_remove(struct lines *lines, size_t index, size_t count)
{
    lines->count -= count;
    memmove(lines->at + index, lines->at + index + count,
            (lines->count - index) * sizeof *lines->at);
}
