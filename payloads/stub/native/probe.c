#include "native/probe.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

char *probe_file(const char *format, ...)
{
    mb_auto_buf struct mb_buf path = {0}, text = {0};
    struct mb_error ignored;
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&path, format, args);
    va_end(args);
    if (mb_read_file(pool_string(&path), MB_MAX_TEXT_FILE, &text, &ignored) < 0)
        return NULL;
    /* The buffer has room for far more than such a file holds. */
    return mb_trim(pool_copy(mb_buf_str(&text), text.len));
}

char **probe_lines(const char *path)
{
    return pool_split(probe_file("%s", path), "\r\n");
}

char *probe_pair(char **line, const char *separators)
{
    char *separator = strpbrk(*line, separators);

    if (!separator)
        return NULL;
    *separator = '\0';
    *line = mb_trim(*line);
    return mb_trim(separator + 1);
}

char *probe_value(const char *text, const char *key, const char *separators)
{
    for (char **line = pool_split(text, "\r\n"); *line; line++) {
        char *value = probe_pair(line, separators);
        if (!value || !mb_streq(*line, key))
            continue;
        size_t len = strlen(value);
        bool quoted = len >= 2 && (*value == '"' || *value == '\'') && value[len - 1] == *value;
        return quoted ? pool_copy(value + 1, len - 2) : value;
    }
    return NULL;
}

json_int_t probe_number(const char *text)
{
    return text ? strtoll(text, NULL, 10) : 0;
}
