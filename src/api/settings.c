/* Settings by name. Nearly all are those of ansible.cfg, under the names that they have there. */
#include "api/handle.h"

#include "action/connection_names.h"
#include "base/text.h"
#include "config/settings.h"

/* These are read afresh for each task. Any other may have shaped the inventory or the runtime. */
static const enum mb_setting per_task[] = {
    MB_CFG_BECOME,       MB_CFG_BECOME_METHOD, MB_CFG_BECOME_USER,       MB_CFG_BECOME_PASSWORD,
    MB_CFG_DIFF,         MB_CFG_FORKS,         MB_CFG_KEEP_REMOTE_FILES, MB_CFG_NO_LOG,
    MB_CFG_TASK_TIMEOUT, MB_CFG_POLL_INTERVAL, MB_CFG_MAX_OUTPUT,        MB_CFG_VERBOSITY,
};

static bool is_per_task(size_t id)
{
    for (size_t i = 0; i < MB_COUNT(per_task); i++)
        if (per_task[i] == id)
            return true;
    return false;
}

/* "defaults.forks" is also "forks". Other sections have keys such as "user", which need theirs. */
static const char *short_key(const char *key)
{
    static const char *const sections[] = {"defaults.", "modball.", "privilege_escalation.",
                                           "ssh_connection."};

    for (size_t i = 0; i < MB_COUNT(sections); i++)
        if (mb_after(key, sections[i]))
            return mb_after(key, sections[i]);
    return key;
}

static int find_setting(const char *name, size_t *id, struct mb_error *err)
{
    static const char *const own_names[] = {"extra_vars", "environment", "check_mode",
                                            "diff",       "async",       "vault_password"};
    const struct mb_setting_spec *spec = mb_streq(name, "vault_password")
                                             ? &mb_settings[MB_CFG_VAULT_PASSWORD]
                                             : mb_setting_of_variable(name);
    struct mb_suggestion suggestion = {.typed = name};

    for (size_t i = 0; i < MB_COUNT(own_names); i++)
        mb_suggest(&suggestion, own_names[i]);
    for (size_t i = 0; i < mb_settings_count && !spec; i++) {
        for (const char *const *key = mb_settings[i].keys; key && *key; key++) {
            if (mb_streq(name, *key) || mb_streq(name, short_key(*key)))
                spec = &mb_settings[i];
            mb_suggest(&suggestion, short_key(*key));
        }
    }
    if (!spec && suggestion.best[0])
        return mb_fail(err, MB_ERR_NOT_FOUND, "no such setting; did you mean %s?", suggestion.best);
    if (!spec)
        return mb_fail(err, MB_ERR_NOT_FOUND, "no such setting; libmodball(3) lists them");
    *id = (size_t)(spec - mb_settings);
    if (*id == MB_CFG_ADDRESS)
        return mb_fail(err, MB_ERR_INPUT, "this belongs to one host; put it in the inventory");
    if (*id == MB_CFG_ASK_PASS || *id == MB_CFG_BECOME_ASK_PASS)
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "the library asks nothing; set ansible_password or ansible_become_password");
    if (*id == MB_CFG_ASK_VAULT_PASS)
        return mb_fail(err, MB_ERR_UNSUPPORTED, "the library asks nothing; set vault_password");
    return 0;
}

static int set_in_config(struct modball *handle, const char *name, const char *value,
                         struct mb_error *err)
{
    size_t id = 0;

    if (find_setting(name, &id, err) < 0 || mb_check_plugin((enum mb_setting)id, value, err) < 0)
        return -1;
    if (!is_per_task(id))
        mb_api_forget(handle);
    if (mb_config_set(handle->config, (enum mb_setting)id, value, err) < 0)
        return -1;
    if (id == MB_CFG_INVENTORY)
        mb_strv_free(&handle->sources);
    return 0;
}

static int set_inventory(struct modball *handle, const char *source, struct mb_error *err)
{
    mb_api_forget(handle);
    mb_strv_free(&handle->sources);
    if (*source)
        mb_strv_add(&handle->sources, source);
    return mb_strv_check(&handle->sources, err);
}

static int set_extra_vars(struct modball *handle, const char *text, struct mb_error *err)
{
    json_t *vars = mb_api_parse_object(text, "the value", err);

    if (!vars)
        return -1;
    json_decref(handle->extra_vars);
    handle->extra_vars = vars;
    return 0;
}

static int set_environment(struct modball *handle, const char *text, struct mb_error *err)
{
    json_auto_t *variables = mb_api_parse_object(text, "the value", err);
    json_auto_t *environment = NULL;

    if (!variables || mb_environment_add(&environment, variables, err) < 0)
        return -1;
    json_decref(handle->environment);
    handle->environment = mb_take(&environment);
    return 0;
}

static int set_scalar(enum mb_setting_type type, const char *text, unsigned *value,
                      struct mb_error *err)
{
    uint64_t number;

    if (mb_setting_parse(&(struct mb_setting_spec){.type = type}, text, &number, err) < 0)
        return -1;
    *value = (unsigned)number;
    return 0;
}

static int set(struct modball *handle, const char *name, const char *value, struct mb_error *err)
{
    if (mb_streq(name, "inventory"))
        return set_inventory(handle, value, err);
    if (mb_streq(name, "extra_vars"))
        return set_extra_vars(handle, value, err);
    if (mb_streq(name, "environment"))
        return set_environment(handle, value, err);
    if (mb_streq(name, "check_mode"))
        return set_scalar(MB_TYPE_BOOL, value, &handle->check_mode, err);
    if (mb_streq(name, "async"))
        return set_scalar(MB_TYPE_NUMBER, value, &handle->async, err);
    return set_in_config(handle, mb_streq(name, "diff") ? "diff.always" : name, value, err);
}

enum modball_code modball_set(struct modball *handle, const char *name, const char *value)
{
    if (!mb_api_enter(handle))
        return MODBALL_INVALID;

    struct mb_error *err = &handle->error;
    if (!name || !value)
        return mb_api_leave(handle,
                            mb_fail(err, MB_ERR_INPUT, "a setting needs a name and a value"));
    if (set(handle, name, value, err) < 0)
        return mb_api_leave(handle, mb_fail_within(err, "%s", name));
    handle->was_set = true;
    return mb_api_leave(handle, 0);
}

static int load_config(struct modball *handle, struct mb_error *err)
{
    if (handle->was_set)
        return mb_fail(err, MB_ERR_INPUT, "modball_load_config() must come before modball_set()");

    struct mb_config *config = mb_config_load(&handle->log, err);
    if (!config)
        return -1;
    mb_config_warn(config, &handle->log);
    mb_api_forget(handle);
    mb_config_free(handle->config);
    handle->config = config;
    return 0;
}

enum modball_code modball_load_config(struct modball *handle)
{
    if (!mb_api_enter(handle))
        return MODBALL_INVALID;
    return mb_api_leave(handle, load_config(handle, &handle->error));
}

int mb_api_apply_defaults(struct modball *handle, struct mb_error *err)
{
    mb_auto_strv struct mb_strv dirs = {0};

    handle->log.verbosity = (int)mb_config_number(handle->config, MB_CFG_VERBOSITY);
    if (mb_config_list(handle->config, MB_CFG_STUB_DIRS)->count)
        return 0;
    mb_strv_add(&dirs, PKGLIBEXECDIR);
    return mb_config_set_list(handle->config, MB_CFG_STUB_DIRS, &dirs, err);
}
