#include "module/args.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/yaml.h"

const char *mb_args_short_name(const char *module)
{
    const char *builtin = mb_after(module, "ansible.builtin.");
    const char *legacy = mb_after(module, "ansible.legacy.");

    return builtin ? builtin : legacy ? legacy : module;
}

bool mb_args_free_form(const char *module)
{
    static const char *const names[] = {"command", "shell", "script", "raw", NULL};

    return mb_one_of(mb_args_short_name(module), names);
}

static json_t *mapping_only(json_t *value, const char *what, struct mb_error *err)
{
    if (!value || json_is_object(value))
        return value;
    mb_fail(err, MB_ERR_INPUT, "%s must hold a mapping of arguments, not %s", what,
            json_is_null(value) ? "nothing" : mb_json_kind(value));
    json_decref(value);
    return NULL;
}

static json_t *parse_file(const char *name, struct mb_error *err)
{
    mb_auto_free char *path = mb_expand_home(name);

    if (!path)
        return mb_fail_memory_null(err);
    json_auto_t *args = mapping_only(mb_yaml_load(path, NULL, err), path, err);
    /* The `args` file of an exploded payload will do as it is. */
    json_t *inner = json_object_get(args, "ANSIBLE_MODULE_ARGS");
    return inner ? mapping_only(json_incref(inner), path, err) : json_incref(args);
}

static json_t *parse_words(const char *text, const char *module, struct mb_error *err)
{
    static const char *const take_a_word[] = {"import_tasks", "include_tasks", "include_vars",
                                              "meta", NULL};
    bool free_form = mb_args_free_form(module);
    json_auto_t *args = mb_args_parse_pairs(text, free_form, err);
    const char *stray = mb_json_get_string(args, MB_RAW_PARAMS);

    if (!stray || free_form || mb_one_of(mb_args_short_name(module), take_a_word))
        return json_incref(args);
    return mb_fail_null(
        err, MB_ERR_INPUT,
        "%s takes key=value arguments, and some of these words have no \"=\"; put quotes "
        "around a value with spaces: key=\"two words\"",
        module);
}

/* `{{ x }}` is a template, and `{ a; b; }` a shell's group of commands. */
static bool is_meant_as_json(const char *text, const char *module)
{
    if (mb_after(text, "//") || mb_after(text, "/*"))
        return !mb_args_free_form(module);
    if (text[0] != '{' || (text[1] && strchr("{%#", text[1])))
        return false;
    char next = text[1 + strspn(text + 1, " \t\r\n")];
    return next == '"' || next == '}' || !mb_args_free_form(module);
}

json_t *mb_args_parse(const char *text, const char *module, struct mb_error *err)
{
    text = text ? text : "";
    const char *start = text + strspn(text, " \t\r\n");

    if (*start == '@')
        return parse_file(start + 1, err);
    if (!is_meant_as_json(start, module))
        return parse_words(text, module, err);
    json_t *args = mb_json_parse(text, strlen(text), err);
    if (!args)
        mb_fail_within(err, "the arguments are not valid JSON");
    return args;
}

int mb_args_for_command(json_t *args, bool shell, struct mb_error *err)
{
    json_t *cmd = json_object_get(args, "cmd");

    if (cmd && !json_is_null(cmd)) {
        if (mb_json_truthy(json_object_get(args, MB_RAW_PARAMS)))
            return mb_fail(err, MB_ERR_INPUT,
                           "give the command either as free-form text or as cmd, not as both");
        if (mb_json_set(args, MB_RAW_PARAMS, json_incref(cmd)) < 0)
            return mb_fail_memory(err);
    }
    json_object_del(args, "cmd");
    return shell && mb_json_set(args, "_uses_shell", json_true()) < 0 ? mb_fail_memory(err) : 0;
}

static json_t *traceback_events(const struct mb_invocation *with)
{
    static const char *const events[] = {"error", "warning", "deprecated", "deprecated_value"};
    const struct mb_strv *wanted =
        with->display_traceback ? with->display_traceback : &(struct mb_strv){0};
    bool debugging = with->tracebacks || with->keep_remote_files || with->verbosity >= 3;
    mb_auto_strv struct mb_strv chosen = {0};

    for (size_t i = 0; i < MB_COUNT(events); i++)
        if (mb_strv_has(wanted, "always") ||
            (mb_strv_has(wanted, events[i]) && !mb_strv_has(wanted, "never")) ||
            (i == 0 && debugging))
            mb_strv_add(&chosen, events[i]);
    return mb_json_from_strv(&chosen);
}

/* Adds the keys that this Ansible's modules know: any other would fail them. */
static int add_internal_args(json_t *args, const struct mb_invocation *with,
                             const struct mb_installation *ansible)
{
    struct {
        const char *key;
        json_t *value;
    } all[] = {
        {"_ansible_check_mode", json_boolean(with->check_mode)},
        {"_ansible_diff", json_boolean(with->diff)},
        {"_ansible_no_log", json_boolean(with->no_log)},
        {"_ansible_verbosity", json_integer(with->verbosity)},
        {"_ansible_keep_remote_files", json_boolean(with->keep_remote_files)},
        {"_ansible_module_name", mb_json_string(with->module_name)},
        {"_ansible_version", mb_json_string(ansible ? ansible->version : "0.0")},
        {"_ansible_tmpdir", mb_json_string(with->tmpdir)},
        {"_ansible_remote_tmp",
         mb_json_string(with->remote_tmp ? with->remote_tmp : "~/.ansible/tmp")},
        {"_ansible_shell_executable",
         mb_json_string(with->shell_executable ? with->shell_executable : "/bin/sh")},
        {"_ansible_syslog_facility",
         mb_json_string(with->syslog_facility ? with->syslog_facility : "LOG_USER")},
        {"_ansible_debug", json_boolean(with->debug)},
        {"_ansible_target_log_info", mb_json_string(with->target_log_info)},
        {"_ansible_string_conversion_action",
         mb_json_string(with->string_conversion_action ? with->string_conversion_action : "warn")},
        {"_ansible_socket", mb_json_string(with->socket)},
        {"_ansible_selinux_special_fs",
         with->selinux_special_fs ? mb_json_from_strv(with->selinux_special_fs) : json_array()},
        {"_ansible_tracebacks_for", traceback_events(with)},
    };
    int failed = 0;

    for (size_t i = 0; i < MB_COUNT(all); i++) {
        if (!ansible || mb_strv_has(&ansible->internal_args, mb_after(all[i].key, "_ansible_")))
            failed |= mb_json_set(args, all[i].key, all[i].value);
        else
            json_decref(all[i].value);
    }
    return failed;
}

int mb_args_write(struct mb_buf *out, json_t *args, const struct mb_invocation *invocation,
                  const struct mb_installation *ansible, struct mb_error *err)
{
    json_auto_t *document = json_object();
    json_t *all = args ? json_copy(args) : json_object();
    size_t start = out->len;

    if (mb_json_set(document, "ANSIBLE_MODULE_ARGS", all) < 0 ||
        add_internal_args(all, invocation, ansible) < 0 ||
        (invocation->interpreter &&
         mb_json_set(document, "interpreter", mb_json_string(invocation->interpreter)) < 0))
        return mb_fail_memory(err);
    mb_json_write(out, document, MB_JSON_U_ESCAPES);
    if (out->len - start > MB_MAX_ARGS)
        return mb_fail(err, MB_ERR_LIMIT,
                       "the arguments are larger than the limit of %s; copy the data as a "
                       "file instead",
                       mb_size_text(MB_MAX_ARGS));
    return mb_buf_check(out, err);
}
