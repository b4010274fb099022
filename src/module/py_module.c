#include "module/py_module.h"

#include "base/file.h"
#include "base/text.h"
#include "module/finder_internal.h"

#define COLLECTION_PREFIX "ansible_collections."
#define COLLECTION_UTILS ".plugins.module_utils"

static void destroy(void *item)
{
    struct mb_py_module *py_module = item;

    free(py_module->name);
    free(py_module->file);
    free(py_module);
}

void mb_py_modules_free(struct mb_table *py_modules)
{
    mb_table_free(py_modules, destroy);
}

/* Keeps a module like `model` under `key`, with this name. */
static struct mb_py_module *keep(struct mb_search_paths *paths, const char *key, const char *name,
                                 struct mb_py_module model, struct mb_error *err)
{
    struct mb_py_module *py_module = malloc(sizeof *py_module);
    mb_auto_buf struct mb_buf file = {0};

    mb_add_dotted_path(&file, name);
    mb_buf_drop_front(&file, 1);
    mb_buf_add_str(&file, model.package ? "/__init__.py" : ".py");
    if (py_module) {
        *py_module = model;
        py_module->name = strdup(name);
        py_module->file = mb_buf_take(&file);
        if (!py_module->name || !py_module->file)
            destroy(mb_take(&py_module));
    }
    return mb_table_adopt(&paths->py_modules, key, py_module, destroy, err);
}

/* A module whose source is known already. A NULL `source` is a failure, already in `err`. */
static const struct mb_py_module *with_source(struct mb_search_paths *paths, const char *name,
                                              struct mb_source *source, bool package,
                                              struct mb_error *err)
{
    if (!source)
        return NULL;
    mb_auto_free char *key = mb_format("%s %p", name, (void *)source);
    if (!key)
        return mb_fail_memory_null(err);
    const struct mb_py_module *known = mb_table_get(&paths->py_modules, key);
    return known ? known
                 : keep(paths, key, name,
                        (struct mb_py_module){.source = source, .package = package}, err);
}

static const struct mb_py_module *made_up(struct mb_finder *finder, struct mb_search_paths *paths,
                                          const char *name, const struct mb_buf *text,
                                          struct mb_error *err)
{
    if (mb_buf_check(text, err) < 0)
        return NULL;
    return with_source(paths, name, mb_source_make(&finder->sources, mb_buf_str(text), err), true,
                       err);
}

const char *mb_utils_suffix(const char *name)
{
    const char *suffix = mb_after(name, MB_CORE_UTILS), *rest = mb_after(name, COLLECTION_PREFIX);

    if (rest && mb_collection_len(rest))
        suffix = mb_after(rest + mb_collection_len(rest), COLLECTION_UTILS);
    return suffix && (!*suffix || *suffix == '.') ? suffix : NULL;
}

/* The collection that a helper's name puts it in, for the caller to free. */
static char *collection_of(const char *name)
{
    const char *rest = mb_after(name, COLLECTION_PREFIX);

    return rest ? strndup(rest, mb_collection_len(rest)) : strdup(MB_BUILTIN);
}

/* Sets the model's source if `dir` has this helper. A package beats a file. */
static int look_in(struct mb_finder *finder, const char *dir, const char *name,
                   struct mb_py_module *model, struct mb_error *err)
{
    mb_auto_buf struct mb_buf path = {0};

    mb_buf_add_str(&path, dir);
    mb_add_dotted_path(&path, mb_utils_suffix(name) + 1);
    size_t stem = path.len;
    mb_buf_add_str(&path, "/__init__.py");
    model->package = mb_is_file(mb_buf_str(&path));
    if (!model->package) {
        mb_buf_truncate(&path, stem);
        /* In a collection any folder is a package. */
        model->package = mb_after(name, COLLECTION_PREFIX) && mb_is_dir(mb_buf_str(&path));
        if (model->package)
            return (model->source = mb_source_make(&finder->sources, "", err)) ? 0 : -1;
        mb_buf_add_str(&path, ".py");
    }
    if (path.failed || !(model->package || mb_is_file(path.data)))
        return mb_buf_check(&path, err);
    return (model->source = mb_source_read(&finder->sources, path.data, err)) ? 0 : -1;
}

static const struct mb_py_module *on_disk(struct mb_finder *finder, struct mb_search_paths *paths,
                                          const char *collection, const char *name,
                                          struct mb_error *err)
{
    const struct mb_py_module *known = mb_table_get(&paths->py_modules, name);
    const struct mb_strv *loose = &paths->loose[MB_PLUGIN_MODULE_UTILS];
    bool core = mb_streq(collection, MB_BUILTIN);
    mb_auto_buf struct mb_buf dir = {0};
    struct mb_py_module model = {0};

