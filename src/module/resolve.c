/* From a name as the user wrote it, through redirects, to a module's file and its action plugin. */
#include "module/finder_internal.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

struct search {
    struct mb_finder *finder;
    struct mb_search_paths *paths;
    enum mb_plugin_kind kind;
    bool skip_builtin_routing;

    struct mb_buf name; /* the full name reached so far */
    bool redirected;
    const char *action_plugin; /* from a module's route */
    bool found;
    struct mb_source *source; /* a module's */
    enum mb_style style;
};

static void search_free(struct search *search)
{
    mb_buf_free(&search->name);
}

#define auto_search __attribute__((cleanup(search_free)))

static bool can_run(const struct search *search)
{
    return search->found && search->style < MB_STYLE_POWERSHELL;
}

/* Takes this file, unless the one in hand is better: POSIX code, then Windows code, then docs. */
static int consider(struct search *search, const char *path, struct mb_error *err)
{
    if (!path)
        return mb_fail_memory(err);
    if (can_run(search) || !mb_is_file(path))
        return 0;
    if (search->kind == MB_PLUGIN_MODULE) {
        struct mb_source *source = mb_source_read(&search->finder->sources, path, err);
        if (!source)
            return -1;
        enum mb_style style = mb_ends_with(path, ".ps1")
                                  ? MB_STYLE_POWERSHELL
                                  : mb_style_of(source->text.data, source->text.len);
        if (search->found && style >= search->style)
            return 0;
        search->source = source;
        search->style = style;
    }
    search->found = true;
    return 0;
}

/* Looks for STEM.py, and for a module also STEM with any other extension or none. */
static int look_for_stem(struct search *search, const char *stem, struct mb_error *err)
{
    mb_auto_free char *python = mb_format("%s.py", stem), *dir = mb_dirname(stem);
    mb_auto_strv struct mb_strv files = {0};
    const char *name = mb_basename(stem);

    if (consider(search, dir ? python : NULL, err) < 0)
        return -1;
    if (can_run(search) || search->kind != MB_PLUGIN_MODULE || !mb_is_dir(dir))
        return 0;
    if (mb_list_dir(dir, &files, err) < 0)
        return -1;
    for (size_t i = 0; i < files.count; i++) {
        /* A leading underscore is the old way to mark a module as deprecated. */
        const char *file = files.items[i] + (files.items[i][0] == '_' && name[0] != '_');
        if (!mb_after(file, name) || mb_module_stem(file) != strlen(name))
            continue;
        mb_auto_free char *path = mb_path_join(dir, files.items[i]);
        if (consider(search, path, err) < 0)
            return -1;
    }
    return 0;
}

static int look_in_collection(struct search *search, const char *collection, const char *name,
                              struct mb_error *err)
{
    mb_auto_buf struct mb_buf stem = {0};

    if (mb_plugin_dir(search->finder, search->paths, collection, search->kind, &stem, err) < 0)
        return -1;
    if (!stem.len)
        return 0;
    mb_add_dotted_path(&stem, name);
    return mb_buf_check(&stem, err) < 0 ? -1 : look_for_stem(search, stem.data, err);
}

static int look_in_loose_dirs(struct search *search, const char *name, struct mb_error *err)
{
    const struct mb_strv *dirs = &search->paths->loose[search->kind];

    for (size_t i = 0; i < dirs->count && !search->found; i++) {
        mb_auto_free char *stem = mb_path_join(dirs->items[i], name);
        if (!stem)
            return mb_fail_memory(err);
        if (look_for_stem(search, stem, err) < 0)
            return -1;
    }
    return 0;
}

/* Looks under the current name. If the search goes on under another, adds that one to `next`. */
static int step(struct search *search, struct mb_buf *next, struct mb_error *err)
{
    size_t len = mb_collection_len(search->name.data);
    mb_auto_free char *collection = strndup(search->name.data, len);
    const char *name = search->name.data + len + 1;
    struct mb_route route;

    if (!collection)
        return mb_fail_memory(err);
    if (mb_streq(collection, MB_LEGACY)) {
        int status = look_in_loose_dirs(search, name, err);
        if (!search->found)
            mb_buf_printf(next, MB_BUILTIN ".%s", name);
        return status;
    }
    /* Ansible's own routing file speaks only of names that it has no file for. */
    bool builtin = mb_streq(collection, MB_BUILTIN);
    if (builtin && look_in_collection(search, collection, name, err) < 0)
        return -1;
    if (builtin && (search->found || search->skip_builtin_routing))
        return 0;
    if (mb_route(search->finder, search->paths, collection, search->kind, name, &route, err) < 0)
        return -1;
    if (route.action_plugin)
        search->action_plugin = route.action_plugin;
    if (!route.redirect)
        return builtin ? 0 : look_in_collection(search, collection, name, err);
    search->redirected = true;
    mb_buf_add_str(next, route.redirect);
    return 0;
}

