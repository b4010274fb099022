/* Templates that are only text and variable paths, such as "{{ a.b[0]['c'] }}:{{ ports[name] }}".
 * They are the common case, and need no helper. Whatever is in any doubt is left to Jinja.
 *
 * A path is parsed into a list of steps: strings, integers, and lists for paths in brackets.
 */
#include "template/internal.h"

#include "base/limits.h"
#include "base/text.h"

#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" MB_DIGITS
#define MAX_BRACKET_DEPTH 4

/* Names that mean something to Jinja when no variable has them. */
static const char *const reserved[] = {
    "true", "false", "none",  "True", "False",  "None",   "not",    "self",   "range",     "dict",
    "q",    "query", "undef", "now",  "lookup", "lipsum", "cycler", "joiner", "namespace", NULL};

/* Methods of lazy mappings. Other mappings are minded by mb_walk(). */
static const char *const methods[] = {"get", "items", "keys", "values", "copy", NULL};

static json_t *parse_path(const char **at, unsigned depth);

static bool consume(const char **at, const char *token)
{
    const char *rest = mb_after(*at + strspn(*at, " \t\n"), token);

    if (rest)
        *at = rest;
    return rest;
}

static json_t *parse_word(const char **at)
{
    size_t len = strspn(*at, MB_DIGITS) ? 0 : strspn(*at, WORD_BYTES);

    *at += len;
    return len ? mb_json_bytes(*at - len, len) : NULL;
}

static json_t *parse_integer(const char **at, bool negative)
{
    const char *digits = *at;
    size_t len = strspn(digits, MB_DIGITS);

    if (!len || len > 9 || (len > 1 && *digits == '0') || strspn(digits, WORD_BYTES) != len ||
        (digits[len] == '.' && strspn(digits + len + 1, MB_DIGITS)))
        return NULL;
    *at += len;
    return json_integer(strtol(digits, NULL, 10) * (negative ? -1 : 1));
}

static json_t *parse_subscript(const char **at, unsigned depth)
{
    if (consume(at, "'") || consume(at, "\"")) {
        const char *text = *at, quote = text[-1];
        size_t len = strcspn(text, "'\"\\\n");
        if (text[len] != quote)
            return NULL;
        *at += len + 1;
        return mb_json_bytes(text, len);
    }
    if (consume(at, "-"))
        return parse_integer(at, true);
    if (strspn(*at, MB_DIGITS))
        return parse_integer(at, false);
    return depth < MAX_BRACKET_DEPTH ? parse_path(at, depth + 1) : NULL;
}

static json_t *parse_step(const char **at, unsigned depth)
{
    if (*(*at)++ == '.')
        return strspn(*at, MB_DIGITS) ? parse_integer(at, false) : parse_word(at);
    json_auto_t *step = parse_subscript(at, depth);
    return consume(at, "]") ? json_incref(step) : NULL;
}

static json_t *parse_path(const char **at, unsigned depth)
{
    consume(at, "");
    json_auto_t *path = json_pack("[o]", parse_word(at));

    if (!path || mb_one_of(json_string_value(json_array_get(path, 0)), reserved))
        return NULL;
    while (**at == '.' || **at == '[') {
        json_t *step = parse_step(at, depth);
        if (json_array_append_new(path, step) < 0 ||
            (json_is_string(step) && mb_one_of(json_string_value(step), methods)))
            return NULL;
    }
    return json_incref(path);
}

/* A list of pieces: strings for text, and paths. */
static json_t *parse_template(const char *text, size_t size)
{
    json_auto_t *pieces = json_array();

    if (strstr(text, "{%") || strstr(text, "{#") || strchr(text, '\r') ||
        mb_after(text, "#jinja2:"))
        return NULL;
    for (const char *at = text; at < text + size;) {
        const char *braces = strstr(at, "{{");
        size_t len = (size_t)((braces ? braces : text + size) - at);
        at += len ? len : 2;
        json_t *piece = len ? mb_json_bytes(at - len, len) : parse_path(&at, 0);
        if (json_array_append_new(pieces, piece) < 0 || (!len && !consume(&at, "}}")))
            return NULL;
    }
    return json_incref(pieces);
}

static json_t *parse_expression(const char *text)
{
    json_auto_t *path = parse_path(&text, 0);

    return consume(&text, "") && !*text ? json_incref(path) : NULL;
}

bool mb_is_plain_path(const char *expression)
{
    json_auto_t *path = parse_expression(expression);

    return path;
}

bool mb_is_plain_template(const char *text)
{
    json_auto_t *pieces = parse_template(text, strlen(text));

    return pieces;
}

bool mb_is_variable_name(const char *text)
{
    static const char *const keywords[] = {"true",  "false", "none", "True",
                                           "False", "None",  "not",  NULL};

    return text && *text && !strspn(text, MB_DIGITS) && !text[strspn(text, WORD_BYTES)] &&
           !mb_one_of(text, keywords);
}

/* From here on, functions return as mb_plain_evaluate() does. */
static mb_waits int evaluate_path(const struct mb_scope *scope, json_t *path,
                                  struct mb_plain *result, struct mb_error *err)
{
    struct mb_walk walk = {.path = path};

    for (size_t i = 1; i < json_array_size(path); i++) {
        json_t *step = json_array_get(path, i);
        struct mb_plain inner;
        if (!json_is_array(step))
            continue;
        int status = evaluate_path(scope, step, &inner, err);
        if (status <= 0)
            return status;
        if (json_array_set_new(path, i, inner.value) < 0)
            return mb_fail_memory(err);
    }
    json_auto_t *value = mb_walk(scope, &walk, err);
    if (!value)
        return -1;
    if (walk.taken < json_array_size(path) || mb_marker_is(scope->templar, value, MB_MARKER_LAZY))
        return 0;
    *result = (struct mb_plain){json_incref(value), walk.verbatim};
    return 1;
}

