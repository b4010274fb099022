/* From flags to an inventory, hosts and passwords. */
#ifndef MB_CLI_FLEET_H
#define MB_CLI_FLEET_H

#include "cli/dropin.h"
#include "cli/settings.h"
#include "playbook/project.h"

/* `{0}` is valid and empty. */
struct cli_fleet {
    const struct cli_args *args;
    struct mb_log log; /* that of `args`, as verbose as the flags and the settings ask */
    struct mb_config *config;
    struct mb_inventory *inventory; /* narrowed by -l */
    json_t *extra_vars;             /* from -e; a mapping */
    struct mb_callback_output callback_output;
    json_t *run_vars; /* data: ansible_check_mode, ansible_forks, ansible_limit and their like */
    bool has_passwords;
    enum cli_ansible_exit fault; /* the kind of the step that failed */
};

#define cli_auto_fleet __attribute__((cleanup(cli_fleet_free)))

/* Release `fleet` with cli_fleet_free(), also after a failure. */
int cli_fleet_load(struct cli_fleet *fleet, const struct cli_args *args, struct mb_error *err);
void cli_fleet_free(struct cli_fleet *fleet);

/* Prints the error that one of these calls gave, and returns the exit status for it. */
int cli_fleet_fail(const struct cli_fleet *fleet, const struct mb_error *err);

/* Notes the kind of the step that has just failed, and returns -1. */
static inline int cli_fleet_blame(struct cli_fleet *fleet, enum cli_ansible_exit kind)
{
    fleet->fault = kind;
    return -1;
}

/* Asks for the passwords that -k and -K promise, or reads their files. Call it before the
 * first host is contacted. */
int cli_fleet_get_passwords(struct cli_fleet *fleet, struct mb_error *err);

/* Adds the hosts that match `pattern` within the limit. It is an error if the limit leaves none. */
int cli_fleet_select(struct cli_fleet *fleet, const char *pattern, struct mb_hosts *hosts,
                     struct mb_error *err);

/* All that `run` and `clean` do before they start: fills `hosts` with those that match, checks
 * their variable files and gets the passwords. Returns 1 if there is work to do; 0 if there is
 * none, after a warning or --list-hosts; or -1. */
int cli_fleet_prepare(struct cli_fleet *fleet, const char *pattern, struct mb_hosts *hosts,
                      struct mb_error *err);

/* What a run on this fleet is given. */
struct mb_run_options cli_fleet_options(const struct cli_fleet *fleet, struct mb_runtime *runtime);

#endif
