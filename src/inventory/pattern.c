/* Host patterns: web*:&prod:!web3, ~db\d+, web[0:4]. */
#include "inventory/sources/readers.h"

#include "base/file.h"
#include "base/log.h"
#include "base/regex.h"
#include "base/text.h"
#include "config/config.h"
#include "data/textfile.h"

#include <fnmatch.h>

#define BLANKS " \t\n"

struct subscript {
    bool given, is_slice;
    long long first, last; /* both are included */
};

static void add_trimmed(struct mb_strv *terms, const char *text, const char *separators)
{
    mb_auto_strv struct mb_strv parts = {0};

    mb_strv_split(&parts, text, separators);
    terms->failed |= parts.failed;
    for (size_t i = 0; i < parts.count; i++) {
        const char *term = mb_trim(parts.items[i]);
        if (*term)
            mb_strv_add(terms, term);
    }
}

/* Commas separate terms. Where there is none, so do spaces and colons outside brackets. */
static void split_terms(const char *pattern, struct mb_strv *terms)
{
    if (strchr(pattern, ',') || mb_is_address(pattern)) {
        add_trimmed(terms, pattern, ",");
        return;
    }
    while (*(pattern += strspn(pattern, BLANKS ":"))) {
        const char *end = pattern;
        while (*(end += strcspn(end, BLANKS ":[")) == '[')
            end += strcspn(end, "]");
        mb_strv_add_len(terms, pattern, (size_t)(end - pattern));
        pattern = end;
    }
}

/* Cuts [2], [-1], [2:5] or [2:] from the end of `term`. Other brackets belong to a glob. */
static struct subscript cut_subscript(char *term)
{
    struct subscript subscript = {0};
    char *open = strrchr(term, '['), *end;

    if (*term == '~' || !open || open == term || !strspn(open + 1 + (open[1] == '-'), MB_DIGITS))
        return subscript;
    subscript.first = subscript.last = strtoll(open + 1, &end, 10);
    if (open[1] != '-' && (*end == ':' || *end == '-')) {
        end++;
        subscript.last = strspn(end, MB_DIGITS) ? strtoll(end, &end, 10) : INT64_MAX;
        subscript.is_slice = subscript.last != 0;
    }
    if ((subscript.given = mb_streq(end, "]")))
        *open = '\0';
    return subscript;
}

static int apply_subscript(struct subscript subscript, const char *term, struct mb_hosts *hosts,
                           struct mb_error *err)
{
    long long count = (long long)hosts->count, first = subscript.first, last = subscript.last;

    if (!subscript.given || !count)
        return 0;
    if (!subscript.is_slice) {
        last = first += first < 0 ? count : 0;
        if (first < 0 || first >= count)
            return mb_fail(err, MB_ERR_NOT_FOUND, "%s[%lld] is out of range: %s has %lld host%s",
                           term, subscript.first, term, count, count == 1 ? "" : "s");
    }
    hosts->count = 0;
    for (long long i = first; i <= last && i < count; i++)
        hosts->items[hosts->count++] = hosts->items[i];
    return 0;
}

/* Returns 1, 0 or -1. */
static int matches(const char *glob, struct mb_regex *regex, const char *name, struct mb_error *err)
{
    return regex ? mb_regex_matches(regex, name, err) : fnmatch(glob, name, FNM_NOESCAPE) == 0;
}

/* These return 1 if the term names anything, even an empty group; 0 if not; or -1. */

static int match_wildcard(struct mb_inventory *inventory, const char *glob, struct mb_regex *regex,
                          struct mb_hosts *hosts, struct mb_error *err)
{
    bool found = false;

    for (size_t i = 0; i < inventory->groups.count; i++) {
        struct mb_group *group = inventory->groups.items[i];
        int match = matches(glob, regex, group->name, err);
        if (match < 0)
            return -1;
        if (match && !mb_group_members(inventory, group, hosts))
            return mb_fail_memory(err);
        found |= match;
    }
    for (size_t i = 0; i < inventory->listed; i++) {
        struct mb_host *host = inventory->hosts.items[i];
        int match = matches(glob, regex, mb_host_name(host), err);
        if (match < 0)
            return -1;
        if (match && !mb_hosts_add(hosts, host))
            return mb_fail_memory(err);
    }
    return found || hosts->count;
}

