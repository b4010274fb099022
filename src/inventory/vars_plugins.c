#include "inventory/vars_plugins.h"

#include "base/file.h"
#include "base/text.h"
#include "config/config.h"
#include "inventory/tagged.h"
#include "inventory/vars_root.h"
#include "inventory/worker.h"

static bool holds_plugins(const char *dir, int depth)
{
    mb_auto_strv struct mb_strv names = {0};
    struct mb_error ignored;
    bool found = false;

    if (!dir || !mb_is_dir(dir) || mb_list_dir(dir, &names, &ignored) < 0)
        return false;
    for (size_t i = 0; i < names.count && !found; i++) {
        mb_auto_free char *inner = depth ? mb_path_join(dir, names.items[i]) : NULL;
        found = mb_ends_with(names.items[i], ".py") || holds_plugins(inner, depth - 1);
    }
    return found;
}

static bool settings_call_for_plugins(const struct mb_config *config)
{
    const struct mb_strv *enabled = mb_config_list(config, MB_CFG_VARS_ENABLED);
    const struct mb_strv *dirs = mb_config_list(config, MB_CFG_VARS_PLUGINS);

    for (size_t i = 0; i < dirs->count; i++)
        if (holds_plugins(dirs->items[i], 2))
            return true;
    return enabled->count != 1 ||
           !(mb_streq(enabled->items[0], "host_group_vars") ||
             mb_streq(enabled->items[0], "ansible.builtin.host_group_vars")) ||
           !mb_streq(mb_config_string(config, MB_CFG_RUN_VARS_PLUGINS), "demand") ||
           mb_config_string(config, MB_CFG_HOST_GROUP_VARS_STAGE);
}

int mb_inventory_add_plugins(struct mb_inventory *inventory, const char *dir, struct mb_error *err)
{
    if (mb_strv_has(&inventory->plugin_dirs, dir))
        return 0;

    mb_auto_free char *folder = mb_path_join(dir, "vars_plugins");
    mb_strv_add(&inventory->plugin_dirs, dir);
    if (!folder || inventory->plugin_dirs.failed)
        return mb_fail_memory(err);
    if (holds_plugins(folder, 0)) {
        mb_semaphore_acquire(inventory->options.scheduler, &inventory->plugin_turn);
        inventory->has_vars_plugins = true;
        mb_inventory_retire_worker(inventory);
        mb_vars_roots_forget(inventory->known_roots);
        mb_semaphore_release(&inventory->plugin_turn);
    }
    return 0;
}

/* `wanted` has for each kind a mapping, whose keys are names. Returns the like, with variables. */
static json_t *ask(struct mb_inventory *inventory, const char *stage,
                   const struct mb_vars_root *root, json_t *wanted, struct mb_error *err)
{
    const char *dir = mb_vars_root_dir(root);
    json_auto_t *reply = mb_inventory_call(
        inventory, json_pack("[ssoO]", "vars", stage, mb_json_string(dir), wanted), err);
    json_t *answers = reply ? mb_tagged_decode(reply, dir) : NULL;

    if (!reply)
        mb_fail_within(err, "the vars plugins for %s", dir);
    else if (!answers)
        mb_fail_memory(err);
    return answers;
}

static int want(json_t *wanted, enum mb_vars_kind kind, const char *name)
{
    return mb_json_set(json_array_get(wanted, kind), name, json_null());
}

static json_t *answer_for(const json_t *answers, enum mb_vars_kind kind, const char *name)
{
    return json_object_get(json_array_get(answers, kind), name);
}

static int run_inventory_stage(struct mb_inventory *inventory, const struct mb_vars_root *root,
                               struct mb_error *err)
{
    json_auto_t *wanted = json_pack("[{}{}]");
    int failed = 0;

    for (size_t i = 0; i < inventory->groups.count; i++)
        failed |= want(wanted, MB_GROUP_VARS, inventory->groups.items[i]->name);
    for (size_t i = 0; i < inventory->hosts.count; i++)
        failed |= want(wanted, MB_HOST_VARS, mb_host_name(inventory->hosts.items[i]));

