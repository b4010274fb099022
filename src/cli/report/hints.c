#include "cli/report/hints.h"

#include "base/file.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "module/args.h"

#include <errno.h>

/* The flags that it takes to reach the same host again. */
static const enum cli_option repeated[] = {
    CLI_OPT_INVENTORY,
    CLI_OPT_PLAYBOOK_DIR,
    CLI_OPT_EXTRA_VARS,
    CLI_OPT_CONNECTION,
    CLI_OPT_USER,
    CLI_OPT_ASK_PASS,
    CLI_OPT_CONNECTION_PASSWORD_FILE,
    CLI_OPT_PRIVATE_KEY,
    CLI_OPT_TIMEOUT,
    CLI_OPT_KNOWN_HOSTS,
    CLI_OPT_SSH_CONFIG,
    CLI_OPT_SSH_COMMON_ARGS,
    CLI_OPT_SSH_EXTRA_ARGS,
    CLI_OPT_ASK_BECOME_PASS,
    CLI_OPT_BECOME_PASSWORD_FILE,
    CLI_OPT_VAULT_ID,
    CLI_OPT_VAULT_PASSWORD_FILE,
    CLI_OPT_ASK_VAULT_PASS,
    CLI_OPT_INTERPRETER,
    CLI_OPT_REMOTE_TMP,
};

static void add_flag(struct mb_buf *out, enum cli_option option, const char *value)
{
    if (!value)
        return;
    cli_add_option(out, option);
    if (cli_option_takes_value(option)) {
        mb_buf_add_char(out, ' ');
        mb_shell_quote(out, value);
    }
}

/* Any value may be a secret, so of those that were typed only the way to the host is repeated, and
 * its passwords are asked for. */
static void add_extra_vars(struct mb_buf *out, const char *text)
{
    static const char *const harmless[] = {"ansible_connection",
                                           "ansible_host",
                                           "ansible_ssh_host",
                                           "ansible_port",
                                           "ansible_ssh_port",
                                           "ansible_user",
                                           "ansible_ssh_user",
                                           "ansible_private_key_file",
                                           "ansible_ssh_private_key_file",
                                           "ansible_ssh_common_args",
                                           "ansible_ssh_extra_args",
                                           "ansible_host_key_checking",
                                           "ansible_python_interpreter",
                                           "ansible_become",
                                           "ansible_become_method",
                                           "ansible_become_user",
                                           NULL};
    static const char *const login[] = {"ansible_password", "ansible_ssh_pass",
                                        "ansible_ssh_password", NULL};
    static const char *const become[] = {"ansible_become_password", "ansible_become_pass",
                                         "ansible_sudo_pass", "ansible_su_pass", NULL};
    struct mb_error ignored;
    json_auto_t *given = *text == '{' ? mb_json_parse(text, strlen(text), &ignored)
                                      : mb_args_parse_pairs(text, false, &ignored);
    mb_auto_buf struct mb_buf shown = {0};
    const char *name;
    json_t *value;
    void *next;

    json_object_foreach_safe(given, next, name, value) {
        if (mb_one_of(name, login))
            cli_add_option(out, CLI_OPT_ASK_PASS);
        if (mb_one_of(name, become))
            cli_add_option(out, CLI_OPT_ASK_BECOME_PASS);
        if (!mb_one_of(name, harmless))
            json_object_del(given, name);
    }
    if (json_object_size(given))
        mb_json_write(&shown, given, 0);
    add_flag(out, CLI_OPT_EXTRA_VARS, shown.data);
    out->failed |= shown.failed;
}

static bool has_folder(const char *dir, const char *name)
{
    mb_auto_free char *path = mb_path_join(dir, name);

    return path && mb_is_dir(path);
}

/* A host's address or password may be among the variables beside a playbook. */
static void add_playbook_dir(struct mb_buf *out, const struct mb_strv *playbooks)
{
    for (size_t i = 0; i < playbooks->count; i++) {
        mb_auto_free char *dir = mb_dirname(playbooks->items[i]);
        out->failed |= !dir;
        if (dir && !mb_streq(dir, ".") &&
            (has_folder(dir, "group_vars") || has_folder(dir, "host_vars"))) {
            add_flag(out, CLI_OPT_PLAYBOOK_DIR, dir);
            return;
        }
    }
}

/* The later flags win: they say what the task chose for itself. */
static void add_flags(struct mb_buf *out, const struct cli_args *args, const json_t *access)
{
    const json_t *become = json_object_get(access, "become");

    for (size_t i = 0; i < MB_COUNT(repeated); i++) {
        const struct mb_strv *values = &args->values[repeated[i]];
        for (size_t j = 0; j < values->count; j++)
            if (repeated[i] == CLI_OPT_EXTRA_VARS && values->items[j][0] != '@')
                add_extra_vars(out, values->items[j]);
            else
                add_flag(out, repeated[i], values->items[j]);
    }
    if (args->command == CLI_PLAY)
        add_playbook_dir(out, &args->operands);
    if (json_is_true(json_object_get(access, "local")) &&
        !mb_streq(mb_json_get_string(access, "host"), "localhost") &&
        !mb_streq(cli_value(args, CLI_OPT_CONNECTION), "local"))
        add_flag(out, CLI_OPT_CONNECTION, "local");
    add_flag(out, CLI_OPT_USER, mb_json_get_string(access, "user"));
    add_flag(out, CLI_OPT_REMOTE_TMP, mb_json_get_string(access, "remote_tmp"));
    if (json_is_true(become))
        cli_add_option(out, CLI_OPT_BECOME);
    else if (json_is_false(become)) /* which no flag says */
        add_flag(out, CLI_OPT_EXTRA_VARS, "ansible_become=false");
    add_flag(out, CLI_OPT_BECOME_METHOD, mb_json_get_string(access, "become_method"));
    add_flag(out, CLI_OPT_BECOME_USER, mb_json_get_string(access, "become_user"));
}

static void print_hint(const char *program, const char *host, const char *purpose,
                       const char *command, const char *operand, const struct mb_buf *flags)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_shell_quote(&line, program);
    mb_buf_printf(&line, " %s ", command);
    mb_shell_quote(&line, operand);
    cli_print(CLI_PLAIN, "%s | to %s: %s%s\n", host, purpose, mb_buf_str(&line), mb_buf_str(flags));
}

void cli_report_kept(const struct cli_args *args, const struct mb_report *report)
{
    const struct mb_result *result = report->result;
    const char *program = args->as_ansible ? "modball" : program_invocation_name;
    const char *host = report->host;
    const char *holder = mb_json_get_string(result->kept_access, "host");
    mb_auto_buf struct mb_buf flags = {0}, debug_flags = {0}, place = {0};

    if (!result->kept)
        return;
    cli_print(CLI_PLAIN, "%s | kept %s\n", host, result->kept);
    /* A name that a host has chosen must not become a second command when it is pasted. */
    if (!holder || strchr(result->kept, '\n'))
        return;
    add_flags(&flags, args, result->kept_access);
    mb_buf_printf(&place, "%s:%s", holder, result->kept);
    mb_buf_add(&debug_flags, flags.data, flags.len);
    add_flag(&debug_flags, CLI_OPT_CARRY_PYTHON, cli_value(args, CLI_OPT_CARRY_PYTHON));
    if (flags.failed || debug_flags.failed || place.failed)
        return;
    print_hint(program, host, report->no_log ? "debug it, add its arguments with -a" : "debug it",
               "debug", place.data, &debug_flags);
    print_hint(program, host, "remove all that is kept", "clean", holder, &flags);
}
