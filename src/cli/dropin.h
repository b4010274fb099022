/* Started as `ansible` or `ansible-playbook`, modball stands in for that program. */
#ifndef MB_CLI_DROPIN_H
#define MB_CLI_DROPIN_H

#include "cli/cli.h"

/* Ansible's exit statuses, where they are not modball's. */
enum cli_ansible_exit {
    CLI_ANSIBLE_ERROR = 1,
    CLI_ANSIBLE_BAD_FLAGS = 2,
    CLI_ANSIBLE_BAD_SYNTAX = 4,
    CLI_ANSIBLE_BAD_OPTIONS = 5,
    CLI_ANSIBLE_INTERRUPTED = 99,
};

/* The subcommand that a program of this name stands for, or NULL if it is not Ansible's. */
const struct cli_command *cli_dropin_command(const char *name);

/* The exit status for bad input, of which Ansible tells several kinds apart. */
static inline int cli_input_status(const struct cli_args *args, enum cli_ansible_exit kind)
{
    return args->as_ansible ? (int)kind : CLI_EXIT_USAGE;
}

/* The exit status for `err`, from a step in which Ansible gives `kind` for what is wrongly written.
 * A file that is missing, a vault that stays locked and the like give 1 in any step. */
int cli_error_status(const struct cli_args *args, const struct mb_error *err,
                     enum cli_ansible_exit kind);

/* Prints `err`, and returns cli_error_status(). */
int cli_refuse(const struct cli_args *args, const struct mb_error *err, enum cli_ansible_exit kind);

/* Has the installed Ansible word --version, in place of this process. Returns only on failure. */
int cli_dropin_version(const struct cli_args *args);

#endif
