#include "module/finder_internal.h"

#include "base/file.h"
#include "base/text.h"
#include "module/py_module.h"

#define COLLECTIONS "ansible_collections"

static const struct {
    const char *beside_playbook, *in_ansible, *in_collection;
} folders[MB_PLUGIN_KINDS] = {
    [MB_PLUGIN_MODULE] = {"library", "modules", "modules"},
    [MB_PLUGIN_ACTION] = {"action_plugins", "plugins/action", "action"},
    [MB_PLUGIN_MODULE_UTILS] = {"module_utils", "module_utils", "module_utils"},
};

/* Adds dir/name if that is a folder, and then the folders in it, `depth` levels down. */
static void add_folder(struct mb_strv *list, const char *dir, const char *name, int depth)
{
    mb_auto_free char *path = mb_path_join(dir, name);
    mb_auto_free char *real = path && mb_is_dir(path) ? realpath(path, NULL) : NULL;
    mb_auto_strv struct mb_strv children = {0};
    struct mb_error ignored; /* a folder that cannot be listed offers nothing */

    list->failed |= !path;
    if (!real || mb_strv_has(list, real))
        return;
    mb_strv_add(list, real);
    if (depth > 0)
        mb_list_dir(real, &children, &ignored);
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i][0] != '.' && !mb_streq(children.items[i], "__pycache__"))
            add_folder(list, real, children.items[i], depth - 1);
}

static void add_folders(struct mb_strv *list, const struct mb_strv *dirs, const char *name,
                        int depth)
{
    for (size_t i = 0; dirs && i < dirs->count; i++)
        add_folder(list, dirs->items[i], name, depth);
}

static void gather(struct mb_search_paths *paths, const struct mb_finder *finder,
                   const struct mb_strv *dirs, const char *collection_root)
{
    struct mb_strv *roots = &paths->collection_roots;

    add_folders(&paths->loose[MB_PLUGIN_MODULE], &finder->option_dirs, "", 2);
    for (int kind = 0; kind < MB_PLUGIN_KINDS; kind++) {
        add_folders(&paths->loose[kind], dirs, folders[kind].beside_playbook, 0);
        add_folders(&paths->loose[kind], &finder->loose[kind], "",
                    kind == MB_PLUGIN_MODULE_UTILS ? 0 : 2);
    }
    if (collection_root)
        add_folder(roots, collection_root, "", 0);
    add_folders(roots, dirs, "collections/" COLLECTIONS, 0);
    for (size_t i = 0; i < finder->collection_dirs.count; i++) {
        const char *dir = finder->collection_dirs.items[i];
        bool is_root = mb_ends_with(dir, COLLECTIONS) || mb_ends_with(dir, COLLECTIONS "/");
        add_folder(roots, dir, is_root ? "" : COLLECTIONS, 0);
    }
    if (finder->ansible && !finder->skip_site_collections)
        add_folders(roots, &finder->ansible->site_dirs, COLLECTIONS, 0);
}

static void destroy(void *item)
{
    struct mb_search_paths *paths = item;

    for (int kind = 0; kind < MB_PLUGIN_KINDS; kind++)
        mb_strv_free(&paths->loose[kind]);
    mb_strv_free(&paths->collection_roots);
    mb_table_free(&paths->collections, free);
    mb_py_modules_free(&paths->py_modules);
    free(paths);
}

struct mb_search_paths *mb_search_paths_for(struct mb_finder *finder, const struct mb_strv *dirs,
                                            const char *collection_root, struct mb_error *err)
{
    mb_auto_buf struct mb_buf key = {0};

    if (!mb_finder_installation(finder, err) && err->code != MB_ERR_NOT_FOUND)
        return NULL;
    struct mb_search_paths *paths = calloc(1, sizeof *paths);
    if (!paths)
        return mb_fail_memory_null(err);
    gather(paths, finder, dirs, collection_root);
    for (int kind = 0; kind < MB_PLUGIN_KINDS; kind++) {
        mb_strv_join(&paths->loose[kind], "\n", &key);
        mb_buf_add_str(&key, "\n\n");
    }
    mb_strv_join(&paths->collection_roots, "\n", &key);
    if (mb_buf_check(&key, err) == 0 && !mb_table_get(&finder->paths, key.data))
        return mb_table_adopt(&finder->paths, key.data, paths, destroy, err);
    destroy(paths);
    return key.failed ? NULL : mb_table_get(&finder->paths, key.data);
}

void mb_search_paths_free(struct mb_table *paths)
{
    mb_table_free(paths, destroy);
}

void mb_add_dotted_path(struct mb_buf *path, const char *name)
{
    mb_buf_add_char(path, '/');
    for (; *name; name++)
        mb_buf_add(path, *name == '.' ? "/" : name, 1);
}

size_t mb_collection_len(const char *name)
{
    const char *first = strchr(name, '.'), *second = first ? strchr(first + 1, '.') : NULL;

    if (!second || first == name || strstr(name, "..") || mb_ends_with(name, ".") ||
        strchr(name, '/'))
        return 0;
    return (size_t)(second - name);
}

const char *mb_collection_dir(struct mb_search_paths *paths, const char *collection,
                              struct mb_error *err)
{
    const char *known = mb_table_get(&paths->collections, collection);
    struct mb_buf dir = {0};

    if (known)
        return known;
    for (size_t i = 0; i < paths->collection_roots.count && !dir.len; i++) {
        mb_buf_add_str(&dir, paths->collection_roots.items[i]);
        mb_add_dotted_path(&dir, collection);
        if (!mb_is_dir(mb_buf_str(&dir)))
            mb_buf_truncate(&dir, 0);
    }
    return mb_table_adopt(&paths->collections, collection, mb_buf_take(&dir), free, err);
}

int mb_plugin_dir(struct mb_finder *finder, struct mb_search_paths *paths, const char *collection,
                  enum mb_plugin_kind kind, struct mb_buf *dir, struct mb_error *err)
{
    if (!mb_streq(collection, MB_BUILTIN)) {
        const char *top = mb_collection_dir(paths, collection, err);
        if (!top)
            return -1;
        if (*top)
            mb_buf_printf(dir, "%s/plugins/%s", top, folders[kind].in_collection);
    } else if (finder->ansible) {
        mb_buf_printf(dir, "%s/ansible/%s", finder->ansible->root, folders[kind].in_ansible);
    }
    return mb_buf_check(dir, err);
}
