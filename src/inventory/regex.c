/* A pattern becomes a list of steps, and a match follows every way through them at once. */
#include "inventory/regex.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>

#define DIGITS "0123456789"
#define ENDLESS LONG_MAX

enum kind {
    BYTE,   /* takes one byte of `set` */
    ANCHOR, /* goes on if \A, \Z, \b or \B holds, whose letter is `value` */
    JUMP,   /* goes `value` steps on, or back; so steps can be moved and copied */
    FORK,   /* does that, and also goes on to the next */
};

struct step {
    enum kind kind;
    int value;
    uint8_t set[32];
};

struct mb_regex {
    bool at_start;
    int count;
    struct step steps[MB_MAX_REGEX];

    /* For matching. Each place in each text takes the next stamp. */
    size_t stamp, reached[MB_MAX_REGEX];
    int waiting[2][MB_MAX_REGEX];
};

struct parser {
    const char *at;
    bool ignore_case;
    struct mb_regex *regex;
    struct mb_error *err;
};

static bool has(const struct step *step, int byte)
{
    return step->set[byte / 8] >> byte % 8 & 1;
}

static void put(struct step *step, int byte)
{
    step->set[byte / 8] |= (uint8_t)(1 << byte % 8);
}

static bool is_word(int byte)
{
    return byte == '_' || byte >= 0x80 || isalnum(byte);
}

static int malformed(struct parser *parser, const char *problem)
{
    return mb_fail(parser->err, MB_ERR_INPUT, "%s", problem);
}

static int unsupported(struct parser *parser, const char *start, int len)
{
    return mb_fail(parser->err, MB_ERR_UNSUPPORTED, "%.*s is not supported here", len, start);
}

static int insert(struct parser *parser, int place, const struct step *steps, int count)
{
    struct mb_regex *regex = parser->regex;

    if (count > MB_MAX_REGEX - regex->count)
        return mb_fail(parser->err, MB_ERR_LIMIT, "it comes to more than %d terms", MB_MAX_REGEX);
    memmove(regex->steps + place + count, regex->steps + place,
            (size_t)(regex->count - place) * sizeof *steps);
    memcpy(regex->steps + place, steps, (size_t)count * sizeof *steps);
    regex->count += count;
    return 0;
}

static int append(struct parser *parser, const struct step *steps, int count)
{
    return insert(parser, parser->regex->count, steps, count);
}

static int add_step(struct parser *parser, enum kind kind, int value)
{
    return append(parser, &(struct step){.kind = kind, .value = value}, 1);
}

static int add_set(struct parser *parser, struct step *step, bool negated)
{
    for (int byte = 'a'; parser->ignore_case && byte <= 'z'; byte++) {
        if (has(step, byte) || has(step, byte - 'a' + 'A')) {
            put(step, byte);
            put(step, byte - 'a' + 'A');
        }
    }
    for (size_t i = 0; negated && i < sizeof step->set; i++)
        step->set[i] ^= 0xff;
    return append(parser, step, 1);
}

/* Takes \d, \w, \s or an opposite of one into `step`, if that comes next. */
static bool take_class(struct parser *parser, struct step *step)
{
    int letter = *parser->at == '\\' ? (unsigned char)parser->at[1] : 0;

    if (!letter || !strchr("dwsDWS", letter))
        return false;
    for (int byte = 0, class = letter | 0x20; byte <= UCHAR_MAX; byte++) {
        bool member = class == 'd' ? isdigit(byte) : class == 's' ? isspace(byte) : is_word(byte);
        if (member == (letter == class))
            put(step, byte);
    }
    parser->at += 2;
    return true;
}

/* Returns the next byte, which may be escaped, or -1. `at_end` is what is wrong if there is none.
 */
static int take_byte(struct parser *parser, const char *at_end)
{
    bool escaped = *parser->at == '\\';
    int byte = (unsigned char)parser->at[escaped];

    if (!byte)
        return malformed(parser, at_end);
    if (escaped && isalnum(byte))
        return unsupported(parser, parser->at, 2);
    parser->at += 1 + escaped;
    return byte;
}

