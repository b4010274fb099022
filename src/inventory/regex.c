#include "inventory/regex.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>

#define DIGITS "0123456789"

struct translator {
    const char *at;
    struct mb_buf out;
    struct mb_error *err;
};

/* The functions that translate return how many terms regcomp() will make, or -1. It writes repeats
 * out, so that a short pattern could otherwise cost it gigabytes. */
static long translate_sequence(struct translator *from, int depth);

static int malformed(struct translator *from, const char *problem)
{
    return mb_fail(from->err, MB_ERR_INPUT, "%s", problem);
}

static int unsupported(struct translator *from, const char *start, int len)
{
    return mb_fail(from->err, MB_ERR_UNSUPPORTED, "%.*s is not supported here", len, start);
}

/* What \d, \w or \s stands for within brackets. */
static const char *class_of(int letter)
{
    return letter == 'd'   ? "0-9"
           : letter == 'w' ? "_[:alnum:]"
           : letter == 's' ? "[:space:]"
                           : NULL;
}

static long translate_escape(struct translator *from)
{
    unsigned char letter = (unsigned char)*from->at++;
    const char *members = class_of(tolower(letter));

    if (!letter)
        return malformed(from, "nothing follows the last backslash");
    if (members)
        mb_buf_printf(&from->out, "[%s%s]", isupper(letter) ? "^" : "", members);
    else if (letter == 'A' || letter == 'Z')
        mb_buf_add_char(&from->out, letter == 'A' ? '^' : '$');
    else if (strchr("bB.[\\()*+?{|^$", letter))
        mb_buf_printf(&from->out, "\\%c", letter);
    else if (isalnum(letter))
        return unsupported(from, from->at - 2, 2);
    else
        mb_buf_add_char(&from->out, (char)letter);
    return 1;
}

/* POSIX has no escapes within brackets, but [.-.] names any one character. */
static long translate_set(struct translator *from)
{
    mb_buf_add_str(&from->out, *from->at == '^' ? "[^" : "[");
    from->at += *from->at == '^';
    do {
        bool escaped = *from->at == '\\';
        unsigned char byte = (unsigned char)from->at[escaped];
        if (!byte)
            return malformed(from, "a [ is not closed");
        from->at += 1 + escaped;
        if (escaped && class_of(byte))
            mb_buf_add_str(&from->out, class_of(byte));
        else if (escaped && isalnum(byte))
            return unsupported(from, from->at - 2, 2);
        else if (byte == '[' || (escaped && ispunct(byte)))
            mb_buf_printf(&from->out, "[.%c.]", byte);
        else
            mb_buf_add_char(&from->out, (char)byte);
    } while (*from->at != ']');
    mb_buf_add_char(&from->out, *from->at++);
    return 1;
}

static long translate_group(struct translator *from, int depth)
{
    if (mb_after(from->at, "?:"))
        from->at += 2;
    else if (mb_after(from->at, "?P<") && strchr(from->at, '>'))
        from->at = strchr(from->at, '>') + 1;
    else if (*from->at == '?')
        return unsupported(from, from->at - 1, 3);
    if (depth >= MB_MAX_DEPTH)
        return mb_fail(from->err, MB_ERR_LIMIT, "groups nest more than %d deep", MB_MAX_DEPTH);

    mb_buf_add_char(&from->out, '(');
    long terms = translate_sequence(from, depth + 1);
    if (terms < 0)
        return -1;
    if (*from->at != ')')
        return malformed(from, "a ( is not closed");
    mb_buf_add_char(&from->out, *from->at++);
    return terms + 1;
}

/* The length of the *, +, ? or {1,3} at `text`, or 0; and how many copies of a term it makes. */
static size_t measure_repeat(const char *text, long *copies)
{
    *copies = *text == '+' ? 2 : 1;
    if (*text != '{')
        return *text && strchr("*+?", *text);

    const char *last = text + 1, *end = last + strspn(last, DIGITS);
    if (*end == ',') {
        last = isdigit((unsigned char)end[1]) ? end + 1 : last;
        end += 1 + strspn(end + 1, DIGITS);
    }
    if (*end != '}' || end == text + 1)
        return 0;
    long most = strtol(last, NULL, 10);
    *copies = (most < MB_MAX_REGEX ? most : MB_MAX_REGEX) + 1;
    return (size_t)(end + 1 - text);
}

static long translate_term(struct translator *from, int depth)
{
    long copies;

    if (measure_repeat(from->at, &copies))
        return malformed(from, "a repeat has nothing to repeat; for any text, write .*");
    char byte = *from->at++;
    if (byte == '\\')
        return translate_escape(from);
    if (byte == '[')
        return translate_set(from);
    if (byte == '(')
        return translate_group(from, depth);
    mb_buf_printf(&from->out, "%s%c", byte == '{' ? "\\" : "", byte);
    return 1;
}

static long translate_sequence(struct translator *from, int depth)
{
    long total = 0, copies;

    while (*from->at && *from->at != ')') {
        long terms = translate_term(from, depth);
        if (terms < 0)
            return -1;
        size_t len = measure_repeat(from->at, &copies);
        mb_buf_add(&from->out, from->at, len);
        /* A lazy repeat matches the same names as a greedy one. */
        from->at += len + (len && from->at[len] == '?');
        if ((total += terms * copies) > MB_MAX_REGEX)
            return mb_fail(from->err, MB_ERR_LIMIT, "it comes to more than %d terms", MB_MAX_REGEX);
    }
    return total;
}

static int compile(struct translator *from, regex_t *regex, bool at_start)
{
    const char *after_flag = mb_after(from->at, "(?i)");
    char problem[128];

    from->at = after_flag ? after_flag : from->at;
    mb_buf_add_str(&from->out, at_start ? "^(" : "(");
    if (translate_sequence(from, 0) < 0)
        return -1;
    if (*from->at)
        return malformed(from, "a ) was never opened");
    mb_buf_add_char(&from->out, ')');
    if (mb_buf_check(&from->out, from->err) < 0)
        return -1;

    int code =
        regcomp(regex, from->out.data, REG_EXTENDED | REG_NOSUB | (after_flag ? REG_ICASE : 0));
    if (code == 0)
        return 0;
    regerror(code, regex, problem, sizeof problem);
    return malformed(from, problem);
}

int mb_regex_compile(regex_t *regex, const char *python, bool at_start, struct mb_error *err)
{
    struct translator from = {.at = python, .err = err};
    int status = compile(&from, regex, at_start);

    mb_buf_free(&from.out);
    return status < 0 ? mb_fail_within(err, "the regular expression '%.200s'", python) : 0;
}
