#include "format/ansiballz.h"

#include "base/text.h"

#include <ctype.h>

#define SIGNATURE "\n_ANSIBALLZ_WRAPPER = True"

/* What stands before each Python string literal that we need. Literals are one line each, so a
 * label that starts with a newline cannot be forged from within the arguments. */
struct labels {
    const char *fqn, *args, *zip, *profile;
};

static const struct labels layouts[] = {
    {"\nmodule_fqn=", "\nparams=", "\nzip_data=", "\nprofile="},
    {"runpy.run_module(mod_name=", "\n    ANSIBALLZ_PARAMS = ", "\n    ZIPDATA = ", NULL},
};

static const char *find_after(const char *text, const char *end, const char *label)
{
    const char *found = memmem(text, (size_t)(end - text), label, strlen(label));

    return found ? found + strlen(label) : NULL;
}

bool mb_is_ansiballz(const char *text, size_t len)
{
    /* Near the top only: further down, it may be data in some other program. */
    return len && find_after(text, text + (len < 4 * MB_KIB ? len : 4 * MB_KIB), SIGNATURE);
}

/* Finds the inside of the string literal that follows `label`. */
static bool find_literal(const char *text, const char *end, const char *label, const char **inside,
                         size_t *len)
{
    const char *at = find_after(text, end, label);

    if (!at || at == end || (*at != '\'' && *at != '"'))
        return false;
    char quote = *at++;
    if (end - at > 2 && at[0] == quote && at[1] == quote)
        at += 2;
    for (*inside = at; at < end && *at != quote; at++)
        at += *at == '\\' && at + 1 < end;
    *len = (size_t)(at - *inside);
    return at < end;
}

/* Ansible's literals hold printable ASCII, for which repr() needs only these escapes. */
static bool read_literal(const char *text, const char *end, const char *label, struct mb_buf *out)
{
    const char *at;
    size_t len;

    if (!find_literal(text, end, label, &at, &len))
        return false;
    for (end = at + len; at < end; at++) {
        if (end - at >= 4 && memcmp(at, "\\x7f", 4) == 0) {
            mb_buf_add_char(out, 0x7f);
            at += 3;
        } else if (*at != '\\' || ispunct((unsigned char)*++at)) {
            mb_buf_add_char(out, *at);
        } else {
            return false;
        }
    }
    return len > 0;
}

static int unreadable(struct mb_error *err, const char *part)
{
    return mb_fail(err, MB_ERR_INPUT,
                   "cannot find the %s in this AnsiballZ wrapper: it is damaged, or from an "
                   "Ansible that modball does not know",
                   part);
}

int mb_ansiballz_parse(struct mb_ansiballz *wrapper, const char *text, size_t len,
                       struct mb_error *err)
{
    *wrapper = (struct mb_ansiballz){0};
    if (!mb_is_ansiballz(text, len))
        return mb_fail(err, MB_ERR_INPUT, "this is not an AnsiballZ wrapper");

    const char *end = text + len;
    const struct labels *labels = &layouts[find_after(text, end, layouts[0].fqn) ? 0 : 1];
    if (!find_literal(text, end, labels->zip, &wrapper->base64, &wrapper->base64_len))
        return unreadable(err, "zip");
    if (!read_literal(text, end, labels->fqn, &wrapper->fqn))
        return unreadable(err, "module's name");
    if (!read_literal(text, end, labels->args, &wrapper->args))
        return unreadable(err, "arguments");
    if (!labels->profile)
        mb_buf_add_str(&wrapper->profile, "legacy");
    else if (!read_literal(text, end, labels->profile, &wrapper->profile))
        return unreadable(err, "profile");
    bool failed = wrapper->fqn.failed || wrapper->args.failed || wrapper->profile.failed;
    return failed ? mb_fail_memory(err) : 0;
}

void mb_ansiballz_free(struct mb_ansiballz *wrapper)
{
    mb_buf_free(&wrapper->fqn);
    mb_buf_free(&wrapper->args);
    mb_buf_free(&wrapper->profile);
}

int mb_ansiballz_zip(const struct mb_ansiballz *wrapper, struct mb_buf *out, struct mb_error *err)
{
    if (!mb_decode_base64(out, wrapper->base64, wrapper->base64_len))
        return mb_fail(err, MB_ERR_INPUT,
                       "the AnsiballZ wrapper is damaged: its zip is not base64");
    return mb_buf_check(out, err);
}
