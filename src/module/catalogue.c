/* Every module there is: for listing them, and for guessing what a mistyped name meant. */
#include "module/finder_internal.h"

#include "base/file.h"
#include "base/text.h"

#define MAX_NESTING 4 /* folders within a collection's modules/ */

size_t mb_module_stem(const char *file)
{
    static const char *const not_code[] = {".bak", ".ini", ".md",  ".orig", ".pyc",  ".pyo", ".rpm",
                                           ".rst", ".swp", ".txt", ".yml",  ".yaml", NULL};
    const char *extension = strchr(file, '.');

    if (mb_after(file, "__") || mb_ends_with(file, "~"))
        return 0;
    if (!extension)
        return strlen(file);
    bool is_code = !strchr(extension + 1, '.') && !mb_one_of(extension, not_code);
    return is_code ? (size_t)(extension - file) : 0;
}

/* A folder that cannot be listed has nothing to offer. */
static void list_quietly(const char *dir, struct mb_strv *files)
{
    struct mb_error ignored;

    if (dir)
        mb_list_dir(dir, files, &ignored);
    else
        files->failed = true;
}

static void add_modules(struct mb_strv *names, const char *dir, const char *prefix, int nesting)
{
    mb_auto_strv struct mb_strv files = {0};

    list_quietly(prefix ? dir : NULL, &files);
    names->failed |= files.failed;
    for (size_t i = 0; i < files.count; i++) {
        const char *file = files.items[i];
        int len = (int)mb_module_stem(file);
        if (!len)
            continue;
        mb_auto_free char *name = mb_format("%s.%.*s", prefix, len, file);
        mb_auto_free char *path = mb_path_join(dir, file);
        if (file[len] || !path || !mb_is_dir(path))
            mb_strv_adopt(names, mb_take(&name));
        else if (nesting > 0)
            add_modules(names, path, name, nesting - 1);
    }
}

static void add_collection_names(struct mb_strv *collections, const char *root)
{
    mb_auto_strv struct mb_strv namespaces = {0};

    list_quietly(root, &namespaces);
    for (size_t i = 0; i < namespaces.count; i++) {
        mb_auto_free char *dir = mb_path_join(root, namespaces.items[i]);
        mb_auto_strv struct mb_strv names = {0};
        if (!strchr(namespaces.items[i], '.'))
            list_quietly(dir, &names);
        for (size_t j = 0; j < names.count; j++)
            mb_strv_adopt(collections, mb_format("%s.%s", namespaces.items[i], names.items[j]));
        collections->failed |= names.failed;
    }
    collections->failed |= namespaces.failed;
}

/* Adds full names, those that a short name can reach first. Some may come twice. */
static int add_all(struct mb_finder *finder, struct mb_search_paths *paths, struct mb_strv *names,
                   struct mb_error *err)
{
    mb_auto_strv struct mb_strv collections = {0};

    for (size_t i = 0; i < paths->loose[MB_PLUGIN_MODULE].count; i++)
        add_modules(names, paths->loose[MB_PLUGIN_MODULE].items[i], MB_LEGACY, 0);
    mb_strv_add(&collections, MB_BUILTIN);
    for (size_t i = 0; i < paths->collection_roots.count; i++)
        add_collection_names(&collections, paths->collection_roots.items[i]);
    for (size_t i = 0; i < collections.count; i++) {
        mb_auto_buf struct mb_buf dir = {0};
        if (mb_plugin_dir(finder, paths, collections.items[i], MB_PLUGIN_MODULE, &dir, err) < 0)
            return -1;
        if (dir.len)
            add_modules(names, dir.data, collections.items[i], MAX_NESTING);
    }
    names->failed |= collections.failed;
    return mb_strv_check(names, err);
}

int mb_list_modules(struct mb_finder *finder, const struct mb_strv *dirs, struct mb_strv *names,
                    struct mb_error *err)
{
    struct mb_search_paths *paths = mb_search_paths_for(finder, dirs, NULL, err);
    mb_auto_strv struct mb_strv all = {0};

    if (!paths || add_all(finder, paths, &all, err) < 0)
        return -1;
    mb_strv_sort(&all);
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || !mb_streq(all.items[i], all.items[i - 1]))
            mb_strv_add(names, all.items[i]);
    return mb_strv_check(names, err);
}

/* The likeliest of `names`, as the user should type it; NULL if none is close. */
static const char *closest(const struct mb_strv *names, const char *typed)
{
    struct mb_suggestion suggestion = {.typed =
                                           strrchr(typed, '.') ? strrchr(typed, '.') + 1 : typed};
    struct mb_suggestion in_full = {.typed = typed};
    const char *best = NULL, *best_in_full = NULL;

    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i], *short_name = strrchr(name, '.') + 1;
        bool reachable = mb_after(name, MB_BUILTIN ".") || mb_after(name, MB_LEGACY ".");
        size_t distance = best ? suggestion.distance : SIZE_MAX;
        mb_suggest(&suggestion, short_name);
        if (suggestion.best[0] && suggestion.distance < distance)
            best = reachable && suggestion.typed == typed ? short_name : name;
        if (suggestion.typed != typed)
            mb_suggest(&in_full, name);
        if (mb_streq(in_full.best, name))
            best_in_full = name;
    }
    return best_in_full ? best_in_full : best;
}

/* Says so if the trouble is a whole collection, or Ansible itself, that is missing. */
static int add_what_to_install(struct mb_buf *out, struct mb_finder *finder,
                               struct mb_search_paths *paths, const char *name,
                               struct mb_error *err)
{
    mb_auto_free char *collection = strndup(name, mb_collection_len(name));

    if (!collection)
        return mb_fail_memory(err);
    if (!*collection || mb_streq(collection, MB_BUILTIN) || mb_streq(collection, MB_LEGACY)) {
        if (!finder->ansible)
            mb_buf_printf(out, ", and %s", finder->ansible_error.message);
        return 0;
    }
    const char *dir = mb_collection_dir(paths, collection, err);
    if (dir && !*dir)
        mb_buf_printf(out,
                      ": its collection is not installed (ansible-galaxy collection install %s)",
                      collection);
    return dir ? 0 : -1;
}

int mb_fail_unknown_module(struct mb_finder *finder, struct mb_search_paths *paths,
                           const char *name, bool typed, struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};
    mb_auto_buf struct mb_buf advice = {0};

    if (add_what_to_install(&advice, finder, paths, name, err) < 0 ||
        (typed && add_all(finder, paths, &names, err) < 0))
        return -1;
    const char *guess = closest(&names, name);
    if (guess)
        mb_buf_printf(&advice, "; did you mean %s?", guess);
    else if (!advice.len)
        mb_buf_add_str(&advice, "; `modball modules` lists them, and -M adds a folder");
    return mb_fail(err, MB_ERR_NOT_FOUND, "there is no module named %s%s", name,
                   mb_buf_str(&advice));
}
