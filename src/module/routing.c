/* Routing files say which names have moved, are deprecated or are gone. Parsing a large one takes
 * longer than all the rest of packing, so it waits for a name that the text mentions.
 */
#include "module/finder_internal.h"

#include "base/file.h"
#include "data/textfile.h"
#include "data/yaml.h"

#include <ctype.h>

struct routing_file {
    struct mb_buf text; /* empty if there is no such file */
    json_t *document;   /* NULL until it is needed */
};

static const struct {
    const char *section, *noun;
} kinds[MB_PLUGIN_KINDS] = {
    [MB_PLUGIN_MODULE] = {"modules", "module"},
    [MB_PLUGIN_ACTION] = {"action", "action"},
    [MB_PLUGIN_MODULE_UTILS] = {"module_utils", "module_utils"},
};

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '.';
}

static bool mentions(const struct mb_buf *text, const char *name)
{
    size_t len = strlen(name);

    for (const char *at = text->data; len && (at = strstr(at, name)); at++)
        if ((at == text->data || !is_name_byte(at[-1])) && !is_name_byte(at[len]))
            return true;
    return false;
}

static void destroy(void *item)
{
    struct routing_file *file = item;

    mb_buf_free(&file->text);
    json_decref(file->document);
    free(file);
}

void mb_routing_free(struct mb_table *files)
{
    mb_table_free(files, destroy);
}

static struct routing_file *read_once(struct mb_finder *finder, const char *path,
                                      struct mb_error *err)
{
    struct routing_file *file = mb_table_get(&finder->routing, path);

    if (file)
        return file;
    file = calloc(1, sizeof *file);
    if (file && mb_is_file(path) && mb_read_text(path, &file->text, err) < 0) {
        destroy(file);
        return NULL;
    }
    return mb_table_adopt(&finder->routing, path, file, destroy, err);
}

/* Sets *document to the routing file at `path`: borrowed, and NULL unless it mentions `name`. */
static int read_if_mentioned(struct mb_finder *finder, const char *path, const char *name,
                             const json_t **document, struct mb_error *err)
{
    struct routing_file *file = *path ? read_once(finder, path, err) : NULL;

    *document = NULL;
    if (!file)
        return *path ? -1 : 0;
    if (!file->document && file->text.len && mentions(&file->text, name) &&
        !(file->document = mb_yaml_parse(file->text.data, file->text.len, path, NULL, err)))
        return -1;
    *document = file->document;
    return 0;
}

/* "" if the collection is not installed. The caller frees it. */
static char *routing_path(struct mb_finder *finder, struct mb_search_paths *paths,
                          const char *collection, struct mb_error *err)
{
    bool builtin = mb_streq(collection, MB_BUILTIN);
    const char *top = !builtin          ? mb_collection_dir(paths, collection, err)
                      : finder->ansible ? finder->ansible->root
                                        : "";
    const char *below = builtin ? "ansible/config/ansible_builtin_runtime.yml" : "meta/runtime.yml";

    if (!top)
        return NULL;

    char *path = *top ? mb_path_join(top, below) : strdup("");
    return path ? path : mb_fail_memory_null(err);
}

int mb_routing_group(struct mb_finder *finder, struct mb_search_paths *paths,
                     const char *collection, const char *name, const json_t **members,
                     struct mb_error *err)
{
    mb_auto_free char *path = routing_path(finder, paths, collection, err);
    const json_t *document;

    if (!path || read_if_mentioned(finder, path, name, &document, err) < 0)
        return -1;
    *members = json_object_get(json_object_get(document, "action_groups"), name);
    return 0;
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

int mb_route(struct mb_finder *finder, struct mb_search_paths *paths, const char *collection,
             enum mb_plugin_kind kind, const char *name, struct mb_route *route,
             struct mb_error *err)
{
    mb_auto_free char *path = routing_path(finder, paths, collection, err);
    const json_t *document;

    *route = (struct mb_route){0};
    if (!path || read_if_mentioned(finder, path, name, &document, err) < 0)
        return -1;

    const json_t *routing = json_object_get(document, "plugin_routing");
    const json_t *entry = json_object_get(json_object_get(routing, kinds[kind].section), name);
    route->redirect = mb_json_get_string(entry, "redirect");
    route->action_plugin = mb_json_get_string(entry, "action_plugin");
    if (route->redirect && !mb_collection_len(route->redirect))
        return mb_fail(err, MB_ERR_INPUT,
                       "%s redirects %s to \"%s\", which is not a name like namespace.collection.x",
                       path, name, route->redirect);
    return heed_notices(finder, entry, collection, kind, name, err);
}
