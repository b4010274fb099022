/* Routing files say which names have moved, are deprecated or are gone. Ansible's own is large, so
 * a file is parsed only when a name needs it.
 */
#include "module/finder_internal.h"

#include "base/file.h"
#include "base/yaml.h"

static const struct {
    const char *section, *noun;
} kinds[MB_PLUGIN_KINDS] = {
    [MB_PLUGIN_MODULE] = {"modules", "module"},
    [MB_PLUGIN_ACTION] = {"action", "action"},
    [MB_PLUGIN_MODULE_UTILS] = {"module_utils", "module_utils"},
};

/* The file's plugin_routing, borrowed: JSON null if it has none, or does not exist. */
static const json_t *load(struct mb_finder *finder, const char *path, struct mb_error *err)
{
    json_t *routing = json_object_get(finder->routing, path);

    if (routing)
        return routing;
    json_auto_t *document = mb_is_file(path) ? mb_yaml_load(path, NULL, err) : json_null();
    if (!document)
        return NULL;
    routing = json_object_get(document, "plugin_routing");
    routing = routing ? routing : json_null();
    if (mb_json_set(finder->routing, path, json_incref(routing)) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    return routing;
}

/* Adds " in version 2.0.0 of COLLECTION: the authors' advice", or as much as `notice` says. */
static void add_details(struct mb_buf *out, const json_t *notice, const char *collection)
{
    const json_t *version = json_object_get(notice, "removal_version");
    const char *date = mb_json_get_string(notice, "removal_date");
    const char *advice = mb_json_get_string(notice, "warning_text");

    if (mb_json_truthy(version)) {
        mb_buf_add_str(out, " in version ");
        mb_json_add_str(out, version);
        mb_buf_printf(out, " of %s", collection);
    } else if (date) {
        mb_buf_printf(out, " in a release after %s", date);
    }
    if (advice)
        mb_buf_printf(out, ": %s", advice);
}

static int heed_notices(struct mb_finder *finder, const json_t *entry, const char *collection,
                        enum mb_plugin_kind kind, const char *name, struct mb_error *err)
{
    const json_t *tombstone = json_object_get(entry, "tombstone");
    const json_t *notice = tombstone ? tombstone : json_object_get(entry, "deprecation");
    mb_auto_buf struct mb_buf text = {0};

    if (!notice)
        return 0;
    mb_buf_printf(&text, "the %s %s.%s %s", kinds[kind].noun, collection, name,
                  tombstone ? "was removed" : "is deprecated, and will be removed");
    add_details(&text, notice, collection);
    if (mb_buf_check(&text, err) < 0)
        return -1;
    if (tombstone)
        return mb_fail(err, MB_ERR_INPUT, "%s", text.data);
    /* A module and its action share a name, and one warning does for both. */
    mb_auto_free char *key = mb_format("%s.%s", collection, name);
    if (key && !json_object_get(finder->warned, key))
        mb_log(finder->log, MB_LOG_WARNING, NULL, "%s", text.data);
    return key && mb_json_set(finder->warned, key, json_true()) == 0 ? 0 : mb_fail_memory(err);
}

int mb_route(struct mb_finder *finder, struct mb_places *places, const char *collection,
             enum mb_plugin_kind kind, const char *name, struct mb_route *route,
             struct mb_error *err)
{
    bool builtin = mb_streq(collection, MB_BUILTIN);
    const char *top = !builtin          ? mb_collection_dir(places, collection, err)
                      : finder->ansible ? finder->ansible->root
                                        : "";

    *route = (struct mb_route){0};
    if (!top || !*top)
        return top ? 0 : -1;
    mb_auto_free char *path = mb_path_join(
        top, builtin ? "ansible/config/ansible_builtin_runtime.yml" : "meta/runtime.yml");
    if (!path)
        return mb_fail_memory(err);
    const json_t *routing = load(finder, path, err);
    if (!routing)
        return -1;
    const json_t *entry = json_object_get(json_object_get(routing, kinds[kind].section), name);
    route->redirect = mb_json_get_string(entry, "redirect");
    route->action_plugin = mb_json_get_string(entry, "action_plugin");
    if (route->redirect && !mb_collection_len(route->redirect))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s redirects %s to \"%s\", which is not a name like namespace.collection.x",
                       path, name, route->redirect);
    return heed_notices(finder, entry, collection, kind, name, err);
}