static int follow(struct search *search, const char *full_name, struct mb_error *err)
{
    mb_buf_free(&search->name);
    mb_buf_add_str(&search->name, full_name);
    if (!mb_collection_len(full_name))
        return mb_buf_check(&search->name, err);
    for (int hops = 0; hops < MB_MAX_REDIRECTS; hops++) {
        mb_auto_buf struct mb_buf next = {0};
        if (mb_buf_check(&search->name, err) < 0 || step(search, &next, err) < 0)
            return -1;
        if (!next.len)
            return mb_buf_check(&next, err);
        mb_buf_truncate(&search->name, 0);
        mb_buf_add_str(&search->name, next.data);
    }
    return mb_fail(err, MB_ERR_INPUT, "the redirects from %s go round in a loop, through %s",
                   full_name, mb_buf_str(&search->name));
}

/* The modules of these network platforms all go through one action plugin, named after it. */
static int follow_platform(struct search *action, const char *module, struct mb_error *err)
{
    static const char *const platforms[] = {
        "aireos", "aruba", "asa",   "bigip", "ce",    "dellos10", "dellos6", "dellos9",
        "enos",   "eos",   "exos",  "ios",   "iosxr", "ironware", "junos",   "netconf",
        "nxos",   "onyx",  "slxos", "sros",  "voss",  "vyos",     NULL,
    };
    const char *short_name = strrchr(module, '.') + 1;
    mb_auto_free char *platform = strndup(short_name, strcspn(short_name, "_"));
    mb_auto_free char *name =
        platform ? mb_format("%.*s.%s", (int)mb_collection_len(module), module, platform) : NULL;

    if (!name)
        return mb_fail_memory(err);
    return mb_one_of(platform, platforms) ? follow(action, name, err) : 0;
}

static int find_action(struct search *action, const struct search *file, const char *full_name,
                       struct mb_error *err)
{
    action->skip_builtin_routing = file->found && !file->redirected;
    if (follow(action, file->action_plugin ? file->action_plugin : full_name, err) < 0)
        return -1;
    if (!file->found)
        return 0;
    /* A plugin that routing names is needed, whether or not it is installed. */
    action->found |= file->action_plugin || action->redirected;
    if (!action->found && file->redirected && follow(action, file->name.data, err) < 0)
        return -1;
    return action->found ? 0 : follow_platform(action, file->name.data, err);
}

static char *python_name(const char *name)
{
    int len = (int)mb_collection_len(name);

    if (mb_after(name, MB_BUILTIN "."))
        return mb_format("ansible.modules%s", name + len);
    if (mb_after(name, MB_LEGACY "."))
        return strdup(name);
    return mb_format("ansible_collections.%.*s.plugins.modules%s", len, name, name + len);
}

static int describe(struct mb_module *module, const struct search *file, const char *action,
                    struct mb_error *err)
{
    if (file->name.failed || !(module->name = strdup(file->name.data)))
        return mb_fail_memory(err);
    module->short_name = strrchr(module->name, '.') + 1;
    module->builtin = mb_after(module->name, MB_BUILTIN ".") != NULL;
    module->style = file->source ? file->style : MB_STYLE_DOCUMENTATION;
    module->source = file->source;
    if (!(module->fqn = python_name(module->name)) ||
        (file->source && !(module->path = strdup(file->source->path))) ||
        (action && !(module->action = strdup(action))))
        return mb_fail_memory(err);
    return 0;
}

/* Leaves module->name NULL if there is nothing of this name, and then sets `moved_to` to where its
 * redirects led, if anywhere. */
static int try_name(struct mb_finder *finder, struct mb_module *module, const char *full_name,
                    struct mb_buf *moved_to, struct mb_error *err)
{
    auto_search struct search file = {finder, module->paths, .kind = MB_PLUGIN_MODULE};
    auto_search struct search action = {finder, module->paths, .kind = MB_PLUGIN_ACTION};

