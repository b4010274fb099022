/* Ansible's key=value syntax. It is not a shell's: quotes hold a word together but stay in it,
 * unless they enclose a whole value.
 */
#include "module/args.h"

#include "base/text.h"
#include "data/python_literal.h"

#include <ctype.h>

#define GAP " \n"

static const char *const jinja_blocks[][2] = {{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}};

/* Sets *len to the length of the word at `text`. */
static int measure_word(const char *text, size_t *len, struct mb_error *err)
{
    size_t depths[MB_COUNT(jinja_blocks)] = {0}, open_blocks = 0;
    const char *at = text;
    char quote = '\0';

    for (; *at && (quote || open_blocks || !strchr(GAP, *at)); at++) {
        if ((*at == '"' || *at == '\'') && (at == text || at[-1] != '\\')) {
            if (!quote)
                quote = *at;
            else if (quote == *at)
                quote = '\0';
        }
        for (size_t i = 0; i < MB_COUNT(jinja_blocks); i++) {
            bool opens = mb_after(at, jinja_blocks[i][0]) != NULL;
            if (opens || (depths[i] && mb_after(at, jinja_blocks[i][1]))) {
                depths[i] = opens ? depths[i] + 1 : depths[i] - 1;
                open_blocks = opens ? open_blocks + 1 : open_blocks - 1;
                at++;
                break;
            }
        }
    }
    *len = (size_t)(at - text);
    /* The text itself stays out of these messages, since it may be a secret. */
    if (quote)
        return mb_fail(err, MB_ERR_INPUT, "the arguments have a %c that is never closed", quote);
    for (size_t i = 0; i < MB_COUNT(jinja_blocks); i++)
        if (depths[i])
            return mb_fail(err, MB_ERR_INPUT, "the arguments have a %s with no %s after it",
                           jinja_blocks[i][0], jinja_blocks[i][1]);
    return 0;
}

/* A backslash that starts no escape stays. */
static void add_decoded(struct mb_buf *out, const char *text, size_t len)
{
    for (size_t at = 0; at < len;) {
        size_t escape = mb_python_unescape(out, text + at, len - at);
        if (!escape)
            mb_buf_add_char(out, text[at++]);
        at += escape;
    }
}

/* The first "=" that is neither the first byte nor escaped; NULL if there is none. */
static char *find_equals(const struct mb_buf *word)
{
    for (size_t i = 1; i < word->len; i++)
        if (word->data[i] == '=' && word->data[i - 1] != '\\')
            return word->data + i;
    return NULL;
}

static json_t *value_of(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    if (end - start > 1 && (*start == '"' || *start == '\'') && end[-1] == *start &&
        end[-2] != '\\') {
        start++;
        end--;
    }
    return mb_json_bytes(start, (size_t)(end - start));
}

struct parser {
    json_t *pairs;
    bool free_form;
    struct mb_buf raw;
    bool after_raw; /* the last word went to `raw` */
};

static int take_word(struct parser *parser, const char *text, size_t len, struct mb_error *err)
{
    static const char *const options[] = {
        "chdir", "creates",           "executable",       "removes",
        "stdin", "stdin_add_newline", "strip_empty_ends", "warn",
        NULL};
    mb_auto_buf struct mb_buf word = {0};

    add_decoded(&word, text, len);
    if (mb_buf_check(&word, err) < 0)
        return -1;
    char *equals = find_equals(&word);
    if (equals)
        *equals = '\0';
    parser->after_raw = !equals || (parser->free_form && !mb_one_of(word.data, options));
    if (!parser->after_raw) {
        json_t *value = value_of(equals + 1, word.data + word.len);
        return mb_json_set(parser->pairs, mb_trim(word.data), value) < 0 ? mb_fail_memory(err) : 0;
    }
    if (equals || !memchr(mb_buf_str(&word), '=', word.len)) {
        mb_buf_add(&parser->raw, text, len);
        return 0;
    }
    for (size_t i = 0; i < word.len; i++) /* \= is how to write a word that is no pair */
        if (word.data[i] != '\\' || word.data[i + 1] != '=')
            mb_buf_add_char(&parser->raw, word.data[i]);
    return 0;
}

/* Free-form text keeps its own spacing and lines, less the pairs and continuation marks in it. */
static int take_words(struct parser *parser, const char *text, struct mb_error *err)
{
    for (size_t len; *(text += strspn(text, GAP)); text += len) {
        if (measure_word(text, &len, err) < 0)
            return -1;
        const char *gap = text + len, *next = gap + strspn(gap, GAP);
        if (len == 1 && *text == '\\') {
            gap += *gap == '\n';
            gap += *gap == ' ';
        } else if (take_word(parser, text, len, err) < 0) {
            return -1;
        }
        if (parser->after_raw)
            mb_buf_add(&parser->raw, gap, (size_t)(next - gap));
    }
    if (!parser->after_raw && parser->raw.len && parser->raw.data[parser->raw.len - 1] == ' ')
        mb_buf_truncate(&parser->raw, parser->raw.len - 1);
    if ((parser->raw.len || parser->raw.failed) &&
        mb_json_set(parser->pairs, MB_RAW_PARAMS, mb_json_from_buf(&parser->raw)) < 0)
        return mb_fail_memory(err);
    return 0;
}

json_t *mb_args_parse_pairs(const char *text, bool free_form, struct mb_error *err)
{
    json_auto_t *pairs = json_object();
    struct parser parser = {.pairs = pairs, .free_form = free_form};
    int status = pairs ? take_words(&parser, text, err) : mb_fail_memory(err);

    mb_buf_free(&parser.raw);
    return status < 0 ? NULL : json_incref(pairs);
}