    if (known)
        return known;
    for (size_t i = 0; core && i < loose->count && !model.source; i++)
        if (look_in(finder, loose->items[i], name, &model, err) < 0)
            return NULL;
    if (!model.source) {
        model.from_ansible = core;
        if (mb_plugin_dir(finder, paths, collection, MB_PLUGIN_MODULE_UTILS, &dir, err) < 0 ||
            (dir.len && look_in(finder, dir.data, name, &model, err) < 0))
            return NULL;
    }
    return keep(paths, name, name, model, err);
}

/* The module that routing puts in the place of `py_module`, which may be that one itself. */
static const struct mb_py_module *routed(struct mb_finder *finder, struct mb_search_paths *paths,
                                         const char *collection,
                                         const struct mb_py_module *py_module, struct mb_error *err)
{
    mb_auto_buf struct mb_buf target = {0}, text = {0};
    struct mb_route route;

    if (mb_route(finder, paths, collection, MB_PLUGIN_MODULE_UTILS,
                 mb_utils_suffix(py_module->name) + 1, &route, err) < 0)
        return NULL;
    if (!route.redirect)
        return py_module;
    int len = (int)mb_collection_len(route.redirect);
    if (mb_after(route.redirect, COLLECTION_PREFIX))
        mb_buf_add_str(&target, route.redirect);
    else if (mb_after(route.redirect, MB_BUILTIN "."))
        mb_buf_printf(&target, MB_CORE_UTILS "%s", route.redirect + len);
    else
        mb_buf_printf(&target, COLLECTION_PREFIX "%.*s" COLLECTION_UTILS "%s", len, route.redirect,
                      route.redirect + len);
    mb_buf_printf(&text, "import sys\nimport %s\nsys.modules[__name__] = sys.modules['%s']\n",
                  mb_buf_str(&target), mb_buf_str(&target));
    text.failed |= target.failed;
    return made_up(finder, paths, py_module->name, &text, err);
}

/* Whether a name that is not among Ansible's helpers could have moved to a collection. It spares
 * nearly every run hundreds of searches of Ansible's routing file. */
static bool may_have_moved(struct mb_finder *finder, struct mb_search_paths *paths,
                           const char *name, const struct mb_py_module *importer)
{
    struct mb_error ignored;

    if (!importer || importer->from_ansible)
        return false;
    mb_auto_free char *above = strndup(name, (size_t)(strrchr(name, '.') - name));
    if (!above || mb_streq(above, MB_CORE_UTILS))
        return true;
    const struct mb_py_module *parent = on_disk(finder, paths, MB_BUILTIN, above, &ignored);
    return !parent || !parent->source || parent->package;
}

const struct mb_py_module *mb_py_module_find(struct mb_finder *finder,
                                             struct mb_search_paths *paths, const char *name,
                                             const struct mb_py_module *importer,
                                             struct mb_error *err)
{
    mb_auto_free char *collection = collection_of(name);

    if (!collection)
        return mb_fail_memory_null(err);
    const struct mb_py_module *py_module = on_disk(finder, paths, collection, name, err);
    /* A collection's routing beats its files, but files beat Ansible's own routing. */
    if (!py_module || (mb_streq(collection, MB_BUILTIN) &&
                       (py_module->source || !may_have_moved(finder, paths, name, importer))))
        return py_module;
    return routed(finder, paths, collection, py_module, err);
}

const struct mb_py_module *mb_py_module_package(struct mb_finder *finder,
                                                struct mb_search_paths *paths, const char *name,
                                                const struct mb_py_module *child,
                                                struct mb_error *err)
{
    const char *suffix = mb_utils_suffix(name);
    mb_auto_buf struct mb_buf text = {0};

    if (suffix && *suffix) {
        const struct mb_py_module *py_module = mb_py_module_find(finder, paths, name, child, err);
        if (!py_module || py_module->source)
            return py_module;
    } else if (mb_streq(name, "ansible")) {
        mb_buf_printf(&text, "__version__ = '%s'\n__author__ = 'Ansible, Inc.'\n",
                      finder->ansible->version);
    }
    return made_up(finder, paths, name, &text, err);
}

const struct mb_py_module *mb_py_module_of_module(struct mb_finder *finder,
                                                  const struct mb_module *module,
                                                  struct mb_error *err)
{
    const char *rest = module->source->text.data;
    mb_auto_buf struct mb_buf text = {0};

    for (const char *marker; (marker = strstr(rest, MB_COMMON_MARKER));) {
        mb_buf_add(&text, rest, (size_t)(marker - rest));
        mb_buf_add_str(&text, "from " MB_CORE_UTILS ".basic import *");
        rest = marker + strlen(MB_COMMON_MARKER);
    }
    if (text.len)
        mb_buf_add_str(&text, rest);
    if (mb_buf_check(&text, err) < 0)
        return NULL;
    struct mb_source *source =
        text.len ? mb_source_make(&finder->sources, text.data, err) : module->source;
    return with_source(module->paths, module->fqn, source, false, err);
}