static int match_regex(struct mb_inventory *inventory, const char *expression,
                       struct mb_hosts *hosts, struct mb_error *err)
{
    mb_auto_regex struct mb_regex *regex = mb_regex_compile(expression, MB_REGEX_AT_START, err);

    return regex ? match_wildcard(inventory, NULL, regex, hosts, err) : -1;
}

static int match_name(struct mb_inventory *inventory, const char *name, struct mb_hosts *hosts,
                      struct mb_error *err)
{
    struct mb_group *group = mb_group_find(inventory, name);

    if (group && !mb_group_members(inventory, group, hosts))
        return mb_fail_memory(err);
    struct mb_host *host = !group || strchr(name, '.') ? mb_inventory_find(inventory, name) : NULL;
    if (host && !mb_hosts_add(hosts, host))
        return mb_fail_memory(err);
    return group || host;
}

static int report_mismatch(struct mb_inventory *inventory, const char *term, struct mb_error *err)
{
    const char *policy = mb_config_string(inventory->config, MB_CFG_HOST_PATTERN_MISMATCH);

    if (inventory->allows_mismatch)
        return 0;
    mb_fail(err, MB_ERR_NOT_FOUND, "no host or group matches '%s'", term);
    if (mb_streq(policy, "warning"))
        mb_log(inventory->log, MB_LOG_WARNING, NULL, "%s", err->message);
    return mb_streq(policy, "error") ? -1 : 0;
}

/* Fills the empty `hosts` for one term, less its & or !. A host may come more than once. */
static int match_term(struct mb_inventory *inventory, const char *written, struct mb_hosts *hosts,
                      struct mb_error *err)
{
    mb_auto_free char *term = strdup(written);

    if (!term)
        return mb_fail_memory(err);

    struct subscript subscript = cut_subscript(term);
    int found = *term == '~'           ? match_regex(inventory, term + 1, hosts, err)
                : strpbrk(term, "*?[") ? match_wildcard(inventory, term, NULL, hosts, err)
                                       : match_name(inventory, term, hosts, err);

    if (found <= 0)
        return found < 0 ? -1 : report_mismatch(inventory, term, err);
    return apply_subscript(subscript, term, hosts, err);
}

/* Keeps each host once. */
static void drop_repeats(struct mb_inventory *inventory, struct mb_hosts *hosts)
{
    size_t kept = 0;

    inventory->stamp++;
    for (size_t i = 0; i < hosts->count; i++)
        if (mb_host_visit(hosts->items[i]))
            hosts->items[kept++] = hosts->items[i];
    hosts->count = kept;
}

/* A bare name means the host, where a group has the same name. */
static int add_matches(struct mb_inventory *inventory, const char *term, struct mb_hosts *hosts,
                       struct mb_error *err)
{
    struct mb_host *named = mb_listed_host(inventory, term);
    mb_auto_hosts struct mb_hosts matched = {0};

    if (named)
        return mb_hosts_add(hosts, named) ? 0 : mb_fail_memory(err);
    if (match_term(inventory, term, &matched, err) < 0)
        return -1;
    for (size_t i = 0; i < matched.count; i++)
        if (!mb_hosts_add(hosts, matched.items[i]))
            return mb_fail_memory(err);
    if (hosts->count > 2 * inventory->hosts.count)
        drop_repeats(inventory, hosts);
    return 0;
}

/* Applies every term that starts with `sign` in one pass over the hosts. */
static int filter_hosts(struct mb_inventory *inventory, const struct mb_strv *terms, char sign,
                        struct mb_hosts *hosts, struct mb_error *err)
{
    mb_auto_free size_t *hits = calloc(inventory->hosts.count + 1, sizeof *hits);
    size_t kept = 0, needed = 0;

    if (!hits)
        return mb_fail_memory(err);
    for (size_t i = 0; i < terms->count; i++) {
        mb_auto_hosts struct mb_hosts matched = {0};
        if (terms->items[i][0] != sign)
            continue;
        if (match_term(inventory, terms->items[i] + 1, &matched, err) < 0)
            return -1;
        drop_repeats(inventory, &matched);
        /* The count has room for the one host that matching can make, which is localhost. */
        for (size_t j = 0; j < matched.count; j++)
            hits[matched.items[j]->index]++;
        needed += sign == '&';
    }
    for (size_t i = 0; i < hosts->count; i++)
        if (hits[hosts->items[i]->index] == needed)
            hosts->items[kept++] = hosts->items[i];
    hosts->count = kept;
    return 0;
}

