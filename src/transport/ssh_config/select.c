/* Choosing the lines of ssh_config that apply to one host. */
#include "transport/ssh_config/ssh_config.h"

#include "base/text.h"
#include "transport/ssh_config/pattern.h"

#include <strings.h>

enum truth {
    NO,
    PERHAPS,
    YES
};

struct walk {
    const struct mb_ssh_config *config;
    struct mb_ssh_selection *selection;
    const char *original; /* the host as it was given */
    const char *host;     /* what Host lines are matched with */
    bool final, wants_final, failed;
};

const struct mb_ssh_line *mb_ssh_find(const struct mb_ssh_selection *selection, const char *keyword)
{
    for (size_t i = 0; i < selection->count; i++) {
        if (mb_ssh_line_is(selection->lines[i], keyword))
            return selection->lines[i];
    }
    return NULL;
}

const char *mb_ssh_value(const struct mb_ssh_selection *selection, const char *keyword)
{
    const struct mb_ssh_line *line = mb_ssh_find(selection, keyword);

    return line ? line->args.items[0] : NULL;
}

/* The name that HostName gives so far, in lower case. */
static char *real_name(struct walk *walk)
{
    const char *name = mb_ssh_value(walk->selection, "HostName");
    const char *token = name ? strstr(name, "%h") : NULL;
    char *real = token ? mb_format("%.*s%s%s", (int)(token - name), name, walk->original, token + 2)
                       : strdup(name ? name : walk->original);

    if (real)
        mb_lower(real);
    walk->failed |= !real;
    return real;
}

/* Whether a criterion that takes a value is sure to fail for this host. */
static bool rules_out(struct walk *walk, const char *criterion, const char *value, bool negated)
{
    bool by_original = strcasecmp(criterion, "originalhost") == 0;

    if (!by_original && strcasecmp(criterion, "host") != 0)
        return false;
    mb_auto_free char *name = by_original ? strdup(walk->original) : real_name(walk);
    mb_auto_free char *patterns = strdup(value);
    if (!name || !patterns)
        return false;
    mb_lower(name);
    mb_lower(patterns);
    return mb_ssh_match_list(patterns, name) == negated;
}

/* `all` and `final`, which distributions use, are decided here. Any other Match is OpenSSH's to
 * decide, unless it names other hosts. */
static enum truth match(struct walk *walk, const struct mb_strv *args)
{
    enum truth truth = YES;

    for (size_t i = 0; i < args->count; i++) {
        bool negated = args->items[i][0] == '!', fails;
        const char *criterion = args->items[i] + negated;
        if (strcasecmp(criterion, "all") == 0) {
            fails = negated;
        } else if (strcasecmp(criterion, "final") == 0 || strcasecmp(criterion, "canonical") == 0) {
            walk->wants_final |= strcasecmp(criterion, "final") == 0;
            fails = walk->final == negated;
        } else {
            const char *value = strchr(criterion, '=') ? NULL : args->items[++i];
            fails = value && rules_out(walk, criterion, value, negated);
            truth = truth == NO ? NO : PERHAPS;
        }
        if (fails)
            truth = NO;
    }
    return truth;
}

static void add(struct walk *walk, const struct mb_ssh_line *line)
{
    struct mb_ssh_selection *selection = walk->selection;

    if (mb_grow(&selection->lines, selection->count, sizeof(const struct mb_ssh_line *)))
        selection->lines[selection->count++] = line;
    else
        walk->failed = true;
}

static void walk_lines(struct walk *walk, size_t at, size_t end)
{
    bool active = true;

    while (at < end) {
        const struct mb_ssh_line *line = &walk->config->lines[at++];
        if (line->end) {
            if (active)
                walk_lines(walk, at, line->end);
            at = line->end;
        } else if (mb_ssh_line_is(line, "Host")) {
            active = mb_ssh_match_words(&line->args, walk->host);
        } else if (mb_ssh_line_is(line, "Match")) {
            enum truth truth = match(walk, &line->args);
            active = truth == YES;
            if (truth == PERHAPS)
                add(walk, line);
        } else if (active) {
            add(walk, line);
        }
    }
}

int mb_ssh_config_select(const struct mb_ssh_config *config, const char *host,
                         struct mb_ssh_selection *selection, struct mb_error *err)
{
    struct walk walk = {.config = config, .selection = selection, .original = host, .host = host};

    walk_lines(&walk, 0, config->count);
    /* `Match final` asks for a second reading, by the real name. */
    mb_auto_free char *real = walk.wants_final ? real_name(&walk) : NULL;
    if (real) {
        walk.host = real;
        walk.final = true;
        walk_lines(&walk, 0, config->count);
    }
    return walk.failed ? mb_fail_memory(err) : 0;
}
