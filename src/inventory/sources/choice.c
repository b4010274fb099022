/* Who reads one source: modball, or one of Ansible's plugins. They get their turns in the order of
 * enable_plugins, where modball stands in for the plugin of the source's form. A plugin is asked
 * only if it might take the source, since asking starts Python.
 */
#include "inventory/sources/readers.h"

#include "base/text.h"
#include "config/config.h"

struct choice {
    struct mb_inventory *inventory;
    const char *source;
    const struct mb_strv *enabled;
    struct mb_buf failures;
};

static const char *short_name(const char *plugin)
{
    const char *builtin = mb_after(plugin, "ansible.builtin.");
    const char *name = builtin ? builtin : plugin;

    return mb_streq(name, "advanced_host_list") ? "host_list" : name;
}

static bool is_built_in_here(const char *plugin)
{
    return mb_one_of(short_name(plugin),
                     (const char *const[]){"host_list", "script", "yaml", "ini", NULL});
}

/* These take only TOML, or YAML that names a plugin. */
static bool takes_no_form_of_ours(const char *plugin)
{
    return mb_one_of(short_name(plugin),
                     (const char *const[]){"auto", "toml", "constructed", "generator", NULL});
}

/* Asks the plugins from `first` up to `end`, and if the source `needs_plugin` all that take no form
 * of ours. Returns 1 if one read it, 0 if none did, or -1. */
static int ask(struct choice *choice, size_t first, size_t end, bool needs_plugin,
               struct mb_error *err)
{
    mb_auto_strv struct mb_strv plugins = {0};

    for (size_t i = 0; i < choice->enabled->count; i++) {
        const char *plugin = choice->enabled->items[i];
        if (takes_no_form_of_ours(plugin) ? needs_plugin
                                          : i >= first && i < end && !is_built_in_here(plugin))
            mb_strv_add(&plugins, plugin);
    }
    if (!plugins.count)
        return mb_strv_check(&plugins, err);
    return mb_inventory_read_by_plugin(choice->inventory, choice->source, &plugins,
                                       &choice->failures, err);
}

static int give_up(const struct choice *choice, const char *form, struct mb_error *err)
{
    if (choice->failures.len)
        return mb_fail(err, MB_ERR_INPUT, "%s: %s", choice->source, choice->failures.data);
    return mb_fail(err, MB_ERR_INPUT, "%s: no plugin in enable_plugins takes this source%s%s",
                   choice->source, form ? "; add " : "", form ? form : "");
}

static int take_turns(struct choice *choice, const struct mb_source_reader *reader,
                      struct mb_error *err)
{
    size_t ours = 0, count = choice->enabled->count;
    struct mb_error fault;

    while (ours < count && !mb_streq(short_name(choice->enabled->items[ours]), reader->form))
        ours++;

    bool is_ours = reader->read && (ours < count || !reader->form);
    int taken = ask(choice, 0, is_ours ? ours : count, !is_ours, err);
    if (taken)
        return taken;
    if (!is_ours)
        return give_up(choice, reader->form, err);

    int status = reader->read(choice->inventory, reader->arg, &fault);
    if (status == 0)
        return 0;
    if ((taken = ask(choice, ours, count, status == MB_NAMES_PLUGIN, err)))
        return taken;
    if (status == MB_NAMES_PLUGIN)
        return give_up(choice, "auto", err);
    return mb_fail(err, fault.code, "%s%s%s", fault.message, choice->failures.len ? "; also, " : "",
                   mb_buf_str(&choice->failures));
}

int mb_inventory_read_source(struct mb_inventory *inventory, const char *source, bool is_list,
                             const struct mb_source_reader *reader, struct mb_error *err)
{
    struct choice choice = {
        inventory, source, mb_config_list(inventory->config, MB_CFG_INVENTORY_ENABLED), {0}};
    int status = mb_inventory_begin(inventory, source, is_list, err);

    if (status == 0)
        status = take_turns(&choice, reader, err);
    mb_buf_free(&choice.failures);
    return status < 0 ? -1 : 0;
}
