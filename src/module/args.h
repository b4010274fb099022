/* A module's arguments: from the text that users write, to the text that a payload carries. */
#ifndef MB_MODULE_ARGS_H
#define MB_MODULE_ARGS_H

#include "data/json.h"
#include "module/installation.h"

#define MB_RAW_PARAMS "_raw_params"

/* What follows "ansible.builtin." or "ansible.legacy.", or else all of `module`. */
const char *mb_args_short_name(const char *module);

/* Whether this module (in any spelling) takes free-form text: command, shell, script or raw. */
bool mb_args_free_form(const char *module);

/* Parses `key=value ...` by Ansible's rules into a new mapping of strings. Quotes and Jinja blocks
 * hold a value together, and backslash escapes in values are decoded. Words without "=" are
 * gathered, as written, under _raw_params. With `free_form` so is every pair but the options of
 * command and its like (creates=, chdir=, ...). */
json_t *mb_args_parse_pairs(const char *text, bool free_form, struct mb_error *err);

/* Parses a command line's ARGS for `module` into a new mapping: pairs, a JSON object, or @FILE in
 * JSON or YAML. NULL is no arguments. Stray words are an error unless the module takes them. */
json_t *mb_args_parse(const char *text, const char *module, struct mb_error *err);

/* Makes a `command` task's arguments, or with `shell` a `shell` task's, into those that the module
 * `command` of any version takes. Changes `args` in place. */
int mb_args_for_command(json_t *args, bool shell, struct mb_error *err);

/* What a module is told beside its own arguments. NULL means the default. */
struct mb_invocation {
    const char *module_name;
    bool check_mode, diff, no_log, keep_remote_files, debug;
    bool tracebacks; /* from ansible-core 2.19 on they must be asked for; keeping and -vvv do too */
    const struct mb_strv *display_traceback; /* that setting, which asks for more */
    int verbosity;
    const char *tmpdir; /* the task directory, with a final slash */
    const char *remote_tmp;
    const char *shell_executable;
    const char *syslog_facility, *target_log_info;
    const char *socket;
    const char *string_conversion_action;
    const struct mb_strv *selinux_special_fs;
    const char *interpreter; /* replaces the first word of a script module's #! line */
};

/* Adds a payload's `args` member: the mapping `args`, which is not changed, with the _ansible_ keys
 * that this Ansible knows. `ansible` is NULL if there is none. Refuses more than MB_MAX_ARGS. */
int mb_args_write(struct mb_buf *out, json_t *args, const struct mb_invocation *invocation,
                  const struct mb_installation *ansible, struct mb_error *err);

#endif
