/* Ansible's settings that would make a difference, but that modball does not honour. Each gets a
 * warning. To honour one, move it to settings.c. docs/settings.md lists those that make no
 * difference, and tests/e2e/test_settings.py holds that each of Ansible's is in one of the three.
 */
#include "config/internal.h"

#include "base/text.h"

#include <ctype.h>

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct unhonoured {
    const char *const *names; /* section.key, ENVIRONMENT_VARIABLE or host_variable */
    const char *instead;      /* what modball does */
    const char *harmless;     /* the values that ask for just that, between spaces */
} settings[] = {
    /* clang-format off */
    /* Plugins. */
    {NAMES("defaults.connection_plugins", "ANSIBLE_CONNECTION_PLUGINS"),
     "other connections are out of scope, and none replaces one of modball's", ""},
    {NAMES("defaults.become_plugins", "ANSIBLE_BECOME_PLUGINS"),
     "sudo, su and doas are modball's own, and there is no other method", ""},
    {NAMES("defaults.collections_on_ansible_version_mismatch",
           "ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH"),
     "a collection's requires_ansible is not checked", "warning ignore"},
    {NAMES("defaults.module_ignore_exts", "ANSIBLE_MODULE_IGNORE_EXTS"),
     "the default extensions are ignored", ""},
    {NAMES("defaults.network_group_modules", "ANSIBLE_NETWORK_GROUP_MODULES"),
     "network devices are out of scope", ""},

    /* Playbooks and templates. */
    {NAMES("defaults.invalid_task_attribute_failed", "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED"),
     "an unknown keyword is an error", "true"},
    {NAMES("defaults.enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER"),
     "a failed task stops only with --debug-failed", "false"},
    {NAMES("defaults.retry_files_enabled", "ANSIBLE_RETRY_FILES_ENABLED"),
     "no .retry file is written", "false"},
    {NAMES("jinja2.dont_type_filters", "ANSIBLE_STRING_TYPE_FILTERS"),
     "only the usual filters keep their text from being converted", ""},
    {NAMES("defaults.null_representation", "ANSIBLE_NULL_REPRESENTATION"),
     "a template's null is null", ""},
    {NAMES("defaults.allow_broken_conditionals", "ANSIBLE_ALLOW_BROKEN_CONDITIONALS"),
     "from ansible-core 2.19 on, a condition must give a boolean", "false"},
    {NAMES("defaults.allow_embedded_templates", "ANSIBLE_ALLOW_EMBEDDED_TEMPLATES"),
     "a template within an expression is not refused", "true"},
    {NAMES("defaults.allow_unsafe_lookups"),
     "what a lookup gives is never a template", "false"},
    {NAMES("defaults.jinja2_extensions", "ANSIBLE_JINJA2_EXTENSIONS"),
     "do, break and continue work, and no other extension's tags",
     "jinja2.ext.do jinja2.ext.loopcontrols"},

    /* Modules. */
    {NAMES("defaults.module_strict_utf8_response", "ANSIBLE_MODULE_STRICT_UTF8_RESPONSE"),
     "a result may hold any bytes", "false"},
    {NAMES("defaults.python_module_rlimit_nofile", "ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE",
           "ansible_python_module_rlimit_nofile"),
     "a module has the login's limit on open files", "0"},
    {NAMES("defaults.async_dir", "ANSIBLE_ASYNC_DIR", "ansible_async_dir"),
     "jobs are kept under the temp root", ""},
    {NAMES("defaults.system_tmpdirs", "ANSIBLE_SYSTEM_TMPDIRS", "ansible_system_tmpdirs"),
     "set remote_tmp to choose the temp root", ""},

    /* Logins. */
    {NAMES("ssh_connection.sshpass_prompt", "ANSIBLE_SSHPASS_PROMPT", "ansible_sshpass_prompt"),
     "the password answers only the usual prompts", ""},
    {NAMES("connection.ssh_agent", "ANSIBLE_SSH_AGENT"),
     "the agent is that of SSH_AUTH_SOCK", "none inherit"},
    {NAMES("su_become_plugin.localized_prompts", "ANSIBLE_SU_PROMPT_L10N",
           "ansible_su_prompt_l10n", "doas_become_plugin.localized_prompts",
           "ANSIBLE_DOAS_PROMPT_L10N", "ansible_doas_prompt_l10n"),
     "modball recognises the prompt by itself", ""},
    {NAMES("ansible_local_become_success_timeout"),
     "set become_timeout under [modball]", ""},
    {NAMES("paramiko_connection.host_key_auto_add", "ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD"),
     "set StrictHostKeyChecking in ssh_config", "false"},
    {NAMES("paramiko_connection.look_for_keys", "ANSIBLE_PARAMIKO_LOOK_FOR_KEYS"),
     "keys are those that ssh would use", "true"},
    /* clang-format on */
};

static bool is_harmless_item(const struct unhonoured *setting, const char *item)
{
    mb_auto_strv struct mb_strv harmless = {0};
    bool truth;

    mb_strv_split(&harmless, setting->harmless, " ");
    return !*item || mb_strv_has(&harmless, item) ||
           (mb_parse_bool(item, &truth) && mb_strv_has(&harmless, truth ? "true" : "false"));
}

static bool is_harmless(const struct unhonoured *setting, const char *value)
{
    mb_auto_strv struct mb_strv items = {0};

    mb_strv_split(&items, value, ",#");
    for (size_t i = 0; i < (strchr(value, '#') && items.count ? 1 : items.count); i++)
        if (!is_harmless_item(setting, mb_config_unquote(mb_trim(items.items[i]))))
            return false;
    return !items.failed;
}

static bool is_of_environment(const char *name)
{
    return isupper((unsigned char)*name);
}

static const char *name_in_environment(const struct unhonoured *setting)
{
    for (const char *const *name = setting->names; *name; name++)
        if (is_of_environment(*name) && getenv(*name))
            return *name;
    return NULL;
}

void mb_config_note_unhonoured_key(struct mb_config *config, const char *place, const char *key,
                                   const char *value)
{
    for (const struct unhonoured *at = settings; at < settings + MB_COUNT(settings); at++)
        if (mb_one_of(key, at->names) && !name_in_environment(at) && !is_harmless(at, value))
            mb_strv_adopt(&config->warnings, mb_format("%s: %s is not supported; %s", place,
                                                       strchr(key, '.') + 1, at->instead));
}

void mb_config_note_unhonoured_environment(struct mb_config *config)
{
    for (const struct unhonoured *at = settings; at < settings + MB_COUNT(settings); at++) {
        const char *name = name_in_environment(at);
        if (name && !is_harmless(at, getenv(name)))
            mb_strv_adopt(&config->warnings,
                          mb_format("%s is not supported; %s", name, at->instead));
    }
}

void mb_config_warn_of_variables(const struct mb_config *config,
                                 const char *(*get)(void *context, const char *name), void *context)
{
    for (const struct unhonoured *at = settings; at < settings + MB_COUNT(settings); at++) {
        for (const char *const *name = at->names; *name; name++) {
            const char *value = **name == 'a' && !strchr(*name, '.') ? get(context, *name) : NULL;
            if (!value || is_harmless(at, value))
                continue;
            mb_auto_free char *message = mb_format("%s is not supported; %s", *name, at->instead);
            mb_data_loader_warn(config->loader, message ? message : *name);
        }
    }
}
