/* Reading and checking the value of one keyword of ssh_config. */
#include "transport/ssh_config/resolver.h"

#include "base/text.h"

#include <limits.h>
#include <strings.h>

char *mb_resolver_made(struct mb_resolver *resolver, char *text)
{
    if (!text && !resolver->failed)
        resolver->failed = mb_fail_memory(resolver->err);
    return text;
}

void mb_resolver_give_reason(struct mb_resolver *resolver, char **reason, const char *what,
                             const struct mb_ssh_line *line)
{
    if (!*reason)
        *reason = mb_resolver_made(
            resolver, line->number ? mb_format("%s (%s:%zu)", what, line->path, line->number)
                                   : mb_format("%s (%s)", what, line->path));
}

void mb_resolver_reject(struct mb_resolver *resolver, const struct mb_ssh_line *line,
                        const char *wanted)
{
    if (resolver->failed)
        return;
    mb_fail(resolver->err, MB_ERR_INPUT, "%s is '%s', but must be %s", line->name,
            line->args.items[0], wanted);
    resolver->failed = mb_ssh_line_failed(line, resolver->err);
}

char *mb_resolver_expand(struct mb_resolver *resolver, const struct mb_ssh_line *line,
                         const char *text)
{
    struct mb_error err;
    char *expanded = mb_ssh_expand(&resolver->tokens, text, &err);

    if (expanded || resolver->failed)
        return expanded;
    if (line && err.code == MB_ERR_UNSUPPORTED) {
        mb_resolver_give_reason(resolver, &resolver->settings->obstacle, err.message, line);
    } else {
        *resolver->err = err;
        resolver->failed = !line || mb_ssh_line_failed(line, resolver->err);
    }
    return NULL;
}

int mb_resolver_choose(struct mb_resolver *resolver, const char *keyword,
                       const struct mb_ssh_choice *choices, const char *wanted, int otherwise)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, keyword);

    for (; line && choices->word; choices++) {
        if (strcasecmp(line->args.items[0], choices->word) == 0)
            return choices->value;
    }
    if (line)
        mb_resolver_reject(resolver, line, wanted);
    return otherwise;
}

bool mb_resolver_flag(struct mb_resolver *resolver, const char *keyword, bool otherwise)
{
    static const struct mb_ssh_choice choices[] = {
        {"yes", true},     {"true", true},       {"no", false}, {"false", false},
        {"unbound", true}, {"host-bound", true}, {NULL, false}};

    return mb_resolver_choose(resolver, keyword, choices, "yes or no", otherwise);
}

unsigned mb_resolver_number(struct mb_resolver *resolver, const char *keyword, unsigned otherwise)
{
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, keyword);
    uint64_t value = otherwise;

    if (line && (!mb_parse_unsigned(line->args.items[0], UINT16_MAX, &value) || !value))
        mb_resolver_reject(resolver, line, "a number from 1 to 65535");
    return (unsigned)value;
}

unsigned mb_resolver_duration(struct mb_resolver *resolver, const char *keyword)
{
    static const char units[] = "smhdw";
    static const unsigned scales[] = {1, 60, 3600, 86400, 604800};
    const struct mb_ssh_line *line = mb_ssh_find(&resolver->selection, keyword);
    uint64_t total = 0;

    if (!line || mb_streq(line->args.items[0], "none"))
        return 0;
    for (char *at = line->args.items[0], *end; *at; at = end + (*end != '\0')) {
        uint64_t count = strtoull(at, &end, 10);
        const char *unit = *end ? strchr(units, *end | ' ') : units;
        if (end == at || !unit || count > INT_MAX ||
            (total += count * scales[unit - units]) > INT_MAX) {
            mb_resolver_reject(resolver, line, "a time such as 30 or 2m");
            return 0;
        }
    }
    return (unsigned)total;
}
