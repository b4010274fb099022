/* Makes an inventory from its sources, and notes the folders that may hold its variables. */
#include "inventory/sources/readers.h"

#include "base/file.h"
#include "base/log.h"
#include "config/config.h"
#include "inventory/vars_plugins.h"
#include "inventory/vars_root.h"

#include <errno.h>
#include <unistd.h>

static int add_root(struct mb_inventory *inventory, const char *dir, struct mb_error *err)
{
    if (!dir || !mb_grow(&inventory->roots, inventory->root_count, sizeof(struct mb_vars_root *)))
        return mb_fail_memory(err);
    inventory->root_count++;
    return mb_inventory_set_playbook_dir(inventory, dir, err);
}

int mb_inventory_set_playbook_dir(struct mb_inventory *inventory, const char *dir,
                                  struct mb_error *err)
{
    struct mb_vars_root *root =
        mb_vars_root_open(&inventory->known_roots, inventory->config, dir, err);

    if (root)
        inventory->roots[inventory->root_count - 1] = root;
    return root ? 0 : -1;
}

/* A source that the settings name may be missing, since localhost needs none. */
static int read_source(struct mb_inventory *inventory, const char *source, bool from_settings,
                       struct mb_error *err)
{
    mb_auto_free char *path = mb_expand_home(source);

    if (!path)
        return mb_fail_memory(err);
    if (access(path, F_OK) == 0) {
        mb_auto_free char *dir = mb_is_dir(path) ? strdup(path) : mb_dirname(path);
        return mb_inventory_read_path(inventory, path, err) < 0 ? -1
                                                                : add_root(inventory, dir, err);
    }
    if (strchr(source, ','))
        return mb_inventory_read_list(inventory, source, err);
    if (!from_settings && errno == ENOENT && !strchr(source, '/'))
        mb_fail(err, MB_ERR_NOT_FOUND,
                "there is no inventory file '%s'; if that is a host, put a comma after it", source);
    else
        mb_fail_errno(err, "cannot read the inventory %s", path);
    if (from_settings && !mb_config_is_set(inventory->config, MB_CFG_INVENTORY))
        return 0;
    if (!(from_settings || inventory->options.may_be_missing) ||
        mb_config_bool(inventory->config, MB_CFG_ANY_UNPARSED_IS_FAILED))
        return -1;
    mb_log(inventory->log, MB_LOG_WARNING, NULL, "%s", err->message);
    return 0;
}

static int read_sources(struct mb_inventory *inventory, const struct mb_strv *sources,
                        struct mb_error *err)
{
    const struct mb_config *config = inventory->config;
    bool from_settings = !sources || !sources->count;

    if (from_settings)
        sources = mb_config_list(config, MB_CFG_INVENTORY);
    for (size_t i = 0; i < sources->count; i++)
        if (read_source(inventory, sources->items[i], from_settings, err) < 0)
            return -1;
    if (!inventory->sources && mb_config_bool(config, MB_CFG_UNPARSED_IS_FAILED))
        return mb_fail(err, MB_ERR_NOT_FOUND,
                       "no inventory was read, and unparsed_is_failed is set");
    return mb_inventory_finish(inventory, err);
}

static int add_plugins_in(struct mb_inventory *inventory, const char *dir, struct mb_error *err)
{
    mb_auto_free char *absolute = dir ? mb_absolute_path(dir, err) : mb_fail_memory_null(err);

    return absolute ? mb_inventory_add_plugins(inventory, absolute, err) : -1;
}

static int fill(struct mb_inventory *inventory, const struct mb_inventory_options *options,
                struct mb_error *err)
{
    const char *playbook_dir = mb_config_string(inventory->config, MB_CFG_PLAYBOOK_DIR);

    inventory->options = *options;
    inventory->options.sources = inventory->options.playbooks = NULL;
    json_incref(options->extra_vars);
    if (options->sources)
        mb_strv_add_all(&inventory->source_names, options->sources);
    if (options->playbooks)
        mb_strv_add_all(&inventory->playbooks, options->playbooks);
    if (inventory->source_names.failed || inventory->playbooks.failed)
        return mb_fail_memory(err);
    if (playbook_dir && add_plugins_in(inventory, playbook_dir, err) < 0)
        return -1;
    for (size_t i = 0; options->playbooks && i < options->playbooks->count; i++) {
        mb_auto_free char *dir = mb_dirname(options->playbooks->items[i]);
        if (add_plugins_in(inventory, dir, err) < 0)
            return -1;
    }
    if (mb_inventory_read_precedence(inventory, err) < 0 ||
        read_sources(inventory, options->sources, err) < 0 ||
        mb_vars_plugins_start(inventory, err) < 0)
        return -1;
    return add_root(inventory, playbook_dir ? playbook_dir : ".", err);
}

struct mb_inventory *mb_inventory_load(const struct mb_config *config,
                                       const struct mb_inventory_options *options,
                                       struct mb_error *err)
{
    struct mb_inventory *inventory = mb_inventory_new(config, options->log, err);

    if (inventory && fill(inventory, options, err) < 0)
        mb_inventory_free(mb_take(&inventory));
    return inventory;
}
