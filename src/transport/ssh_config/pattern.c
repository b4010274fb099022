#include "transport/ssh_config/pattern.h"

/* Going back only to the last star keeps a pattern of many stars quick. */
static bool matches(const char *pattern, const char *end, const char *text)
{
    const char *after_star = NULL, *resume = NULL;

    while (*text) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (pattern < end && (*pattern == '?' || *pattern == *text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

/* Notes a match in *found, and returns false if the pattern rules `text` out. */
static bool consider(const char *pattern, size_t len, const char *text, bool *found)
{
    bool negated = len && *pattern == '!';

    if (!matches(pattern + negated, pattern + len, text))
        return true;
    *found = true;
    return !negated;
}

bool mb_ssh_match_list(const char *list, const char *text)
{
    bool found = false;

    while (*list) {
        size_t len = strcspn(list, ",");
        if (!consider(list, len, text, &found))
            return false;
        list += len + (list[len] == ',');
    }
    return found;
}

bool mb_ssh_match_words(const struct mb_strv *words, const char *text)
{
    bool found = false;

    for (size_t i = 0; i < words->count; i++) {
        if (!consider(words->items[i], strlen(words->items[i]), text, &found))
            return false;
    }
    return found;
}

bool mb_ssh_allows(const char *setting, const char *algorithm)
{
    if (!setting || *setting == '+' || *setting == '^')
        return true;
    if (*setting == '-')
        return !mb_ssh_match_list(setting + 1, algorithm);
    return mb_ssh_match_list(setting, algorithm);
}