static bool take(struct parser *parser, const char *text)
{
    const char *rest = mb_after(parser->at, text);

    if (rest)
        parser->at = rest;
    return rest;
}

static int parse_set(struct parser *parser)
{
    static const char unclosed[] = "a [ is not closed";
    struct step step = {.kind = BYTE};
    bool negated = take(parser, "^");

    do {
        if (take_class(parser, &step))
            continue;
        int first = take_byte(parser, unclosed), last = first;
        if (first >= 0 && !mb_after(parser->at, "-]") && take(parser, "-"))
            last = take_byte(parser, unclosed);
        if (last < 0)
            return -1;
        if (last < first)
            return malformed(parser, "a range runs backwards");
        while (first <= last)
            put(&step, first++);
    } while (!take(parser, "]"));
    return add_set(parser, &step, negated);
}

static int parse_choice(struct parser *parser, int depth);

static int parse_group(struct parser *parser, int depth)
{
    if (mb_after(parser->at, "?P<") && strchr(parser->at, '>'))
        parser->at = strchr(parser->at, '>') + 1;
    else if (!take(parser, "?:") && *parser->at == '?')
        return unsupported(parser, parser->at - 1, 3);
    if (depth >= MB_MAX_DEPTH)
        return mb_fail(parser->err, MB_ERR_LIMIT, "groups nest more than %d deep", MB_MAX_DEPTH);
    if (parse_choice(parser, depth + 1) < 0)
        return -1;
    return take(parser, ")") ? 0 : malformed(parser, "a ( is not closed");
}

/* Takes *, +, ? or {1,3}, if that comes next. */
static bool take_repeat(struct parser *parser, long *least, long *most)
{
    const char *text = parser->at, *end = text;

    if (*text == '{') {
        end = text + 1 + strspn(text + 1, DIGITS);
        *least = *most = end > text + 1 ? strtol(text + 1, NULL, 10) : 0;
        if (*end == ',') {
            *most = strspn(end + 1, DIGITS) ? strtol(end + 1, NULL, 10) : ENDLESS;
            end += 1 + strspn(end + 1, DIGITS);
        }
        if (*end != '}' || end == text + 1)
            return false;
    } else if (*text && strchr("*+?", *text)) {
        *least = *text == '+';
        *most = *text == '?' ? 1 : ENDLESS;
    } else {
        return false;
    }
    parser->at = end + 1;
    take(parser, "?"); /* a lazy repeat matches the same names as a greedy one */
    return true;
}

static int parse_term(struct parser *parser, int depth)
{
    struct step step = {.kind = BYTE};
    long least, most;

    if (take_repeat(parser, &least, &most))
        return malformed(parser, "a repeat has nothing to repeat; for any text, write .*");
    if (take(parser, "("))
        return parse_group(parser, depth);
    if (take(parser, "["))
        return parse_set(parser);
    if (take(parser, "."))
        return add_set(parser, &step, true);
    if (take(parser, "^") || take(parser, "\\A"))
        return add_step(parser, ANCHOR, 'A');
    if (take(parser, "$") || take(parser, "\\Z"))
        return add_step(parser, ANCHOR, 'Z');
    if (take(parser, "\\b") || take(parser, "\\B"))
        return add_step(parser, ANCHOR, parser->at[-1]);
    if (!take_class(parser, &step)) {
        int byte = take_byte(parser, "nothing follows the last backslash");
        if (byte < 0)
            return -1;
        put(&step, byte);
    }
    return add_set(parser, &step, false);
}

