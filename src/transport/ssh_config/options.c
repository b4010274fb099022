/* ssh's command-line options, as the lines of ssh_config that they stand for. */
#include "transport/ssh_config/lines.h"

#define OPTIONS_PATH "ssh_args"

/* The flags that stand for a keyword. A NULL value is the flag's own. */
static const struct {
    char letter;
    const char *keyword, *value;
} flags[] = {
    {'4', "AddressFamily", "inet"},
    {'6', "AddressFamily", "inet6"},
    {'A', "ForwardAgent", "yes"},
    {'C', "Compression", "yes"},
    {'J', "ProxyJump", NULL},
    {'S', "ControlPath", NULL},
    {'a', "ForwardAgent", "no"},
    {'c', "Ciphers", NULL},
    {'i', "IdentityFile", NULL},
    {'l', "User", NULL},
    {'m', "MACs", NULL},
    {'p', "Port", NULL},
    {'q', "LogLevel", "QUIET"},
    {'x', "ForwardX11", "no"},
};

static int add_flag(struct mb_ssh_config *config, char letter, const char *value,
                    struct mb_error *err)
{
    char unknown[] = {'-', letter, '\0'};
    const char *name = unknown;

    if (letter == 'o')
        return mb_ssh_config_add_line(config, value + strspn(value, MB_SSH_BLANKS), OPTIONS_PATH, 0,
                                      err);
    for (size_t i = 0; i < MB_COUNT(flags); i++) {
        if (flags[i].letter == letter) {
            name = flags[i].keyword;
            value = flags[i].value ? flags[i].value : value;
        }
    }
    struct mb_ssh_line *line =
        mb_ssh_config_new_line(config, name, strlen(name), OPTIONS_PATH, err);
    if (!line)
        return -1;
    mb_strv_add(&line->args, value);
    return mb_strv_check(&line->args, err);
}

int mb_ssh_config_add_options(struct mb_ssh_config *config, const struct mb_strv *words,
                              bool leading, const char **file, struct mb_error *err)
{
    size_t first = config->count;

    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        /* ssh would take it for the host. */
        if (word[0] != '-' || !word[1] || word[1] == '-')
            return mb_fail(err, MB_ERR_INPUT, OPTIONS_PATH ": '%s' is not an option of ssh", word);
        while (*++word && !strchr("BDEFIJLOPQRSWbceilmopw", *word)) {
            if (add_flag(config, *word, "", err) < 0)
                return -1;
        }
        if (!*word)
            continue;
        const char *value = word[1] ? word + 1 : words->items[++i];
        if (!value)
            return mb_fail(err, MB_ERR_INPUT, OPTIONS_PATH ": -%c has no value", *word);
        if (*word == 'F')
            *file = value;
        else if (add_flag(config, *word, value, err) < 0)
            return -1;
    }
    for (size_t i = first; i < config->count; i++)
        config->lines[i].leads = leading;
    return 0;
}