    if (!full_name)
        return mb_fail_memory(err);
    if (follow(&file, full_name, err) < 0 || find_action(&action, &file, full_name, err) < 0)
        return -1;
    if (!file.found && !action.found) {
        if (file.redirected && !moved_to->len)
            mb_buf_add_str(moved_to, file.name.data);
        return 0;
    }
    /* An action alone goes by its own name, under which there may be a module: yum is now dnf. */
    if (!file.found && follow(&file, action.name.data, err) < 0)
        return -1;
    module->borrows_action = file.action_plugin != NULL;
    return describe(module, file.found ? &file : &action, action.found ? action.name.data : NULL,
                    err);
}

int mb_resolve_name(struct mb_finder *finder, struct mb_module *module, const char *name,
                    const struct mb_strv *collections, struct mb_error *err)
{
    mb_auto_buf struct mb_buf moved_to = {0};
    size_t count = collections ? collections->count : 0;

    if (mb_collection_len(name) && try_name(finder, module, name, &moved_to, err) < 0)
        return -1;
    for (size_t i = 0; i <= count && !strchr(name, '.') && !module->name; i++) {
        mb_auto_free char *full =
            mb_format("%s.%s", i < count ? collections->items[i] : MB_LEGACY, name);
        if (try_name(finder, module, full, &moved_to, err) < 0)
            return -1;
    }
    if (module->name)
        return 0;
    mb_fail_unknown_module(finder, module->paths, moved_to.len ? moved_to.data : name,
                           !moved_to.len, err);
    return moved_to.len ? mb_fail_within(err, "%s is now %s", name, moved_to.data) : -1;
}

/* Names the module in the file at `path`, given as its components. Sets `root` if the file lies
 * in a collection, whose module_utils it will then expect. */
static void name_by_path(const struct mb_strv *parts, struct mb_buf *name, struct mb_buf *root)
{
    char *const *part = parts->items;
    size_t last = parts->count - 1, top = 0;

    while (top + 5 <= last &&
           !(mb_streq(part[top], "ansible_collections") && mb_streq(part[top + 3], "plugins") &&
             mb_streq(part[top + 4], "modules")))
        top++;
    if (top + 5 <= last) {
        for (size_t i = 0; i <= top; i++)
            mb_buf_printf(root, "/%s", part[i]);
        mb_buf_printf(name, "%s.%s.", part[top + 1], part[top + 2]);
        for (size_t i = top + 5; i < last; i++)
            mb_buf_printf(name, "%s.", part[i]);
    } else {
        mb_buf_add_str(name, MB_LEGACY ".");
    }
    const char *file = part[last], *extension = strrchr(file + 1, '.');
    for (; *file && file != extension; file++)
        mb_buf_add(name, *file == '.' ? "_" : file, 1);
}

/* A collection under development is often linked into ansible_collections, and only the path as it
 * was written shows that. Any other module goes by its `real` path. */
static int split_path(const char *path, const char *real, struct mb_strv *parts,
                      struct mb_error *err)
{
    mb_auto_free char *written = mb_absolute_path(path, err);

    if (!written)
        return -1;
    mb_auto_free char *target = realpath(written, NULL); /* ".." after a link may lead elsewhere */
    bool linked = mb_streq(target, real) && strstr(written, "/ansible_collections/");
    mb_strv_split(parts, linked ? written : real, "/");
    return mb_strv_check(parts, err);
}

int mb_resolve_path(struct mb_finder *finder, struct mb_module *module, const char *path,
                    const struct mb_strv *dirs, struct mb_error *err)
{
    auto_search struct search file = {finder, module->paths, .kind = MB_PLUGIN_MODULE};
    mb_auto_strv struct mb_strv parts = {0}, around = {0};
    mb_auto_buf struct mb_buf root = {0};
    mb_auto_free char *real = realpath(path, NULL);

    if (!real)
        return mb_fail_errno(err, "cannot open the module %s", path);
    if (consider(&file, real, err) < 0)
        return -1;
    if (!file.found)
        return mb_fail(err, MB_ERR_INPUT, "the module %s is not a file", path);
    if (split_path(path, real, &parts, err) < 0)
        return -1;
    name_by_path(&parts, &file.name, &root);

    /* A module in a library/ may use the module_utils/ beside that. */
    if (parts.count > 1 && mb_streq(parts.items[parts.count - 2], "library"))
        mb_strv_adopt(&around, mb_format("%.*s..", (int)(mb_basename(real) - real), real));
    if (dirs)
        mb_strv_add_all(&around, dirs);
    if (mb_strv_check(&around, err) < 0 || mb_buf_check(&root, err) < 0 ||
        !(module->paths = mb_search_paths_for(finder, &around, root.data, err)))
        return -1;
    return describe(module, &file, NULL, err);
}
