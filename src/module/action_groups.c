/* The groups of modules that a collection's routing file names, for module_defaults. */
#include "module/finder_internal.h"

#include "base/buf.h"

struct search {
    struct mb_finder *finder;
    const struct mb_module *module;
    const char *written; /* the module's name, as the task has it */
    bool validates;
    struct mb_strv seen; /* groups, which may extend one another in a circle */
};

static int search_group(struct search *search, const char *group, const char *home,
                        struct mb_error *err);

static char *full_name(const char *name, const char *collection)
{
    return mb_collection_len(name) ? strdup(name) : mb_format("%s.%s", collection, name);
}

static int search_entry(struct search *search, const json_t *entry, const char *collection,
                        struct mb_error *err)
{
    json_t *extended = json_object_get(json_object_get(entry, "metadata"), "extend_group");
    int found = 0;

    if (mb_json_is_string(entry)) {
        mb_auto_free char *name = full_name(json_string_value(entry), collection);

        if (!name)
            return mb_fail_memory(err);
        return mb_streq(name, search->module->name) || mb_streq(name, search->written);
    }
    if (mb_json_is_string(extended))
        return search_group(search, json_string_value(extended), collection, err);
    for (size_t i = 0; i < json_array_size(extended) && !found; i++)
        if (mb_json_is_string(json_array_get(extended, i)))
            found = search_group(search, json_string_value(json_array_get(extended, i)), collection,
                                 err);
    return found;
}

static void add_keys(struct mb_buf *out, const char *preface, json_t *mapping, const char *but)
{
    mb_auto_strv struct mb_strv keys = {0};

    for (void *at = json_object_iter(mapping); at; at = json_object_iter_next(mapping, at))
        if (!mb_streq(json_object_iter_key(at), but))
            mb_strv_add(&keys, json_object_iter_key(at));
    mb_strv_sort(&keys);
    mb_buf_add_str(out, preface);
    mb_strv_join(&keys, ", ", out);
}

/* Says what is wrong with an entry that names no module, if anything is. */
static void find_fault(json_t *entry, bool is_first, struct mb_buf *fault)
{
    json_t *metadata = json_object_get(entry, "metadata");
    const json_t *extended = json_object_get(metadata, "extend_group");

    if (!metadata || json_object_size(entry) > 1) {
        add_keys(fault, "The only expected key is metadata, but got keys: ", entry, NULL);
    } else if (!is_first) {
        mb_buf_add_str(fault, "The group contains multiple metadata entries.");
    } else if (!json_is_object(metadata)) {
        mb_buf_add_str(fault, "The metadata is not a dictionary. Got ");
        mb_json_add_str(fault, metadata);
    } else if (json_object_size(metadata) > (extended != NULL)) {
        add_keys(fault, "The metadata contains unexpected keys: ", metadata, "extend_group");
    } else if (extended && !json_is_array(extended) && !mb_json_is_string(extended)) {
        mb_buf_add_str(fault, "The metadata contains unexpected key types: extend_group is ");
        mb_json_add_str(fault, extended);
        mb_buf_add_str(fault, " (expected type list)");
    }
}

/* Such a group may lack modules that its author meant it to have. */
static void warn_of_faults(struct mb_finder *finder, const char *group, const json_t *members)
{
    for (size_t i = 0, seen = 0; i < json_array_size(members); i++) {
        mb_auto_buf struct mb_buf fault = {0};

        if (json_is_object(json_array_get(members, i)))
            find_fault(json_array_get(members, i), seen++ == 0, &fault);

        mb_auto_free char *text = fault.len
                                      ? mb_format("Invalid metadata was found for action_group %s "
                                                  "while loading module_defaults. %s",
                                                  group, mb_buf_str(&fault))
                                      : NULL;
        if (text && !json_object_get(finder->warned, text) &&
            mb_json_set(finder->warned, text, json_true()) == 0)
            mb_log(finder->log, MB_LOG_WARNING, NULL, "%s", text);
    }
}

static int search_group(struct search *search, const char *group, const char *home,
                        struct mb_error *err)
{
    mb_auto_free char *name = full_name(group, home);
    mb_auto_free char *collection = name ? strndup(name, mb_collection_len(name)) : NULL;
    const json_t *members;
    int found = 0;

    if (!collection)
        return mb_fail_memory(err);
    if (!*collection || mb_strv_has(&search->seen, name))
        return 0;
    mb_strv_add(&search->seen, name);
    if (mb_strv_check(&search->seen, err) < 0 ||
        mb_routing_group(search->finder, search->module->paths, collection,
                         name + strlen(collection) + 1, &members, err) < 0)
        return -1;
    if (search->validates)
        warn_of_faults(search->finder, name, members);
    for (size_t i = 0; i < json_array_size(members) && !found; i++)
        found = search_entry(search, json_array_get(members, i), collection, err);
    return found;
}

int mb_module_in_group(struct mb_finder *finder, const struct mb_module *module,
                       const char *written, const char *group, bool validates, struct mb_error *err)
{
    struct search search = {finder, module, written, validates, {0}};
    int found = search_group(&search, group, MB_BUILTIN, err);

    mb_strv_free(&search.seen);
    return found;
}
