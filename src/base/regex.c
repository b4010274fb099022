#include "base/regex.h"

#include "base/limits.h"
#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

struct mb_regex {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    unsigned flags;
    char python[]; /* for messages */
};

/* These add PCRE2's spelling of what starts at `at`, and return where that ends. */

static const char *add_escape(struct mb_buf *out, const char *at)
{
    size_t digits = at[1] == 'u' ? 4 : at[1] == 'U' ? 8 : 0;

    if (digits && strspn(at + 2, MB_HEX_DIGITS) >= digits) {
        mb_buf_printf(out, "\\x{%.*s}", (int)digits, at + 2);
        return at + 2 + digits;
    }
    if (at[1] == 'Z' || at[1] == 'v')
        mb_buf_add_str(out, at[1] == 'Z' ? "\\z" : "\\x0b");
    else
        mb_buf_printf(out, "%.2s", at);
    return at + (at[1] ? 2 : 1);
}

/* Python has no [:alpha:], and a - that makes no range is itself. */
static const char *add_set(struct mb_buf *out, const char *at)
{
    const char *first = at + 1 + (at[1] == '^');

    mb_buf_add(out, at, (size_t)(first - at));
    for (at = first; *at && (*at != ']' || at == first);) {
        bool after_class = at - first >= 2 && at[-2] == '\\' && strchr("dDsSwW", at[-1]);
        if (*at == '\\') {
            at = add_escape(out, at);
            continue;
        }
        if (strchr("[:.=", *at) || (*at == '-' && after_class))
            mb_buf_add_char(out, '\\');
        mb_buf_add_char(out, *at++);
    }
    return at;
}

static void respell(struct mb_buf *out, const char *at)
{
    while (*at) {
        if (*at == '\\') {
            at = add_escape(out, at);
        } else if (*at == '[') {
            at = add_set(out, at);
        } else if (mb_after(at, "{,") && at[2 + strspn(at + 2, MB_DIGITS)] == '}') {
            mb_buf_add_str(out, "{0");
            at++;
        } else {
            mb_buf_add_char(out, *at++);
        }
    }
}

static int fail(const struct mb_regex *regex, int code, struct mb_error *err)
{
    PCRE2_UCHAR reason[160] = "";

    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED)
        return mb_fail_memory(err);
    pcre2_get_error_message(code, reason, sizeof reason);
    if (code == PCRE2_ERROR_MATCHLIMIT || code == PCRE2_ERROR_DEPTHLIMIT ||
        code == PCRE2_ERROR_HEAPLIMIT)
        mb_fail(err, MB_ERR_LIMIT, "%s; avoid a repeat within a repeat", (char *)reason);
    else
        mb_fail(err, MB_ERR_INPUT, "%s%s", (char *)reason,
                code == PCRE2_ERROR_QUANTIFIER_INVALID ? "; for any text, write .*" : "");
    return mb_fail_within(err, "the regular expression '%.200s'", regex->python);
}

static uint32_t options_for(unsigned flags)
{
    return PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C |
           (flags & MB_REGEX_BYTES ? PCRE2_NEVER_UTF : PCRE2_UTF | PCRE2_UCP) |
           (flags & (MB_REGEX_BYTES | MB_REGEX_VALID_UTF8) ? 0 : PCRE2_MATCH_INVALID_UTF) |
           (flags & MB_REGEX_AT_START ? PCRE2_ANCHORED : 0) |
           (flags & MB_REGEX_MULTILINE ? PCRE2_MULTILINE : 0) |
           (flags & MB_REGEX_DOTALL ? PCRE2_DOTALL : 0);
}

static int compile(struct mb_regex *regex, unsigned flags, struct mb_error *err)
{
    uint32_t options = options_for(flags);
    mb_auto_buf struct mb_buf pattern = {0};
    PCRE2_SIZE offset;
    int code;

    mb_buf_add_str(&pattern, "(*LF)");
    respell(&pattern, regex->python);
    if (mb_buf_check(&pattern, err) < 0)
        return -1;
    regex->code =
        pcre2_compile((PCRE2_SPTR)pattern.data, pattern.len, options, &code, &offset, NULL);
    if (!regex->code)
        return fail(regex, code, err);
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->limits = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->limits)
        return mb_fail_memory(err);
    pcre2_set_match_limit(regex->limits, MB_MAX_REGEX_STEPS);
    pcre2_set_heap_limit(regex->limits, MB_MAX_REGEX_MEMORY / MB_KIB);
    return 0;
}

struct mb_regex *mb_regex_compile(const char *python, unsigned flags, struct mb_error *err)
{
    size_t size = strlen(python) + 1;
    mb_auto_regex struct mb_regex *regex = calloc(1, sizeof *regex + size);

    if (!regex)
        return mb_fail_memory_null(err);
    regex->flags = flags;
    memcpy(regex->python, python, size);
    return compile(regex, flags, err) < 0 ? NULL : mb_take(&regex);
}

int mb_regex_search(struct mb_regex *regex, const char *text, size_t len, size_t from,
                    bool must_advance, struct mb_error *err)
{
    uint32_t options = (must_advance ? PCRE2_NOTEMPTY_ATSTART : 0) |
                       (regex->flags & MB_REGEX_VALID_UTF8 ? PCRE2_NO_UTF_CHECK : 0);
    int code =
        pcre2_match(regex->code, (PCRE2_SPTR)text, len, from, options, regex->match, regex->limits);

    return code >= 0 ? 1 : code == PCRE2_ERROR_NOMATCH ? 0 : fail(regex, code, err);
}

int mb_regex_matches(struct mb_regex *regex, const char *text, struct mb_error *err)
{
    return mb_regex_search(regex, text, strlen(text), 0, false, err);
}

size_t mb_regex_group_count(const struct mb_regex *regex)
{
    return pcre2_get_ovector_count(regex->match) - 1;
}

bool mb_regex_group(const struct mb_regex *regex, size_t number, size_t *start, size_t *end)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->match);

    if (number > mb_regex_group_count(regex) || offsets[2 * number] == PCRE2_UNSET)
        return false;
    *start = offsets[2 * number];
    *end = offsets[2 * number + 1];
    return true;
}

const char *mb_regex_group_name(const struct mb_regex *regex, size_t number)
{
    uint32_t count = 0, size = 0;
    PCRE2_SPTR entry = NULL;

    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, &entry);
    /* An entry is the number in two bytes, and then the name. */
    for (; count--; entry += size)
        if ((size_t)(entry[0] << 8 | entry[1]) == number)
            return (const char *)entry + 2;
    return NULL;
}

void mb_regex_free(struct mb_regex **regex)
{
    if (!*regex)
        return;
    pcre2_match_data_free((*regex)->match);
    pcre2_match_context_free((*regex)->limits);
    pcre2_code_free((*regex)->code);
    free(mb_take(regex));
}
