#include "native/full/pattern.h"

#define OCTAL_DIGITS "01234567"

static struct pattern **patterns;
static size_t pattern_count;

struct pattern *pattern_new(const char *python, unsigned flags)
{
    struct mb_error err;

    if (!python)
        return NULL;
    if (!mb_grow(&patterns, pattern_count, sizeof(struct pattern *)))
        pool_exhausted();
    struct pattern *pattern = patterns[pattern_count++] = calloc(1, sizeof *pattern);
    if (!pattern)
        pool_exhausted();
    if (!(pattern->regex = mb_regex_compile(python, flags, &err)))
        module_fail("%s", err.message);
    return pattern;
}

unsigned pattern_flag_for(struct text text)
{
    uint32_t code;

    for (size_t at = 0, len; at < text.len; at += len)
        if (!(len = mb_utf8_decode(text.data + at, text.len - at, &code)))
            return MB_REGEX_BYTES;
    return MB_REGEX_VALID_UTF8;
}

static bool search(struct pattern *pattern, struct text text, size_t from, bool must_advance)
{
    struct mb_error err;
    int found = mb_regex_search(pattern->regex, text.data, text.len, from, must_advance, &err);

    if (found < 0)
        module_fail("%s", err.message);
    pattern->subject = found ? text.data : NULL;
    return found && mb_regex_group(pattern->regex, 0, &pattern->start, &pattern->end);
}

bool pattern_search(struct pattern *pattern, struct text text)
{
    return search(pattern, text, 0, false);
}

bool pattern_search_on(struct pattern *pattern, struct text text)
{
    return search(pattern, text, pattern->end, pattern->start == pattern->end);
}

struct text pattern_group(const struct pattern *pattern, size_t number)
{
    size_t start, end;

    if (!pattern->subject || !mb_regex_group(pattern->regex, number, &start, &end))
        return (struct text){0};
    return (struct text){pattern->subject + start, end - start};
}

size_t pattern_group_named(const struct pattern *pattern, const char *name)
{
    size_t number = 1;

    while (number <= mb_regex_group_count(pattern->regex) &&
           !mb_streq(mb_regex_group_name(pattern->regex, number), name))
        number++;
    return number;
}

static void add_group(const struct pattern *pattern, const char *name, struct mb_buf *out)
{
    uint64_t number;

    if (!mb_parse_unsigned(name, UINT16_MAX, &number))
        number = pattern_group_named(pattern, name);
    if (number > mb_regex_group_count(pattern->regex))
        module_fail("invalid group reference %s: the regular expression has no such group", name);
    struct text group = pattern_group(pattern, (size_t)number);
    if (group.data)
        mb_buf_add(out, group.data, group.len);
}

static size_t run_of(const char *text, const char *bytes, size_t most)
{
    size_t len = strspn(text, bytes);

    return len < most ? len : most;
}

/* `at` follows a backslash. Returns where the escape ends. */
static const char *add_escape(const struct pattern *pattern, const char *at, struct mb_buf *out)
{
    static const char letters[] = "abfnrtv\\", meanings[] = "\a\b\f\n\r\t\v\\";
    size_t octal = run_of(at, OCTAL_DIGITS, 3), decimal = run_of(at, MB_DIGITS, 2);
    const char *close = mb_after(at, "g<") ? strchr(at, '>') : NULL;

    if (close) {
        add_group(pattern, pool_copy(at + 2, (size_t)(close - at - 2)), out);
        return close + 1;
    }
    if (*at == '0' || octal == 3) {
        mb_buf_add_char(out, (char)strtol(pool_copy(at, octal), NULL, 8));
        return at + octal;
    }
    if (decimal) {
        add_group(pattern, pool_copy(at, decimal), out);
        return at + decimal;
    }
    if (*at && strchr(letters, *at))
        mb_buf_add_char(out, meanings[strchr(letters, *at) - letters]);
    else if (!*at || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z'))
        module_fail("bad escape \\%.1s in the replacement: write \\\\ for a backslash", at);
    else
        mb_buf_add(out, at - 1, 2);
    return at + 1;
}

void pattern_expand(const struct pattern *pattern, const char *replacement, struct mb_buf *out)
{
    size_t mark = pool_mark();

    while (*replacement) {
        if (*replacement == '\\')
            replacement = add_escape(pattern, replacement + 1, out);
        else
            mb_buf_add_char(out, *replacement++);
    }
    pool_release(mark);
}
