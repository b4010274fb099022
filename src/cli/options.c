/* Parses flags, and prints help, from the one table in options.def. */
#include "cli/cli.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/terminal/output.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

/* getopt_long() returns this plus an option's index for a long name. */
#define LONG_BASE 256

static const struct {
    char letter;
    const char *name;
    const char *value;
    unsigned commands;
    const char *help;
} options[] = {
#define CLI_OPTION(id, ...) {__VA_ARGS__},
#include "cli/options.def"
#undef CLI_OPTION
};

struct grammar {
    char letters[2 * CLI_OPTION_COUNT + 3];
    struct option names[CLI_OPTION_COUNT + 1];
};

static const struct {
    enum cli_option alias, option;
} aliases[] = {
    {CLI_OPT_INVENTORY_FILE, CLI_OPT_INVENTORY},
    {CLI_OPT_VAULT_PASS_FILE, CLI_OPT_VAULT_PASSWORD_FILE},
    {CLI_OPT_ASK_VAULT_PASSWORD, CLI_OPT_ASK_VAULT_PASS},
    {CLI_OPT_KEY_FILE, CLI_OPT_PRIVATE_KEY},
    {CLI_OPT_CONN_PASS_FILE, CLI_OPT_CONNECTION_PASSWORD_FILE},
    {CLI_OPT_BECOME_PASS_FILE, CLI_OPT_BECOME_PASSWORD_FILE},
};

static int first_name(int option)
{
    for (size_t i = 0; i < MB_COUNT(aliases); i++)
        if (option == (int)aliases[i].alias)
            return (int)aliases[i].option;
    return option;
}

static void make_grammar(const struct cli_command *command, struct grammar *grammar)
{
    /* "-" hands over operands in place, and ":" tells a missing value from an unknown flag. */
    char *letter = stpcpy(grammar->letters, "-:");
    struct option *name = grammar->names;

    for (int i = 0; i < CLI_OPTION_COUNT; i++) {
        if (!(options[i].commands & command->bit))
            continue;
        *name++ = (struct option){options[i].name, options[i].value != NULL, NULL,
                                  LONG_BASE + first_name(i)};
        if (options[i].letter)
            *letter++ = options[i].letter;
        if (options[i].letter && options[i].value)
            *letter++ = ':';
    }
}

/* A letter may mean different things to different commands. */
static int option_for(const struct cli_command *command, int code)
{
    int index = 0;

    if (code >= LONG_BASE)
        return code - LONG_BASE;
    while (index < CLI_OPTION_COUNT - 1 &&
           (options[index].letter != code || !(options[index].commands & command->bit)))
        index++;
    return index;
}

static int refuse_flag(const struct grammar *grammar, const char *word, struct mb_error *err)
{
    if (optopt >= LONG_BASE)
        return mb_fail(err, MB_ERR_INPUT, "--%s takes no value", options[optopt - LONG_BASE].name);
    if (optopt)
        return mb_fail(err, MB_ERR_INPUT, "unknown flag -%c", optopt);

    mb_auto_free char *typed = strndup(word + 2, strcspn(word + 2, "="));
    struct mb_suggestion suggestion = {.typed = typed};
    if (!typed)
        return mb_fail_memory(err);
    for (const struct option *known = grammar->names; known->name; known++)
        mb_suggest(&suggestion, known->name);
    if (suggestion.best[0])
        return mb_fail(err, MB_ERR_INPUT, "unknown flag --%s; did you mean --%s?", typed,
                       suggestion.best);
    return mb_fail(err, MB_ERR_INPUT, "unknown flag --%s", typed);
}

static int check_operands(const struct cli_command *command, const struct cli_args *args,
                          struct mb_error *err)
{
    const struct mb_strv *operands = &args->operands;

    if (cli_has(args, CLI_OPT_HELP) || cli_has(args, CLI_OPT_VERSION))
        return 0;
    if (mb_strv_check(operands, err) < 0)
        return -1;
    if (operands->count < command->min_operands)
        return mb_fail(err, MB_ERR_INPUT, "usage: %s %s", args->invocation, command->synopsis);
    if (operands->count > command->max_operands)
        return mb_fail(err, MB_ERR_INPUT, "unexpected '%s'; usage: %s %s",
                       operands->items[command->max_operands], args->invocation, command->synopsis);
    return 0;
}

