/* Hosts as inventories write them: a name or address, perhaps with ranges, perhaps with a port. */
#include "inventory/sources/readers.h"

#include "base/limits.h"
#include "base/text.h"

#include <arpa/inet.h>

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

struct range {
    uint64_t first, step, count;
    int width;
    bool alphabetic;
    const char *after;
};

struct expansion {
    struct mb_inventory *inventory;
    struct mb_group *group;
    json_t *variables;
    unsigned port;
    struct mb_buf name;
};

static bool is_ipv6(const char *text, size_t len)
{
    char copy[INET6_ADDRSTRLEN] = "";
    struct in6_addr address;
    const char *zone = memchr(text, '%', len);

    if (zone)
        len = (size_t)(zone - text);
    if (len >= sizeof copy)
        return false;
    memcpy(copy, text, len);
    return inet_pton(AF_INET6, copy, &address) == 1;
}

/* The colon before a port. It is the only one outside brackets. */
static const char *find_port(const char *text)
{
    const char *colon = NULL;
    int depth = 0;

    for (const char *at = text; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (*at == ':' && depth == 0) {
            if (colon)
                return NULL;
            colon = at;
        }
    }
    return colon && colon > text && colon[1] && !colon[1 + strspn(colon + 1, MB_DIGITS)] ? colon
                                                                                         : NULL;
}

bool mb_is_address(const char *text)
{
    return is_ipv6(text, strlen(text)) || find_port(text);
}

/* Whether brackets enclose the whole address, as in [::1]:22, and are not those of a range. */
static bool is_enclosed(const char *text, size_t len, bool has_port)
{
    int depth = 0;

    for (size_t i = 0; i < len; i++) {
        depth += (text[i] == '[') - (text[i] == ']');
        if ((depth == 0) != (i == len - 1))
            return false;
    }
    return len > 2 && (has_port || is_ipv6(text + 1, len - 2));
}

static bool parse_bound(const char *text, bool alphabetic, uint64_t *value)
{
    const char *letter = *text && !text[1] ? strchr(letters, *text) : NULL;

    if (!alphabetic)
        return mb_parse_unsigned(text, INT64_MAX, value);
    if (letter)
        *value = (uint64_t)(letter - letters);
    return letter != NULL;
}

/* `text` starts with a bracket. */
static int parse_range(const char *text, struct range *range, struct mb_error *err)
{
    char inside[64] = "", *cursor = inside;
    size_t len = strcspn(text + 1, "]");
    uint64_t last;

    if (text[1 + len] && len < sizeof inside)
        memcpy(inside, text + 1, len);
    const char *from = strsep(&cursor, ":"), *to = strsep(&cursor, ":"), *step = cursor;
    *range = (struct range){.step = 1, .alphabetic = *from && strchr(letters, *from)};
    range->after = text + 1 + len + (text[1 + len] == ']');
    if (!to || !parse_bound(*from ? from : "0", range->alphabetic, &range->first) ||
        !parse_bound(to, range->alphabetic, &last) ||
        (step && (!mb_parse_unsigned(step, INT64_MAX, &range->step) || !range->step)))
        return mb_fail(err, MB_ERR_INPUT, "a range must look like [1:20], [01:20:2] or [a:f]");
    if (from[0] == '0' && from[1]) {
        if (strlen(from) != strlen(to))
            return mb_fail(err, MB_ERR_INPUT,
                           "the ends of a range with leading zeros must be of one length");
        range->width = (int)strlen(from);
    }
    if (range->alphabetic && last < range->first)
        return mb_fail(err, MB_ERR_INPUT, "the range runs backwards");
    range->count = last < range->first ? 0 : (last - range->first) / range->step + 1;
    return 0;
}

/* Returns 1, 0 if a range is empty, or -1. */
static int check_ranges(const char *text, struct mb_error *err)
{
    struct range range;
    bool empty = false;

    for (uint64_t total = 1; (text = strchr(text, '[')); text = range.after) {
        if (parse_range(text, &range, err) < 0)
            return -1;
        if (range.count > MB_MAX_HOST_RANGE / total)
            return mb_fail(err, MB_ERR_LIMIT, "a range may give at most %d hosts",
                           MB_MAX_HOST_RANGE);
        total *= range.count ? range.count : 1;
        empty |= !range.count;
    }
    return !empty;
}

static int add_one(struct expansion *expansion, struct mb_error *err)
{
    if (mb_buf_check(&expansion->name, err) < 0)
        return -1;
    struct mb_host *host = mb_group_add_host(expansion->inventory, expansion->group,
                                             mb_buf_str(&expansion->name), expansion->port, err);
    return host ? mb_variables_merge(&host->variables, expansion->variables, err) : -1;
}

/* printf() would take half the time of a long range. */
static void add_number(struct mb_buf *name, uint64_t value, int width)
{
    if (value >= 10 || width > 1)
        add_number(name, value / 10, width - 1);
    mb_buf_add_char(name, MB_DIGITS[value % 10]);
}

static int expand(struct expansion *expansion, const char *rest, struct mb_error *err)
{
    size_t plain = strcspn(rest, "[");
    struct range range;

    mb_buf_add(&expansion->name, rest, plain);
    if (!rest[plain] || expansion->name.len > MB_MAX_HOST_NAME)
        return add_one(expansion, err);
    if (parse_range(rest + plain, &range, err) < 0)
        return -1;
    for (uint64_t i = 0, stem = expansion->name.len; i < range.count; i++) {
        uint64_t value = range.first + i * range.step;
        mb_buf_truncate(&expansion->name, (size_t)stem);
        if (range.alphabetic)
            mb_buf_add_char(&expansion->name, letters[value]);
        else
            add_number(&expansion->name, value, range.width);
        if (mb_buf_check(&expansion->name, err) < 0 || expand(expansion, range.after, err) < 0)
            return -1;
    }
    return 0;
}

int mb_inventory_add_entry(struct mb_inventory *inventory, struct mb_group *group,
                           const char *entry, json_t *variables, struct mb_error *err)
{
    const char *colon = find_port(entry);
    size_t len = colon ? (size_t)(colon - entry) : strlen(entry);
    size_t brackets = is_enclosed(entry, len, colon != NULL);
    mb_auto_free char *name = strndup(entry + brackets, len - 2 * brackets);
    uint64_t port = 0;

    if (!name)
        return mb_fail_memory(err);
    if (colon && (!mb_parse_unsigned(colon + 1, UINT16_MAX, &port) || !port))
        return mb_fail(err, MB_ERR_INPUT, "%.200s: a port must be from 1 to 65535", entry);
    int any = check_ranges(name, err);
    if (any <= 0)
        return any < 0 ? mb_fail_within(err, "%.200s", entry) : 0;

    struct expansion expansion = {inventory, group, variables, (unsigned)port, {0}};
    int status = expand(&expansion, name, err);
    mb_buf_free(&expansion.name);
    return status;
}
