/* Puts what stopped libyaml into words, with advice. */
#include "data/yaml_internal.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* Advice for the commonest slips, judged by the line that libyaml stopped on. */
static const char *advice(const char *line, size_t len)
{
    if (memmem(line, len, ": {{", 4) || memmem(line, len, "- {{", 4))
        return "; a value that starts with {{ must be in quotes";
    if (len >= 3 && memcmp(line, "```", 3) == 0)
        return "; the ``` lines of Markdown are not YAML, so remove them";
    if (memmem(line, len, NO_BREAK_SPACE, 2))
        return "; there is a no-break space where a space may be meant";
    if (memchr(line, '\t', len))
        return "; YAML is indented with spaces, not tabs";
    return "";
}

/* A no-break space after ":" or "-" makes its line plain text, and the fault shows on the next. */
static const char *advice_from_above(const char *line, size_t len)
{
    return memmem(line, len, ":" NO_BREAK_SPACE, 3) || memmem(line, len, "-" NO_BREAK_SPACE, 3)
               ? "; the line above has a no-break space where a space may be meant"
               : "";
}

size_t mb_yaml_explain(const yaml_parser_t *parser, const char *text, size_t len,
                       struct mb_error *err)
{
    const char *at = text, *end = text + len, *previous = NULL, *next;
    bool by_offset = parser->error == YAML_READER_ERROR;
    size_t line = 0;

    while ((next = memchr(at, '\n', (size_t)(end - at))) &&
           (by_offset ? next < text + parser->problem_offset : line < parser->problem_mark.line)) {
        previous = at + strspn(at, " ") < next ? at : previous;
        at = next + 1;
        line++;
    }
    const char *hint = advice(at, (size_t)((next ? next : end) - at));
    if (!*hint && previous && parser->context && parser->context_mark.line + 1 == line)
        hint = advice(previous, (size_t)(at - previous));
    if (!*hint && previous)
        hint = advice_from_above(previous, (size_t)(at - previous));
    if (by_offset)
        mb_fail(err, MB_ERR_INPUT, "%s; save the file as UTF-8 text", parser->problem);
    else if (parser->context)
        mb_fail(err, MB_ERR_INPUT, "%s %s from line %zu%s", parser->problem, parser->context,
                parser->context_mark.line + 1, hint);
    else
        mb_fail(err, MB_ERR_INPUT, "%s%s", parser->problem, hint);
    return line + 1;
}