/* Ansible reads -i=hosts as -i hosts. */
static const char *value_of(const struct cli_args *args, int code, const char *word)
{
    if (!optarg)
        return "";
    return optarg + (args->as_ansible && code < LONG_BASE && optarg == word + 2 && *optarg == '=');
}

int cli_args_parse(const struct cli_command *command, int argc, char **argv, struct cli_args *args,
                   struct mb_error *err)
{
    struct grammar grammar = {0};

    *args = (struct cli_args){.command = command->bit, .log.write = cli_log_line};
    args->as_ansible = !mb_streq(argv[0], command->name);
    snprintf(args->invocation, sizeof args->invocation, "%s%s", args->as_ansible ? "" : "modball ",
             mb_basename(argv[0]));
    make_grammar(command, &grammar);
    for (int code; (code = getopt_long(argc, argv, grammar.letters, grammar.names, NULL)) != -1;) {
        if (code == '?')
            return refuse_flag(&grammar, argv[optind - 1], err);
        if (code == ':')
            return mb_fail(err, MB_ERR_INPUT, "%s needs a value", argv[optind - 1]);
        struct mb_strv *list =
            code == 1 ? &args->operands : &args->values[option_for(command, code)];
        mb_strv_add(list, value_of(args, code, argv[optind - 1]));
        if (mb_strv_check(list, err) < 0)
            return -1;
    }
    while (optind < argc)
        mb_strv_add(&args->operands, argv[optind++]);
    args->log.verbosity = (int)args->values[CLI_OPT_VERBOSE].count;
    return check_operands(command, args, err);
}

void cli_args_free(struct cli_args *args)
{
    mb_strv_free(&args->operands);
    for (size_t i = 0; i < CLI_OPTION_COUNT; i++)
        mb_strv_free(&args->values[i]);
}

void cli_print_help(const struct cli_command *command, const struct cli_args *args)
{
    cli_print(CLI_PLAIN, "usage: %s %s\n\n%s\n\nflags:\n", args->invocation, command->synopsis,
              command->summary);
    for (size_t i = 0; i < CLI_OPTION_COUNT; i++) {
        char letter[] = {'-', options[i].letter, ',', '\0'};
        if (options[i].commands & command->bit)
            cli_print(CLI_PLAIN, "  %3s --%s %-*s %s\n", options[i].letter ? letter : "",
                      options[i].name, 20 - (int)strlen(options[i].name),
                      options[i].value ? options[i].value : "", options[i].help);
    }
    cli_print(CLI_PLAIN, "\nexample:\n  %s\n", command->example);
}

bool cli_has(const struct cli_args *args, enum cli_option option)
{
    return args->values[option].count > 0;
}

const char *cli_value(const struct cli_args *args, enum cli_option option)
{
    const struct mb_strv *values = &args->values[option];

    return values->count ? values->items[values->count - 1] : NULL;
}

int cli_number(const struct cli_args *args, enum cli_option option, const char *units,
               unsigned *number, struct mb_error *err)
{
    const char *text = cli_value(args, option);
    mb_auto_buf struct mb_buf flag = {0};
    uint64_t value = *number;

    if (!text || mb_parse_unsigned(text, INT_MAX, &value)) {
        *number = (unsigned)value;
        return 0;
    }
    cli_add_option(&flag, option);
    return mb_fail(err, MB_ERR_INPUT, "%s takes a number of %s, not '%s'",
                   flag.data ? flag.data + 1 : "a flag", units, text);
}

const char *cli_option_name(enum cli_option option)
{
    return options[option].name;
}

void cli_add_option(struct mb_buf *out, enum cli_option option)
{
    if (options[option].letter)
        mb_buf_printf(out, " -%c", options[option].letter);
    else
        mb_buf_printf(out, " --%s", options[option].name);
}

bool cli_option_takes_value(enum cli_option option)
{
    return options[option].value != NULL;
}

bool cli_looks_like_playbook(const char *word)
{
    return (mb_ends_with(word, ".yml") || mb_ends_with(word, ".yaml")) && mb_is_file(word);
}
