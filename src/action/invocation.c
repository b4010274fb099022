#include "action/invocation.h"

#include "base/shell.h"
#include "config/settings.h"
#include "module/source.h"
#include "template/template.h"

/* Sets `*text`, for the caller to free, unless the variable is absent, null or omitted. */
static mb_waits int read_variable(const struct mb_task *task, const char *name, char **text,
                                  struct mb_error *err)
{
    struct mb_buf buf = {0};

    if (!mb_scope_has(task->scope, name))
        return 0;

    json_auto_t *value = mb_template_variable(task->scope, name, err);
    if (!value)
        return mb_fail_within(err, "%s", name);
    if (json_is_null(value) || mb_template_omitted(task->scope, value))
        return 0;
    mb_json_add_str(&buf, value);
    return (*text = mb_buf_take(&buf)) ? 0 : mb_fail_memory(err);
}

/* The setting's one variable beats the setting. */
static mb_waits int read_setting(const struct mb_action_context *context, enum mb_setting id,
                                 const char **text, struct mb_strv *strings, struct mb_error *err)
{
    char *given = NULL;

    if (read_variable(context->task, mb_settings[id].variables[0], &given, err) < 0)
        return -1;
    *text = given ? given : mb_config_string(context->runtime->config, id);
    if (given)
        mb_strv_adopt(strings, given);
    return mb_strv_check(strings, err);
}

struct mb_invocation mb_invocation_from_config(const struct mb_config *config)
{
    return (struct mb_invocation){
        .diff = mb_config_bool(config, MB_CFG_DIFF),
        .no_log = mb_config_bool(config, MB_CFG_NO_TARGET_SYSLOG),
        .debug = mb_config_bool(config, MB_CFG_DEBUG),
        .remote_tmp = mb_config_string(config, MB_CFG_REMOTE_TMP),
        .shell_executable = mb_config_string(config, MB_CFG_EXECUTABLE),
        .syslog_facility = mb_config_string(config, MB_CFG_SYSLOG_FACILITY),
        .target_log_info = mb_config_string(config, MB_CFG_TARGET_LOG_INFO),
        .string_conversion_action = mb_config_string(config, MB_CFG_STRING_CONVERSION),
        .selinux_special_fs = mb_config_list(config, MB_CFG_SELINUX_SPECIAL_FS),
        .display_traceback = mb_config_list(config, MB_CFG_DISPLAY_TRACEBACK),
    };
}

mb_waits int mb_describe_invocation(const struct mb_action_context *context,
                                    struct mb_invocation *invocation, struct mb_strv *strings,
                                    struct mb_error *err)
{
    const struct mb_log *log = context->runtime->hooks.log;
    const struct mb_task *task = context->task;
    uint64_t no_syslog = invocation->no_log;
    const char *text = NULL;

    if (read_setting(context, MB_CFG_NO_TARGET_SYSLOG, &text, strings, err) < 0)
        return -1;
    if (text && mb_setting_parse(&mb_settings[MB_CFG_NO_TARGET_SYSLOG], text, &no_syslog, err) < 0)
        return mb_fail_within(err, "ansible_no_target_syslog");
    invocation->check_mode = task->check_mode;
    invocation->diff = task->diff;
    invocation->no_log = task->no_log || no_syslog;
    invocation->verbosity = log ? log->verbosity : 0;
    invocation->remote_tmp = task->target->remote_tmp;
    invocation->shell_executable = task->target->shell;
    if (read_setting(context, MB_CFG_SYSLOG_FACILITY, &invocation->syslog_facility, strings, err) <
            0 ||
        read_setting(context, MB_CFG_SOCKET, &invocation->socket, strings, err) < 0)
        return -1;
    return read_setting(context, MB_CFG_TARGET_LOG_INFO, &invocation->target_log_info, strings,
                        err);
}

mb_waits int mb_interpreter_variable(const struct mb_task *task, const char *path, char **chosen,
                                     struct mb_error *err)
{
    if (!path || mb_streq(mb_basename(path), "python"))
        return 0;

    mb_auto_free char *name = mb_format("ansible_%s_interpreter", mb_basename(path));
    return name ? read_variable(task, name, chosen, err) : mb_fail_memory(err);
}

mb_waits int mb_python_of_module(const struct mb_task *task, const struct mb_module *module,
                                 struct mb_buf *command, struct mb_error *err)
{
    mb_auto_strv struct mb_strv words = {0};
    mb_auto_free char *chosen = NULL;

    if (mb_source_shebang(module->source, &words, err) < 0)
        return -1;
    if (words.count == 0 || mb_streq(mb_basename(words.items[0]), "python"))
        return 0;
    if (mb_interpreter_variable(task, words.items[0], &chosen, err) < 0)
        return -1;
    if (chosen)
        mb_buf_add_str(command, chosen);
    for (size_t i = chosen ? 1 : 0; i < words.count; i++) {
        mb_buf_add_str(command, i ? " " : "");
        mb_shell_quote(command, words.items[i]);
    }
    return mb_buf_check(command, err);
}