/* Writes out a repeat of the steps from `start` on. */
static int repeat(struct parser *parser, int start, long least, long most)
{
    int len = parser->regex->count - start;

    if (most < least)
        return malformed(parser, "a repeat's least count is above its greatest");
    if (!len)
        return 0;
    mb_auto_free struct step *body = malloc((size_t)len * sizeof *body);
    if (!body)
        return mb_fail_memory(parser->err);
    memcpy(body, parser->regex->steps + start, (size_t)len * sizeof *body);
    parser->regex->count = start;
    for (long i = 0; i < most; i++) {
        bool optional = i >= least, loops = optional && most == ENDLESS;
        if ((optional && add_step(parser, FORK, len + 1 + loops) < 0) ||
            append(parser, body, len) < 0)
            return -1;
        if (loops)
            return add_step(parser, JUMP, -len - 1);
    }
    return 0;
}

static int parse_sequence(struct parser *parser, int depth)
{
    while (*parser->at && !strchr(")|", *parser->at)) {
        int start = parser->regex->count;
        long least, most;
        if (parse_term(parser, depth) < 0 ||
            (take_repeat(parser, &least, &most) && repeat(parser, start, least, most) < 0))
            return -1;
    }
    return 0;
}

static int parse_choice(struct parser *parser, int depth)
{
    struct mb_regex *regex = parser->regex;
    int start = regex->count;

    if (parse_sequence(parser, depth) < 0)
        return -1;
    if (!take(parser, "|"))
        return 0;
    struct step fork = {.kind = FORK, .value = regex->count - start + 2};
    int jump = regex->count + 1;
    if (insert(parser, start, &fork, 1) < 0 || add_step(parser, JUMP, 0) < 0 ||
        parse_choice(parser, depth) < 0)
        return -1;
    regex->steps[jump].value = regex->count - jump;
    return 0;
}

struct mb_regex *mb_regex_compile(const char *python, bool at_start, struct mb_error *err)
{
    mb_auto_free struct mb_regex *regex = calloc(1, sizeof *regex);
    struct parser parser = {.at = python, .regex = regex, .err = err};

    if (!regex) {
        mb_fail_memory(err);
        return NULL;
    }
    regex->at_start = at_start;
    parser.ignore_case = take(&parser, "(?i)");
    if (parse_choice(&parser, 0) < 0 ||
        (*parser.at && malformed(&parser, "a ) was never opened") < 0)) {
        mb_fail_within(err, "the regular expression '%.200s'", python);
        return NULL;
    }
    return mb_take(&regex);
}

/* A place in the text, and the steps that wait to take the byte there. */
struct place {
    int before, next; /* 0 at the ends */
    int *waiting, count;
};

static bool holds(int anchor, const struct place *place)
{
    if (anchor == 'A' || anchor == 'Z')
        return !(anchor == 'A' ? place->before : place->next);
    return (is_word(place->before) != is_word(place->next)) == (anchor == 'b');
}

/* Goes every way from a step that takes no byte. Returns whether one leads to the pattern's end. */
static bool reach(struct mb_regex *regex, int index, struct place *place)
{
    while (index < regex->count) {
        const struct step *step = &regex->steps[index];
        if (regex->reached[index] == regex->stamp)
            return false;
        regex->reached[index] = regex->stamp;
        if (step->kind == BYTE)
            place->waiting[place->count++] = index;
        if (step->kind == BYTE || (step->kind == ANCHOR && !holds(step->value, place)))
            return false;
        if (step->kind == FORK && reach(regex, index + 1, place))
            return true;
        index += step->kind == ANCHOR ? 1 : step->value;
    }
    return true;
}

bool mb_regex_matches(struct mb_regex *regex, const char *text)
{
    struct place last = {0};

    for (size_t i = 0;; i++) {
        struct place place = {last.next, (unsigned char)text[i], regex->waiting[i % 2], 0};
        regex->stamp++;
        if ((i == 0 || !regex->at_start) && reach(regex, 0, &place))
            return true;
        for (int j = 0; j < last.count; j++)
            if (has(&regex->steps[last.waiting[j]], last.next) &&
                reach(regex, last.waiting[j] + 1, &place))
                return true;
        if (!place.next || (!place.count && regex->at_start))
            return false;
        last = place;
    }
}
