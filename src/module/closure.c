#include "module/closure.h"

#include "base/limits.h"
#include "base/text.h"

#define SIX MB_CORE_UTILS ".six"

struct walk {
    struct mb_finder *finder;
    const struct mb_module *module;
    struct mb_closure *closure; /* also the queue of modules to scan */
    size_t scanned;
    json_t *seen; /* the names in the closure */
};

/* A NULL `py_module` is a failure, already in `err`. */
static int add(struct walk *walk, const struct mb_py_module *py_module, struct mb_error *err)
{
    struct mb_closure *closure = walk->closure;

    if (!py_module)
        return -1;
    if (!py_module->source || json_object_get(walk->seen, py_module->name))
        return 0;
    if (closure->count + 3 >= MB_MAX_MEMBERS) /* a payload has three files of its own */
        return mb_fail(err, MB_ERR_LIMIT, "it needs more than the limit of %d files",
                       MB_MAX_MEMBERS);
    if (mb_json_set(walk->seen, py_module->name, json_true()) < 0 ||
        !mb_grow(&closure->py_modules, closure->count, sizeof(struct mb_py_module *)))
        return mb_fail_memory(err);
    closure->py_modules[closure->count++] = py_module;
    return 0;
}

static int add_parent(struct walk *walk, const struct mb_py_module *py_module, struct mb_error *err)
{
    const char *dot = strrchr(py_module->name, '.');

    if (!dot)
        return 0;
    mb_auto_free char *name = strndup(py_module->name, (size_t)(dot - py_module->name));
    if (!name)
        return mb_fail_memory(err);
    if (json_object_get(walk->seen, name))
        return 0;
    return add(walk, mb_py_module_package(walk->finder, walk->module->paths, name, py_module, err),
               err);
}

/* Adds nothing for a relative import that climbs out of the top package. */
static void add_absolute_name(struct mb_buf *name, const struct mb_py_module *importer,
                              const struct mb_import *import)
{
    if (import->level) {
        const char *end = importer->name + strlen(importer->name);
        for (unsigned up = import->level - importer->package; up > 0 && end; up--)
            end = memrchr(importer->name, '.', (size_t)(end - importer->name));
        if (!end)
            return;
        mb_buf_add(name, importer->name, (size_t)(end - importer->name));
        mb_buf_add_char(name, '.');
    }
    mb_buf_add_str(name, import->name);
}

static int fail_missing(const struct walk *walk, const struct mb_py_module *importer,
                        const struct mb_import *import, const char *name, struct mb_error *err)
{
    const char *path = importer->source->path;
    const char *remedy = !mb_utils_suffix(name) ? "only a collection's module_utils can be imported"
                         : mb_after(name, MB_CORE_UTILS)
                             ? "a helper of your own goes in module_utils/, beside library/"
                             : "install or upgrade that collection with ansible-galaxy";

    if (!path && importer->package)
        return mb_fail(err, MB_ERR_INPUT, "%s has moved to %s, which cannot be found; %s",
                       importer->name, name, remedy);
    return mb_fail(err, MB_ERR_INPUT, "%s:%zu: cannot find the import %s; %s",
                   path ? path : walk->module->path,
                   mb_source_line(importer->source, import->offset), name, remedy);
}

/* Whether `name` goes deeper than ansible_collections.namespace.name.plugins.kind. */
static bool is_deep_in_collection(const char *name)
{
    int dots = 0;

    for (const char *at = name; (at = strchr(at, '.')); at++)
        dots++;
    return mb_after(name, "ansible_collections.") && dots >= 5;
}

