/* The groups of modules that a collection's routing file names, for module_defaults. */
#include "module/finder_internal.h"

#include "base/buf.h"

struct search {
    struct mb_finder *finder;
    const struct mb_module *module;
    const char *written; /* the module's name, as the task has it */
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
    for (size_t i = 0; i < json_array_size(members) && !found; i++)
        found = search_entry(search, json_array_get(members, i), collection, err);
    return found;
}

int mb_module_in_group(struct mb_finder *finder, const struct mb_module *module,
                       const char *written, const char *group, struct mb_error *err)
{
    struct search search = {finder, module, written, {0}};
    int found = search_group(&search, group, MB_BUILTIN, err);

    mb_strv_free(&search.seen);
    return found;
}
