/* The modball command: its subcommands, and the flags that they share. */
#ifndef MB_CLI_CLI_H
#define MB_CLI_CLI_H

#include "base/log.h"
#include "base/strv.h"

enum cli_exit {
    CLI_EXIT_OK = 0,
    CLI_EXIT_USAGE = 1, /* bad usage or input */
    CLI_EXIT_FAILED = 2,
    CLI_EXIT_UNREACHABLE = 4,
    CLI_EXIT_SIGNAL = 128, /* plus the signal's number */
};

/* One bit for each subcommand, so that a flag can say which ones take it. */
enum cli_command_bit {
    CLI_RUN = 1 << 0,
    CLI_PLAY = 1 << 1,
    CLI_CLEAN = 1 << 2,
    CLI_PACK = 1 << 3,
    CLI_INSPECT = 1 << 4,
    CLI_EXPLODE = 1 << 5,
    CLI_EXECUTE = 1 << 6,
    CLI_MODULES = 1 << 7,
    CLI_DEBUG = 1 << 8,
    CLI_KEPT = 1 << 9,
    CLI_DIFF = 1 << 10,
};

enum cli_option {
#define CLI_OPTION(id, ...) CLI_OPT_##id,
#include "cli/options.def"
#undef CLI_OPTION
    CLI_OPTION_COUNT
};

struct cli_args {
    enum cli_command_bit command;
    bool as_ansible;     /* see dropin.h */
    char invocation[32]; /* "modball play", or "ansible-playbook" */
    struct mb_strv operands;
    struct mb_strv values[CLI_OPTION_COUNT]; /* one for each use, in order; "" for a switch */
    struct mb_log log;                       /* to stderr, as verbose as -v asked */
};

struct cli_command {
    const char *name;
    enum cli_command_bit bit;
    const char *synopsis; /* what follows the name */
    const char *summary;
    const char *example;
    size_t min_operands, max_operands;
    int (*main)(const struct cli_args *args); /* returns the exit status */
};

/* `argv[0]` is the subcommand's name, or that of the program of Ansible's that it stands in for.
 * Release `args` with cli_args_free(), also after a failure. */
int cli_args_parse(const struct cli_command *command, int argc, char **argv, struct cli_args *args,
                   struct mb_error *err);
void cli_args_free(struct cli_args *args);
void cli_print_help(const struct cli_command *command, const struct cli_args *args);

bool cli_has(const struct cli_args *args, enum cli_option option);

/* The last value given, or NULL. */
const char *cli_value(const struct cli_args *args, enum cli_option option);

/* The last value as a count of `units`. Leaves `*number` alone if none was given. */
int cli_number(const struct cli_args *args, enum cli_option option, const char *units,
               unsigned *number, struct mb_error *err);

/* "--inventory" without its dashes, for messages. */
const char *cli_option_name(enum cli_option option);

/* Adds a space and the flag, as briefly as it can be typed. */
void cli_add_option(struct mb_buf *out, enum cli_option option);
bool cli_option_takes_value(enum cli_option option);

/* Whether this word names a YAML file that exists. */
bool cli_looks_like_playbook(const char *word);

#endif
