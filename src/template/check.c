/* Finds calls of unsupported lookups by reading just enough Jinja: tags, strings and words. A
 * lookup whose name is computed is refused when it runs. */
#include "template/internal.h"

#include "base/text.h"

#define SPACE " \t\r\n"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static const char *after_string(const char *at)
{
    char quote = *at++;

    while (*at && *at != quote)
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return *at ? at + 1 : at;
}

static bool is_word(const char *at, size_t len, const char *word)
{
    return len == strlen(word) && memcmp(at, word, len) == 0;
}

/* `at` follows the word `lookup`. */
static void check_call(const char *at, struct mb_strv *refused)
{
    struct mb_error ignored;

    at += strspn(at, SPACE);
    if (*at++ != '(')
        return;
    at += strspn(at, SPACE);
    if (*at != '\'' && *at != '"')
        return;
    size_t len = strspn(at + 1, NAME_BYTES);
    if (at[len + 1] != *at)
        return;
    const char *next = at + len + 2 + strspn(at + len + 2, SPACE);
    if (*next != ',' && *next != ')')
        return;
    mb_auto_free char *name = strndup(at + 1, len);
    if (!name || (mb_lookup_check(name, &ignored) < 0 && !mb_strv_has(refused, name)))
        mb_strv_adopt(refused, mb_take(&name));
}

/* Reads code as far as `closer`, which may be NULL, and returns where that is. */
static const char *check_code(const char *at, const char *closer, struct mb_strv *refused)
{
    for (unsigned braces = 0; *at && (braces || !closer || !mb_after(at, closer));) {
        size_t len = strspn(at, NAME_BYTES);
        if (is_word(at, len, "lookup") || is_word(at, len, "query") || is_word(at, len, "q"))
            check_call(at + len, refused);
        if (*at == '{')
            braces++;
        else if (*at == '}' && braces)
            braces--;
        at = *at == '\'' || *at == '"' ? after_string(at) : at + (len ? len : 1);
    }
    return at;
}

static bool is_tag(const char *at, const char *word)
{
    at += strspn(at, "-+" SPACE);
    return is_word(at, strspn(at, NAME_BYTES), word);
}

static void check_template(const char *at, struct mb_strv *refused)
{
    bool raw = false;

    while (at && (at = strchr(at, '{'))) {
        char kind = *++at;
        if (kind == '%' && is_tag(at + 1, raw ? "endraw" : "raw"))
            raw = !raw;
        else if (!raw && kind == '#')
            at = strstr(at, "#}");
        else if (!raw && (kind == '{' || kind == '%'))
            at = check_code(at + 1, kind == '{' ? "}}" : "%}", refused);
    }
}

static void check_value(const json_t *source, bool bare, struct mb_strv *refused)
{
    const char *key;
    json_t *member;

    for (size_t i = 0; i < json_array_size(source); i++)
        check_value(json_array_get(source, i), bare, refused);
    json_object_foreach((json_t *)source, key, member)
        check_value(member, bare, refused);
    if (bare && mb_json_is_string(source))
        check_code(json_string_value(source), NULL, refused);
    else if (mb_is_template(source))
        check_template(json_string_value(source), refused);
}

int mb_template_check(const json_t *source, bool bare, struct mb_error *err)
{
    mb_auto_strv struct mb_strv refused = {0};
    mb_auto_buf struct mb_buf names = {0};

    check_value(source, bare, &refused);
    if (mb_strv_check(&refused, err) < 0)
        return -1;
    if (refused.count <= 1)
        return refused.count ? mb_lookup_check(refused.items[0], err) : 0;
    mb_strv_join(&refused, "', '", &names);
    return mb_fail(err, MB_ERR_UNSUPPORTED, "the lookups '%s' are not supported",
                   mb_buf_str(&names));
}
