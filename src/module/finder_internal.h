/* What the parts of the finder share. */
#ifndef MB_MODULE_FINDER_INTERNAL_H
#define MB_MODULE_FINDER_INTERNAL_H

#include "module/finder.h"
#include "module/source.h"

#define MB_BUILTIN "ansible.builtin"
#define MB_LEGACY "ansible.legacy"

enum mb_plugin_kind {
    MB_PLUGIN_MODULE,
    MB_PLUGIN_ACTION,
    MB_PLUGIN_MODULE_UTILS,
    MB_PLUGIN_KINDS,
};

/* Folders to search, in order: absolute, and known to exist. Lookups whose extra folders hold
 * nothing of interest share one of these, and so share what has been found through it. */
struct mb_search_paths {
    struct mb_strv loose[MB_PLUGIN_KINDS]; /* of files that are in no collection */
    struct mb_strv collection_roots;       /* each is an ansible_collections folder */
    struct mb_table collections;           /* "namespace.name" to its folder, or to "" */
    struct mb_table py_modules;            /* see py_module.h */
};

struct mb_finder {
    char *ansible_root;
    struct mb_strv option_dirs, loose[MB_PLUGIN_KINDS], collection_dirs;
    bool skip_site_collections;
    struct mb_strv rejected; /* the names of modules */
    const struct mb_log *log;

    struct mb_installation *ansible;
    struct mb_error ansible_error; /* why `ansible` is NULL; MB_OK until we have looked */

    struct mb_table paths, sources, routing, answers;
    json_t *warned; /* the names whose deprecation has been told */
};

/* filters.c */

/* `path` may be NULL. */
int mb_filters_read(struct mb_finder *finder, const char *path, struct mb_error *err);
int mb_filters_check(const struct mb_finder *finder, const char *name, struct mb_error *err);

/* search_paths.c */

/* `dirs` may be NULL. So may `collection_root`, an ansible_collections folder to search first. */
struct mb_search_paths *mb_search_paths_for(struct mb_finder *finder, const struct mb_strv *dirs,
                                            const char *collection_root, struct mb_error *err);
void mb_search_paths_free(struct mb_table *paths);

/* The folder of the collection "namespace.name": "" if it is not installed, NULL on failure. */
const char *mb_collection_dir(struct mb_search_paths *paths, const char *collection,
                              struct mb_error *err);

/* Adds the folder that holds a collection's plugins of this kind; nothing if it is not installed.
 * MB_BUILTIN counts as a collection. */
int mb_plugin_dir(struct mb_finder *finder, struct mb_search_paths *paths, const char *collection,
                  enum mb_plugin_kind kind, struct mb_buf *dir, struct mb_error *err);

/* Adds a dotted name as a path: "/a/b" for a.b. */
void mb_add_dotted_path(struct mb_buf *path, const char *name);

/* The length of "namespace.name" in "namespace.name.rest"; 0 if `name` is not of that form. */
size_t mb_collection_len(const char *name);

/* routing.c */

struct mb_route {
    const char *redirect;      /* or NULL */
    const char *action_plugin; /* or NULL */
};

/* Looks `name` up in a collection's routing file. Warns of a deprecation, once, and fails on a
 * tombstone. */
int mb_route(struct mb_finder *finder, struct mb_search_paths *paths, const char *collection,
             enum mb_plugin_kind kind, const char *name, struct mb_route *route,
             struct mb_error *err);

/* Sets `*members` to the list of a collection's action group: borrowed, and NULL if there is none.
 */
int mb_routing_group(struct mb_finder *finder, struct mb_search_paths *paths,
                     const char *collection, const char *name, const json_t **members,
                     struct mb_error *err);

void mb_routing_free(struct mb_table *files);

/* catalogue.c */

/* The length of the name of the module in a file called `file`; 0 if it is not a module's file. */
size_t mb_module_stem(const char *file);

/* Fails with MB_ERR_NOT_FOUND, and the best advice there is. Only a name that the user `typed`,
 * and not one from a routing file, can be a misspelling. */
int mb_fail_unknown_module(struct mb_finder *finder, struct mb_search_paths *paths,
                           const char *name, bool typed, struct mb_error *err);

/* resolve.c. Both fill the zeroed `module`, all but `paths`, which the second may replace. */

int mb_resolve_name(struct mb_finder *finder, struct mb_module *module, const char *name,
                    const struct mb_strv *collections, struct mb_error *err);
int mb_resolve_path(struct mb_finder *finder, struct mb_module *module, const char *path,
                    const struct mb_strv *dirs, struct mb_error *err);

#endif
