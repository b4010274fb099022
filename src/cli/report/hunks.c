#include "cli/report/hunks.h"

#include "cli/terminal/output.h"

#include <zlib.h>

#define CONTEXT ((size_t)3)

/* Past this many cells the middle is shown as replaced whole: still a true diff, only longer. */
#define MAX_TABLE (16 * MB_MIB)

/* A host chooses the text, and all hosts wait while it is compared. */
#define MAX_SIDE (8 * MB_MIB)

struct line {
    const char *text;
    size_t len; /* with its newline */
    uint32_t hash;
    bool changed;
};

struct side {
    struct line *lines;
    size_t count;
};

/* A place in both sides at once. */
struct cursor {
    size_t old, fresh;
};

static bool split_lines(const struct mb_buf *text, struct side *side)
{
    for (size_t at = 0; at < text->len;) {
        const char *start = text->data + at, *newline = memchr(start, '\n', text->len - at);
        size_t len = newline ? (size_t)(newline - start) + 1 : text->len - at;
        if (!mb_grow(&side->lines, side->count, sizeof *side->lines))
            return false;
        side->lines[side->count++] =
            (struct line){start, len, (uint32_t)crc32_z(0, (const Bytef *)start, len), true};
        at += len;
    }
    return true;
}

static bool same(const struct line *a, const struct line *b)
{
    return a->hash == b->hash && a->len == b->len && memcmp(a->text, b->text, a->len) == 0;
}

/* Clears `changed` on a longest common subsequence. */
static void match_middle(struct side old, struct side fresh, size_t *effort)
{
    size_t width = fresh.count + 1, cells = *effort < MAX_TABLE ? *effort : MAX_TABLE;
    mb_auto_free uint16_t *longest =
        old.count < cells / width ? calloc((old.count + 1) * width, sizeof *longest) : NULL;

    if (!longest)
        return;
    *effort -= old.count * width;
    for (size_t i = old.count; i-- > 0;) {
        for (size_t j = fresh.count; j-- > 0;) {
            uint16_t *cell = &longest[i * width + j];
            *cell = cell[1] > cell[width] ? cell[1] : cell[width];
            if (same(&old.lines[i], &fresh.lines[j]))
                *cell = cell[width + 1] + 1;
        }
    }
    for (size_t i = 0, j = 0; i < old.count && j < fresh.count;) {
        if (same(&old.lines[i], &fresh.lines[j]))
            old.lines[i++].changed = fresh.lines[j++].changed = false;
        else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1])
            i++;
        else
            j++;
    }
}

static void match_lines(struct side old, struct side fresh, size_t *effort)
{
    for (; old.count && fresh.count && same(old.lines, fresh.lines); old.count--, fresh.count--)
        (old.lines++)->changed = (fresh.lines++)->changed = false;
    while (old.count && fresh.count &&
           same(&old.lines[old.count - 1], &fresh.lines[fresh.count - 1]))
        old.lines[--old.count].changed = fresh.lines[--fresh.count].changed = false;
    match_middle(old, fresh, effort);
}

static bool changed_at(const struct side *side, size_t index)
{
    return index < side->count && side->lines[index].changed;
}

/* Steps over the lines that are the same, and returns how many they were. */
static size_t skip_common(const struct side *old, const struct side *fresh, struct cursor *at)
{
    size_t count = 0;

    for (; at->old < old->count && !changed_at(old, at->old) && !changed_at(fresh, at->fresh);
         count++)
        *at = (struct cursor){at->old + 1, at->fresh + 1};
    return count;
}

static bool skip_changes(const struct side *old, const struct side *fresh, struct cursor *at)
{
    struct cursor from = *at;

    while (changed_at(old, at->old))
        at->old++;
    while (changed_at(fresh, at->fresh))
        at->fresh++;
    return at->old > from.old || at->fresh > from.fresh;
}

static void print_line(enum cli_colour colour, char sign, const struct line *line)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_add_char(&text, sign);
    mb_buf_add(&text, line->text, line->len);
    if (line->text[line->len - 1] != '\n')
        mb_buf_add_str(&text, "\n\\ No newline at end of file\n");
    cli_print_bytes(colour, text.data, text.len);
}

static void add_range(struct mb_buf *out, size_t from, size_t to)
{
    if (to - from == 1)
        mb_buf_printf(out, "%zu", to);
    else
        mb_buf_printf(out, "%zu,%zu", from + (to > from), to - from);
}

/* Returns the index of the first line that was not added. */
static size_t print_added(const struct side *fresh, size_t at)
{
    for (; at < fresh->count && fresh->lines[at].changed; at++)
        print_line(CLI_GREEN, '+', &fresh->lines[at]);
    return at;
}

static void print_hunk(const struct side *old, const struct side *fresh, struct cursor at,
                       struct cursor end)
{
    mb_auto_buf struct mb_buf ranges = {0};

    add_range(&ranges, at.old, end.old);
    mb_buf_add_str(&ranges, " +");
    add_range(&ranges, at.fresh, end.fresh);
    cli_print(CLI_CYAN, "@@ -%s @@\n", mb_buf_str(&ranges));
    for (; at.old < old->count && at.old < end.old; at.old++) {
        if (old->lines[at.old].changed) {
            print_line(CLI_RED, '-', &old->lines[at.old]);
        } else {
            at.fresh = print_added(fresh, at.fresh) + 1;
            print_line(CLI_PLAIN, ' ', &old->lines[at.old]);
        }
    }
    print_added(fresh, at.fresh);
}

static void print_hunks(const struct side *old, const struct side *fresh)
{
    struct cursor at = {0};
    size_t common = skip_common(old, fresh, &at);

    while (changed_at(old, at.old) || changed_at(fresh, at.fresh)) {
        size_t lead = common < CONTEXT ? common : CONTEXT;
        struct cursor start = {at.old - lead, at.fresh - lead};
        while (skip_changes(old, fresh, &at) &&
               (common = skip_common(old, fresh, &at)) <= 2 * CONTEXT)
            continue;
        size_t excess = common > CONTEXT ? common - CONTEXT : 0;
        print_hunk(old, fresh, start, (struct cursor){at.old - excess, at.fresh - excess});
    }
}

void cli_print_hunks(const struct mb_buf *before, const struct mb_buf *after, size_t *effort)
{
    struct side old = {0}, fresh = {0};

    if (before->len > MAX_SIDE || after->len > MAX_SIDE) {
        cli_print(CLI_PLAIN, "diff skipped: the text is too large\n");
    } else if (!before->failed && !after->failed && split_lines(before, &old) &&
               split_lines(after, &fresh)) {
        match_lines(old, fresh, effort);
        print_hunks(&old, &fresh);
    } else {
        cli_print(CLI_PLAIN, "diff skipped: out of memory\n");
    }
    free(old.lines);
    free(fresh.lines);
}