/* The operand of a membership test, as a path or as a string that holds no template. */
static json_t *parse_member(const char **at)
{
    consume(at, "");
    if (**at != '\'' && **at != '"')
        return parse_path(at, 0);
    json_auto_t *text = parse_subscript(at, 0);
    return mb_is_template(text) ? NULL : json_incref(text);
}

/* Gives the list's path, or NULL. The caller releases *left in either case. */
static json_t *parse_membership(const char *text, json_t **left, bool *negated)
{
    *left = parse_member(&text);
    *negated = consume(&text, "not ");
    return *left && consume(&text, "in ") ? parse_expression(text) : NULL;
}

bool mb_is_plain_condition(const char *text)
{
    json_auto_t *left = NULL;
    bool negated;
    json_auto_t *right = parse_membership(text, &left, &negated);

    return right || mb_is_plain_path(text);
}

/* NULL for whatever is not plainly there, failures included: Jinja knows what those come to. */
static mb_waits json_t *evaluate_operand(const struct mb_scope *scope, json_t *operand)
{
    struct mb_plain plain = {0};
    struct mb_error ignored;

    if (!json_is_array(operand))
        return json_incref(operand);
    evaluate_path(scope, operand, &plain, &ignored);
    return plain.value;
}

/* `STRING [not] in LIST`, so that `inventory_hostname in groups.web` does not send the whole group
 * to the helper once for each host. */
static mb_waits int evaluate_membership(const struct mb_scope *scope, const char *text,
                                        struct mb_plain *result)
{
    json_auto_t *left = NULL;
    bool negated;
    json_auto_t *right = parse_membership(text, &left, &negated);
    json_auto_t *wanted = right ? evaluate_operand(scope, left) : NULL;
    json_auto_t *list = mb_json_is_string(wanted) ? evaluate_operand(scope, right) : NULL;
    int found = json_is_array(list) ? mb_list_has_string(&scope->templar->large, list, wanted) : -1;

    if (found < 0)
        return 0;
    *result = (struct mb_plain){.value = json_boolean(found != negated)};
    return 1;
}

/* Containers and exact numbers have spellings that only Python knows for sure. */
static bool prints_plainly(const json_t *value)
{
    return mb_json_is_string(value) || json_is_number(value) || json_is_boolean(value) ||
           json_is_null(value);
}

static mb_waits int join_pieces(const struct mb_scope *scope, const json_t *pieces,
                                struct mb_plain *result, struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};
    size_t scalars = 0, strings = 0;

    for (size_t i = 0; i < json_array_size(pieces); i++) {
        json_t *piece = json_array_get(pieces, i);
        struct mb_plain part = {0};
        int status = json_is_array(piece) ? evaluate_path(scope, piece, &part, err) : 1;
        json_auto_t *value = part.value ? part.value : json_incref(piece);
        if (status <= 0)
            return status;
        if (!prints_plainly(value))
            return 0;
        if (json_is_null(value))
            continue;
        ++*(mb_json_is_string(value) ? &strings : &scalars);
        if (text.len + json_string_length(value) > MB_MAX_RENDERED)
            return mb_fail_too_long(err);
        mb_json_add_str(&text, value);
    }
    if (!strings && scalars < 2)
        return 0; /* a value with only nulls around it keeps its type */
    *result = (struct mb_plain){.value = mb_allocated(mb_json_from_buf(&text), err)};
    return result->value ? 1 : -1;
}

static size_t final_newlines(const char *text, size_t len)
{
    size_t count = 0;

    while (count < len && text[len - count - 1] == '\n')
        count++;
    return count;
}

/* Jinja drops a template's final newline. It is put back on a string that then ends with fewer
 * newlines than the template did, so "{{ list }}\n" is still a list. */
static int restore_newline(const char *template, size_t len, struct mb_plain *result,
                           struct mb_error *err)
{
    mb_auto_buf struct mb_buf text = {0};

    if (!mb_json_is_string(result->value) ||
        final_newlines(json_string_value(result->value), json_string_length(result->value)) >=
            final_newlines(template, len))
        return 1;
    mb_json_add_str(&text, result->value);
    mb_buf_add_char(&text, '\n');
    json_decref(result->value);
    result->value = mb_allocated(mb_json_from_buf(&text), err);
    return result->value ? 1 : -1;
}

mb_waits int mb_plain_evaluate(const struct mb_scope *scope, const char *text, size_t len,
                               enum mb_plain_form form, struct mb_plain *result,
                               struct mb_error *err)
{
    if (strlen(text) != len)
        return 0;
    if (form == MB_PLAIN_EXPRESSION) {
        json_auto_t *path = parse_expression(text);
        return path ? evaluate_path(scope, path, result, err)
                    : evaluate_membership(scope, text, result);
    }
    json_auto_t *pieces = parse_template(text, len - (final_newlines(text, len) > 0));
    if (!pieces)
        return 0;
    json_t *first = json_array_get(pieces, 0);
    bool lone = json_array_size(pieces) == 1 && json_is_array(first);
    int status =
        lone ? evaluate_path(scope, first, result, err) : join_pieces(scope, pieces, result, err);
    return status <= 0 ? status : restore_newline(text, len, result, err);
}
