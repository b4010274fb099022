#include "transport/ssh_config/tokens.h"

#include "base/text.h"

#include <sha1.h>
#include <unistd.h>

static bool add_token(struct mb_buf *out, const struct mb_ssh_tokens *tokens, char letter);

static bool add_local_name(struct mb_buf *out, const char *enders)
{
    char name[256] = {0};

    if (gethostname(name, sizeof name - 1) < 0)
        return false;
    mb_buf_add(out, name, strcspn(name, enders));
    return true;
}

static bool add_connection_hash(struct mb_buf *out, const struct mb_ssh_tokens *tokens)
{
    mb_auto_buf struct mb_buf parts = {0};
    char digits[SHA1_DIGEST_STRING_LENGTH];

    for (const char *letter = "lhpr"; *letter; letter++) {
        if (!add_token(&parts, tokens, *letter))
            return false;
    }
    mb_buf_add_str(out, SHA1Data((const uint8_t *)parts.data, parts.len, digits));
    out->failed |= parts.failed;
    return true;
}

static bool add_text(struct mb_buf *out, const char *text)
{
    if (text)
        mb_buf_add_str(out, text);
    return text != NULL;
}

static bool add_token(struct mb_buf *out, const struct mb_ssh_tokens *tokens, char letter)
{
    switch (letter) {
    case '%':
        return add_text(out, "%");
    case 'C':
        return add_connection_hash(out, tokens);
    case 'L':
        return add_local_name(out, ".");
    case 'd':
        return add_text(out, tokens->account->home);
    case 'h':
        return add_text(out, tokens->hostname);
    case 'i':
        mb_buf_printf(out, "%lu", (unsigned long)getuid());
        return true;
    case 'j': /* the jump host, and with one OpenSSH does the expanding */
        return true;
    case 'k':
        return add_text(out, tokens->key_alias);
    case 'l':
        return add_local_name(out, "");
    case 'n':
        return add_text(out, tokens->original);
    case 'p':
        mb_buf_printf(out, "%u", tokens->port);
        return true;
    case 'r':
        return add_text(out, tokens->user);
    case 'u':
        return add_text(out, tokens->account->name);
    default:
        return false;
    }
}

/* *at is at "${", and is left at the closing brace. */
static int add_variable(struct mb_buf *out, const char **at, struct mb_error *err)
{
    const char *end = strchr(*at, '}');

    if (!end)
        return mb_fail(err, MB_ERR_INPUT, "no } follows ${");
    mb_auto_free char *name = strndup(*at + 2, (size_t)(end - *at) - 2);
    if (!name)
        return mb_fail_memory(err);
    *at = end;
    if (!add_text(out, getenv(name)))
        return mb_fail(err, MB_ERR_INPUT, "the environment variable %s is not set", name);
    return 0;
}

char *mb_ssh_expand(const struct mb_ssh_tokens *tokens, const char *text, struct mb_error *err)
{
    mb_auto_buf struct mb_buf out = {0};
    const char *at = text;

    if (*at == '~') {
        if (*++at && *at != '/')
            return mb_fail_null(err, MB_ERR_UNSUPPORTED, "another user's home in %s", text);
        mb_buf_add_str(&out, tokens->account->home);
    }
    for (; *at; at++) {
        if (mb_after(at, "${")) {
            if (add_variable(&out, &at, err) < 0)
                return NULL;
        } else if (*at != '%') {
            mb_buf_add_char(&out, *at);
        } else if (!add_token(&out, tokens, *++at))
            return mb_fail_null(err, MB_ERR_INPUT,
                                "unknown token %%%.1s in %s; write %%%% for a percent sign", at,
                                text);
    }
    char *expanded = mb_buf_take(&out);
    if (!expanded)
        mb_fail_memory(err);
    return expanded;
}