static int follow(struct walk *walk, const struct mb_py_module *importer,
                  const struct mb_import *import, struct mb_error *err)
{
    mb_auto_buf struct mb_buf name = {0};

    if (!import->level && !mb_after(import->name, "ansible"))
        return 0;
    add_absolute_name(&name, importer, import);
    if (!name.len || name.failed)
        return mb_buf_check(&name, err);
    if (mb_after(name.data, SIX ".")) /* it makes up its submodules as it loads */
        mb_buf_truncate(&name, strlen(SIX));
    if (mb_ends_with(name.data, ".*"))
        mb_buf_truncate(&name, name.len - 2);

    const char *suffix = mb_utils_suffix(name.data);
    if (!suffix && !import->from && !import->nested && is_deep_in_collection(name.data))
        return fail_missing(walk, importer, import, name.data, err);
    if (!suffix || !*suffix)
        return 0;
    struct mb_search_paths *paths = walk->module->paths;
    const struct mb_py_module *py_module =
        mb_py_module_find(walk->finder, paths, name.data, importer, err);
    /* The last part may be no file, but a name that the one above defines. */
    const char *last = strrchr(suffix, '.');
    if (py_module && !py_module->source && last != suffix) {
        mb_buf_truncate(&name, (size_t)(last - name.data));
        py_module = mb_py_module_find(walk->finder, paths, name.data, importer, err);
    }
    if (py_module && !py_module->source && !import->nested)
        return fail_missing(walk, importer, import, name.data, err);
    return add(walk, py_module, err);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp((*(const struct mb_py_module *const *)a)->file,
                  (*(const struct mb_py_module *const *)b)->file);
}

/* Adds all that the modules in the queue need, and sorts the closure from `first` on. */
static int complete(struct walk *walk, size_t first, struct mb_error *err)
{
    struct mb_closure *closure = walk->closure;

    while (walk->scanned < closure->count) {
        const struct mb_py_module *py_module = closure->py_modules[walk->scanned++];
        const struct mb_imports *imports = mb_source_imports(py_module->source, err);
        if (!imports || add_parent(walk, py_module, err) < 0)
            return -1;
        for (size_t i = 0; i < imports->count; i++)
            if (follow(walk, py_module, &imports->items[i], err) < 0)
                return -1;
    }
    qsort(closure->py_modules + first, closure->count - first, sizeof(struct mb_py_module *),
          compare_files);
    return 0;
}

static int add_core(struct walk *walk, struct mb_error *err)
{
    /* From 2.19 on there are all four, and the last three are loaded by name, unseen by a scan. */
    static const char *const names[] = {
        MB_CORE_UTILS ".basic",
        MB_CORE_UTILS "._internal._ansiballz._loader",
        MB_CORE_UTILS "._internal._json._profiles._module_legacy_c2m",
        MB_CORE_UTILS "._internal._json._profiles._module_legacy_m2c",
    };

    for (size_t i = 0; i < MB_COUNT(names); i++)
        if (add(walk, mb_py_module_find(walk->finder, walk->module->paths, names[i], NULL, err),
                err) < 0)
            return -1;
    return complete(walk, 0, err);
}

static int add_module(struct walk *walk, struct mb_error *err)
{
    struct mb_closure *closure = walk->closure;
    size_t first = closure->core_count = closure->count;
    const struct mb_py_module *module = mb_py_module_of_module(walk->finder, walk->module, err);

    if (add(walk, module, err) < 0 || complete(walk, first + 1, err) < 0)
        return -1;
    memmove(closure->py_modules + first, closure->py_modules + first + 1,
            (closure->count - first - 1) * sizeof(struct mb_py_module *));
    closure->py_modules[closure->count - 1] = module;
    return 0;
}

int mb_closure_of(struct mb_finder *finder, const struct mb_module *module,
                  struct mb_closure *closure, struct mb_error *err)
{
    json_auto_t *seen = json_object();
    struct walk walk = {.finder = finder, .module = module, .closure = closure, .seen = seen};

    if (!mb_finder_installation(finder, err))
        return mb_fail(err, MB_ERR_INPUT, "it needs Ansible's module_utils, but %s", err->message);
    if (add_core(&walk, err) == 0 && add_module(&walk, err) == 0)
        return 0;
    free(closure->py_modules);
    *closure = (struct mb_closure){0};
    return -1;
}
