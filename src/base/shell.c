#include "base/shell.h"

#define BLANKS " \t\r\n"

void mb_shell_quote(struct mb_buf *out, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_@%+=:,./-";

    if (*word && !word[strspn(word, plain)]) {
        mb_buf_add_str(out, word);
        return;
    }
    mb_buf_add_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            mb_buf_add_str(out, "'\"'\"'");
        else
            mb_buf_add_char(out, *word);
    }
    mb_buf_add_char(out, '\'');
}

void mb_shell_join(struct mb_buf *out, char *const *words)
{
    for (char *const *word = words; word && *word; word++) {
        mb_buf_add_str(out, word == words ? "" : " ");
        mb_shell_quote(out, *word);
    }
}

static int read_word(const char **cursor, const char *enders, struct mb_buf *word,
                     struct mb_error *err)
{
    const char *at = *cursor;
    int quote = 0;

    for (; *at && (quote || !strchr(enders, *at)); at++) {
        if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = (unsigned char)*at;
        } else if (*at == '\\' && (!quote || (quote == '"' && (at[1] == '"' || at[1] == '\\')))) {
            if (!*++at)
                return mb_fail(err, MB_ERR_INPUT, "nothing follows the last backslash");
            mb_buf_add_char(word, *at);
        } else {
            mb_buf_add_char(word, *at);
        }
    }
    *cursor = at;
    return quote ? mb_fail(err, MB_ERR_INPUT, "no closing quotation mark (%c)", quote) : 0;
}

int mb_shell_split(const char *line, bool comments, struct mb_strv *words, struct mb_error *err)
{
    while (*(line += strspn(line, BLANKS)) && !(comments && *line == '#')) {
        mb_auto_buf struct mb_buf word = {0};
        if (read_word(&line, comments ? BLANKS "#" : BLANKS, &word, err) < 0)
            return -1;
        mb_strv_adopt(words, mb_buf_take(&word));
    }
    return mb_strv_check(words, err);
}
