#include "native/wildcard.h"

#include "base/text.h"

/* A byte that is not UTF-8 counts as one character. */
static uint32_t next_character(const char **text)
{
    uint32_t code;
    size_t len = mb_utf8_decode(*text, strnlen(*text, 4), &code);

    if (!len)
        return 0xdc00 + (unsigned char)*(*text)++;
    *text += len;
    return code;
}

/* Steps past one element of the pattern, and says whether it stands for `code`. */
static bool element_matches(const char **pattern, uint32_t code)
{
    bool negated = mb_after(*pattern, "[!"), found = false;
    const char *at = *pattern + 1 + negated;
    /* A ] that comes first is a member, and a [ that is never closed is itself. */
    const char *end = **pattern == '[' && *at ? strchr(at + 1, ']') : NULL;

    if (!end) {
        uint32_t wanted = next_character(pattern);
        return wanted == '?' || wanted == code;
    }
    while (at < end) {
        uint32_t low = next_character(&at), high = low;
        if (*at == '-' && at + 1 < end) {
            at++;
            high = next_character(&at);
        }
        found |= low <= code && code <= high;
    }
    *pattern = end + 1;
    return found != negated;
}

bool wildcard_matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *star_end = NULL;

    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (!*pattern || !element_matches(&pattern, next_character(&text))) {
            if (!after_star)
                return false;
            /* Only the latest star need take more. */
            next_character(&star_end);
            pattern = after_star;
            text = star_end;
        }
    }
    return !pattern[strspn(pattern, "*")];
}