    json_auto_t *answers =
        failed ? mb_fail_memory_null(err) : ask(inventory, "inventory", root, wanted, err);
    for (size_t i = 0; answers && i < inventory->groups.count; i++) {
        struct mb_group *group = inventory->groups.items[i];
        failed |= mb_variables_merge(&group->variables,
                                     answer_for(answers, MB_GROUP_VARS, group->name), err);
    }
    for (size_t i = 0; answers && i < inventory->hosts.count; i++) {
        struct mb_host *host = inventory->hosts.items[i];
        failed |= mb_variables_merge(&host->variables,
                                     answer_for(answers, MB_HOST_VARS, mb_host_name(host)), err);
    }
    return answers && !failed ? 0 : -1;
}

int mb_vars_plugins_start(struct mb_inventory *inventory, struct mb_error *err)
{
    inventory->has_vars_plugins |= settings_call_for_plugins(inventory->config);
    if (!inventory->has_vars_plugins) {
        mb_inventory_worker_free(mb_take(&inventory->worker));
        return 0;
    }
    for (size_t i = 0; i < inventory->root_count; i++)
        if (run_inventory_stage(inventory, inventory->roots[i], err) < 0)
            return -1;
    return 0;
}

static json_t *list_missing(const struct mb_vars_root *root, const struct mb_hosts *hosts)
{
    json_auto_t *wanted = json_pack("[{}{}]");
    int failed = 0;

    for (size_t i = 0; i < hosts->count; i++) {
        const char *name = mb_host_name(hosts->items[i]);
        const struct mb_groups *groups = mb_host_groups(hosts->items[i]);

        for (size_t j = 0; j < groups->count; j++)
            if (!mb_vars_root_has(root, MB_GROUP_VARS, groups->items[j]->name))
                failed |= want(wanted, MB_GROUP_VARS, groups->items[j]->name);
        if (!mb_vars_root_has(root, MB_HOST_VARS, name))
            failed |= want(wanted, MB_HOST_VARS, name);
    }
    return failed ? NULL : mb_take(&wanted);
}

static bool is_empty(const json_t *wanted)
{
    return !json_object_size(json_array_get(wanted, MB_GROUP_VARS)) &&
           !json_object_size(json_array_get(wanted, MB_HOST_VARS));
}

static int keep_answers(struct mb_vars_root *root, json_t *wanted, json_t *answers,
                        enum mb_vars_kind kind, struct mb_error *err)
{
    /* A name that has no answer must not be asked for again. */
    if (mb_vars_root_add(root, kind, json_array_get(wanted, kind), err) < 0)
        return -1;
    return mb_vars_root_add(root, kind, json_array_get(answers, kind), err);
}

static mb_waits int fill_root(struct mb_inventory *inventory, struct mb_vars_root *root,
                              const struct mb_hosts *hosts, struct mb_error *err)
{
    json_auto_t *wanted = list_missing(root, hosts);

    if (!wanted)
        return mb_fail_memory(err);
    if (is_empty(wanted))
        return 0;

    json_auto_t *answers = ask(inventory, "task", root, wanted, err);
    if (!answers || keep_answers(root, wanted, answers, MB_GROUP_VARS, err) < 0)
        return -1;
    return keep_answers(root, wanted, answers, MB_HOST_VARS, err);
}

static struct mb_vars_root *first_incomplete(const struct mb_inventory *inventory,
                                             const struct mb_hosts *hosts)
{
    for (size_t i = 0; inventory->has_vars_plugins && i < inventory->root_count; i++) {
        json_auto_t *wanted = list_missing(inventory->roots[i], hosts);
        if (!wanted || !is_empty(wanted))
            return inventory->roots[i];
    }
    return NULL;
}

/* It looks again after each wait, in which another task may have put a host in a group. */
int mb_vars_plugins_fetch(struct mb_inventory *inventory, const struct mb_hosts *hosts,
                          struct mb_error *err)
{
    struct mb_vars_root *root;
    int status = 0;

    while (status == 0 && (root = first_incomplete(inventory, hosts))) {
        mb_semaphore_acquire(inventory->options.scheduler, &inventory->plugin_turn);
        status = fill_root(inventory, root, hosts, err);
        mb_semaphore_release(&inventory->plugin_turn);
    }
    return status;
}
