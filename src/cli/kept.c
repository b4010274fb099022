#include "cli/kept.h"

#include "base/shell.h"
#include "cli/output.h"

#include <errno.h>
#include <stdio.h>

#define ROW "%-15s %-24s %-20s %-8s %4s  %s\n"

/* The flags that it takes to reach the same host again. */
static const enum cli_option repeated[] = {
    CLI_OPT_INVENTORY,
    CLI_OPT_EXTRA_VARS,
    CLI_OPT_CONNECTION,
    CLI_OPT_USER,
    CLI_OPT_ASK_PASS,
    CLI_OPT_PRIVATE_KEY,
    CLI_OPT_KNOWN_HOSTS,
    CLI_OPT_SSH_CONFIG,
    CLI_OPT_SSH_COMMON_ARGS,
    CLI_OPT_SSH_EXTRA_ARGS,
    CLI_OPT_ASK_BECOME_PASS,
    CLI_OPT_VAULT_ID,
    CLI_OPT_VAULT_PASSWORD_FILE,
    CLI_OPT_VAULT_PASS_FILE,
    CLI_OPT_ASK_VAULT_PASS,
    CLI_OPT_ASK_VAULT_PASSWORD,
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

/* The later flags win: they say what the task chose for itself. */
static void add_flags(struct mb_buf *out, const struct cli_args *args, const json_t *access)
{
    const char *method = mb_json_get_string(access, "become_method");
    const char *user = mb_json_get_string(access, "become_user");

    for (size_t i = 0; i < MB_COUNT(repeated); i++) {
        const struct mb_strv *values = &args->values[repeated[i]];
        for (size_t j = 0; j < values->count; j++)
            if (repeated[i] != CLI_OPT_EXTRA_VARS || values->items[j][0] == '@') /* no secrets */
                add_flag(out, repeated[i], values->items[j]);
    }
    if (json_is_true(json_object_get(access, "local")) &&
        !mb_streq(mb_json_get_string(access, "host"), "localhost") &&
        !mb_streq(cli_value(args, CLI_OPT_CONNECTION), "local"))
        add_flag(out, CLI_OPT_CONNECTION, "local");
    add_flag(out, CLI_OPT_USER, mb_json_get_string(access, "user"));
    add_flag(out, CLI_OPT_REMOTE_TMP, mb_json_get_string(access, "remote_tmp"));
    add_flag(out, CLI_OPT_BECOME, method);
    add_flag(out, CLI_OPT_BECOME_METHOD, mb_streq(method, "sudo") ? NULL : method);
    add_flag(out, CLI_OPT_BECOME_USER, mb_streq(user, "root") ? NULL : user);
}

static void print_hint(const char *host, const char *purpose, const char *command,
                       const char *operand, const struct mb_buf *flags)
{
    mb_auto_buf struct mb_buf line = {0};

    mb_shell_quote(&line, program_invocation_name);
    mb_buf_printf(&line, " %s ", command);
    mb_shell_quote(&line, operand);
    cli_print(CLI_PLAIN, "%s | to %s: %s%s\n", host, purpose, mb_buf_str(&line), mb_buf_str(flags));
}

void cli_report_kept(const struct cli_args *args, const char *host, const struct mb_result *result)
{
    const char *holder = mb_json_get_string(result->kept_access, "host");
    mb_auto_buf struct mb_buf flags = {0}, place = {0};

    if (!result->kept)
        return;
    cli_print(CLI_PLAIN, "%s | kept %s\n", host, result->kept);
    /* A name that a host has chosen must not become a second command when it is pasted. */
    if (!holder || strchr(result->kept, '\n'))
        return;
    add_flags(&flags, args, result->kept_access);
    mb_buf_printf(&place, "%s:%s", holder, result->kept);
    print_hint(host, "debug it", "debug", mb_buf_str(&place), &flags);
    print_hint(host, "remove it", "clean", holder, &flags);
}

static void format_age(char *text, size_t size, const json_t *age)
{
    static const struct {
        char letter;
        json_int_t seconds;
    } units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    json_int_t seconds = json_integer_value(age);
    size_t unit = 0;

    while (unit + 1 < MB_COUNT(units) && seconds < units[unit].seconds)
        unit++;
    if (json_is_integer(age))
        snprintf(text, size, "%" JSON_INTEGER_FORMAT "%c", seconds / units[unit].seconds,
                 units[unit].letter);
    else
        snprintf(text, size, "-");
}

static const char *cell(const json_t *entry, const char *key)
{
    const char *text = mb_json_get_string(entry, key);

    return text ? text : "-";
}

size_t cli_list_kept(const char *host, const json_t *value, bool is_first)
{
    const json_t *kept = json_object_get(value, "kept"), *entry;
    char age[32];
    size_t i;

    if (is_first && json_array_size(kept))
        cli_print(CLI_PLAIN, ROW, "HOST", "TASK", "MODULE", "USER", "AGE", "PATH");
    json_array_foreach(kept, i, entry) {
        format_age(age, sizeof age, json_object_get(entry, "age"));
        cli_print(CLI_PLAIN, ROW, host, cell(entry, "task"), cell(entry, "module"),
                  cell(entry, "user"), age, cell(entry, "path"));
    }
    return json_array_size(kept);
}
