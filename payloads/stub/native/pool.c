#include "native/pool.h"

#include "base/file.h"
#include "native/words.h"

#include <unistd.h>

static void **blocks;
static size_t count;

void pool_exhausted(void)
{
    static const char report[] = "{\"failed\": true, \"msg\": \"out of memory\"}\n";

    mb_write_all(STDOUT_FILENO, report, sizeof report - 1);
    exit(EXIT_FAILURE);
}

void *pool_adopt(void *block)
{
    if (!block || !mb_grow(&blocks, count, sizeof *blocks))
        pool_exhausted();
    return blocks[count++] = block;
}

json_t *pool_json(json_t *value)
{
    static json_t *values;

    if (!values)
        values = json_array();
    if (json_array_append_new(values, value) < 0)
        pool_exhausted();
    return value;
}

char *pool_format(const char *format, ...)
{
    struct mb_buf text = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&text, format, args);
    va_end(args);
    return pool_string(&text);
}

char *pool_copy(const char *text, size_t len)
{
    return pool_adopt(strndup(text, len));
}

char *pool_string(struct mb_buf *buf)
{
    return pool_adopt(mb_buf_take(buf));
}

char **pool_list(struct mb_strv *list)
{
    char **items = list->items ? list->items : calloc(1, sizeof *items);

    if (list->failed)
        pool_exhausted();
    for (size_t i = 0; i < list->count; i++)
        pool_adopt(items[i]);
    *list = (struct mb_strv){0};
    return pool_adopt(items);
}

char **pool_split(const char *text, const char *separators)
{
    struct mb_strv words = {0};

    mb_strv_split(&words, text ? text : "", separators);
    return pool_list(&words);
}

bool pool_has_word(const char *words, const char *word)
{
    return words_have(pool_split(words, " "), word);
}

size_t pool_mark(void)
{
    return count;
}

void pool_release(size_t mark)
{
    while (count > mark)
        free(blocks[--count]);
}