/* Wherever they stand, plain terms come first, and stand for `all` if there is none. */
static int evaluate(struct mb_inventory *inventory, const struct mb_strv *terms,
                    struct mb_hosts *hosts, struct mb_error *err)
{
    size_t plain = 0;

    if (mb_strv_check(terms, err) < 0)
        return -1;
    for (size_t i = 0; i < terms->count; i++) {
        if (strchr("&!", terms->items[i][0]))
            continue;
        plain++;
        if (add_matches(inventory, terms->items[i], hosts, err) < 0)
            return -1;
    }
    if (!plain && terms->count && !mb_group_members(inventory, inventory->all, hosts))
        return mb_fail_memory(err);
    drop_repeats(inventory, hosts);
    if (plain == terms->count)
        return 0;
    if (filter_hosts(inventory, terms, '&', hosts, err) < 0)
        return -1;
    return filter_hosts(inventory, terms, '!', hosts, err);
}

static int select_terms(struct mb_inventory *inventory, const struct mb_strv *terms,
                        struct mb_hosts *hosts, struct mb_error *err)
{
    size_t kept = 0;

    if (evaluate(inventory, terms, hosts, err) < 0)
        return -1;
    for (size_t i = 0; i < hosts->count; i++)
        if (!inventory->limited || hosts->items[i]->within_limit)
            hosts->items[kept++] = hosts->items[i];
    hosts->count = kept;
    return 0;
}

int mb_inventory_select(struct mb_inventory *inventory, const char *pattern, struct mb_hosts *hosts,
                        struct mb_error *err)
{
    mb_auto_strv struct mb_strv terms = {0};

    split_terms(pattern, &terms);
    return select_terms(inventory, &terms, hosts, err);
}

int mb_inventory_select_list(struct mb_inventory *inventory, const struct mb_strv *patterns,
                             struct mb_hosts *hosts, struct mb_error *err)
{
    mb_auto_strv struct mb_strv terms = {0};

    for (size_t i = 0; i < patterns->count; i++)
        split_terms(patterns->items[i], &terms);
    return select_terms(inventory, &terms, hosts, err);
}

/* Adds one term for each line. */
static int read_terms(const char *path, struct mb_strv *terms, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (mb_read_text(path, &text, err) < 0)
        return -1;
    for (char *rest = text.data; rest;) {
        char *line = strsep(&rest, "\n");
        add_trimmed(terms, strsep(&line, "#"), "\n");
    }
    return 0;
}

int mb_inventory_select_ahead(struct mb_inventory *inventory, const struct mb_strv *patterns,
                              struct mb_hosts *hosts, struct mb_error *err)
{
    inventory->allows_mismatch = true;
    int status = mb_inventory_select_list(inventory, patterns, hosts, err);
    inventory->allows_mismatch = false;
    return status;
}

static int mark_within_limit(struct mb_inventory *inventory, struct mb_error *err)
{
    mb_auto_hosts struct mb_hosts hosts = {0};

    if (evaluate(inventory, &inventory->limit, &hosts, err) < 0)
        return -1;
    for (size_t i = 0; i < inventory->hosts.count; i++)
        inventory->hosts.items[i]->within_limit = false;
    for (size_t i = 0; i < hosts.count; i++)
        hosts.items[i]->within_limit = true;
    inventory->limited = true;
    return 0;
}

int mb_inventory_limit(struct mb_inventory *inventory, const char *pattern, struct mb_error *err)
{
    mb_auto_strv struct mb_strv written = {0};
    struct mb_strv *terms = &inventory->limit;

    if (*pattern == '@' && mb_is_file(pattern + 1)) /* whatever separators its path holds */
        mb_strv_add(&written, pattern);
    else
        split_terms(pattern, &written);
    mb_strv_free(terms);
    terms->failed = written.failed;
    for (size_t i = 0; i < written.count; i++) {
        if (written.items[i][0] != '@')
            mb_strv_add(terms, written.items[i]);
        else if (read_terms(written.items[i] + 1, terms, err) < 0)
            return -1;
    }
    return mark_within_limit(inventory, err);
}

int mb_inventory_apply_limit(struct mb_inventory *inventory, struct mb_error *err)
{
    inventory->allows_mismatch = true; /* it has been told already */
    int status = inventory->limited ? mark_within_limit(inventory, err) : 0;
    inventory->allows_mismatch = false;
    return status;
}
