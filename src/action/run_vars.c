#include "action/run_vars.h"

#include "base/file.h"
#include "base/text.h"
#include "module/installation.h"

/* Paths are made absolute, and lists of hosts stay as they are. */
static json_t *describe_sources(const struct mb_strv *sources)
{
    mb_auto_strv struct mb_strv described = {0};
    struct mb_error ignored;

    for (size_t i = 0; i < sources->count; i++) {
        const char *source = sources->items[i];
        mb_auto_free char *path = strchr(source, ',') ? NULL : mb_expand_home(source);
        mb_auto_free char *absolute = path ? mb_absolute_path(path, &ignored) : NULL;

        mb_strv_add(&described, absolute ? absolute : source);
    }
    return described.failed ? NULL : mb_json_from_strv(&described);
}

json_t *mb_run_vars(const struct mb_config *config, const struct mb_strv *sources,
                    const char *limit, bool check_mode, struct mb_error *err)
{
    const char *dir = mb_config_string(config, MB_CFG_PLAYBOOK_DIR);
    mb_auto_free char *playbook_dir = mb_absolute_path(dir ? dir : ".", err);
    json_auto_t *vars = json_object();
    int failed = 0;

    if (!playbook_dir)
        return NULL;
    if (!sources->count)
        sources = mb_config_list(config, MB_CFG_INVENTORY);
    failed |= mb_json_set(vars, "playbook_dir", mb_json_string(playbook_dir));
    failed |= mb_json_set(vars, "ansible_config_file", mb_json_string(mb_config_file(config)));
    failed |= mb_json_set(vars, "ansible_inventory_sources", describe_sources(sources));
    failed |= mb_json_set(vars, "ansible_check_mode", json_boolean(check_mode));
    failed |=
        mb_json_set(vars, "ansible_diff_mode", json_boolean(mb_config_bool(config, MB_CFG_DIFF)));
    failed |=
        mb_json_set(vars, "ansible_forks", json_integer(mb_config_number(config, MB_CFG_FORKS)));
    failed |= mb_json_set(vars, "ansible_verbosity",
                          json_integer(mb_config_number(config, MB_CFG_VERBOSITY)));
    if (limit)
        failed |= mb_json_set(vars, "ansible_limit", mb_json_string(limit));
    if (failed)
        mb_fail_memory(err);
    return failed ? NULL : json_incref(vars);
}

char *mb_python_beside_ansible(const struct mb_config *config)
{
    struct mb_error ignored;
    struct mb_installation *ansible =
        mb_installation_find(mb_config_string(config, MB_CFG_ANSIBLE_ROOT), &ignored);
    char *python = ansible ? mb_take(&ansible->python) : NULL;

    mb_installation_free(ansible);
    return python;
}

static json_t *ansible_version(void *runtime, struct mb_error *err)
{
    const struct mb_installation *ansible = mb_runtime_installation(runtime, err);
    json_int_t parts[3];

    if (!ansible)
        return NULL;

    char *rest = ansible->version;
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        parts[i] = strtol(rest + (*rest == '.'), &rest, 10);
    return mb_json_pack(err, "{so so sI sI sI}", "full", mb_json_string(ansible->version), "string",
                        mb_json_string(ansible->version), "major", parts[0], "minor", parts[1],
                        "revision", parts[2]);
}

static json_t *ansible_python(void *runtime, struct mb_error *err)
{
    const struct mb_installation *ansible = mb_runtime_installation(runtime, err);

    return mb_allocated(mb_json_string(ansible && ansible->python ? ansible->python : "python3"),
                        err);
}

void mb_add_installation_vars(struct mb_scope *scope, struct mb_runtime *runtime)
{
    mb_scope_set_lazy(scope, "ansible_version", ansible_version, runtime);
    mb_scope_set_lazy(scope, "ansible_playbook_python", ansible_python, runtime);
}
