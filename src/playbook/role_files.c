#include "playbook/role_files.h"

#include "base/file.h"
#include "config/config.h"
#include "inventory/vars_root.h"

static const char *const extensions[] = {".yml", ".yaml", ".json", "", NULL};

static char *real_dir(struct mb_loader *loader, char *candidate)
{
    mb_auto_free char *path = candidate;

    return mb_loader_allocated(loader, path) && mb_is_dir(path) ? realpath(path, NULL) : NULL;
}

/* `name` is NAMESPACE.COLLECTION.ROLE. */
static char *find_in_collection(struct mb_loader *loader, const char *play_dir, const char *name,
                                char **collection)
{
    const struct mb_strv *roots =
        mb_config_list(loader->project->options.config, MB_CFG_COLLECTIONS_PATH);
    const char *first = strchr(name, '.');
    const char *second = first ? strchr(first + 1, '.') : NULL;
    mb_auto_strv struct mb_strv dirs = {0};
    char *dir = NULL;

    if (!second || strchr(name, '/'))
        return NULL;
    mb_strv_adopt(&dirs, mb_path_join(play_dir, "collections"));
    mb_strv_add_all(&dirs, roots);
    mb_loader_allocated(loader, !dirs.failed);
    for (size_t i = 0; i < dirs.count && !dir; i++) {
        bool is_inner = mb_streq(mb_basename(dirs.items[i]), "ansible_collections");

        dir =
            real_dir(loader, mb_format("%s%s/%.*s/%.*s/roles/%s", dirs.items[i],
                                       is_inner ? "" : "/ansible_collections", (int)(first - name),
                                       name, (int)(second - first - 1), first + 1, second + 1));
    }
    if (dir && !(*collection = strndup(name, (size_t)(second - name))))
        mb_loader_allocated(loader, false);
    return dir;
}

void mb_role_search_dirs(const struct mb_loader *loader, const struct mb_node *node,
                         struct mb_strv *dirs)
{
    const struct mb_role *caller = mb_node_role(node->parent);

    mb_strv_adopt(dirs, mb_path_join(node->play->dir, "roles"));
    mb_strv_add_all(dirs, mb_config_list(loader->project->options.config, MB_CFG_ROLES_PATH));
    if (caller)
        mb_strv_adopt(dirs, mb_dirname(caller->dir));
    mb_strv_add(dirs, node->play->dir);
}

char *mb_find_role(struct mb_loader *loader, const struct mb_node *node, const char *name,
                   char **collection)
{
    mb_auto_strv struct mb_strv collections = {0};
    mb_auto_strv struct mb_strv dirs = {0};
    mb_auto_free char *expanded = mb_expand_home(name);
    char *dir = find_in_collection(loader, node->play->dir, name, collection);

    mb_node_collections(node, &collections);
    mb_role_search_dirs(loader, node, &dirs);
    if (!mb_loader_allocated(loader, expanded && !collections.failed && !dirs.failed))
        return dir;
    for (size_t i = 0; i < collections.count && !dir; i++) {
        mb_auto_free char *full = mb_format("%s.%s", collections.items[i], name);

        if (mb_loader_allocated(loader, full))
            dir = find_in_collection(loader, node->play->dir, full, collection);
    }
    for (size_t i = 0; i < dirs.count && !dir; i++)
        dir = real_dir(loader, mb_path_join(dirs.items[i], expanded));
    return dir ? dir : real_dir(loader, mb_take(&expanded));
}

static int add_folder(const char *dir, int depth, struct mb_strv *paths, struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};

    if (mb_list_nested_dir(dir, depth, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *dot = strrchr(name, '.');
        mb_auto_free char *path = mb_path_join(dir, name);

        if (name[0] == '.' || mb_ends_with(name, "~") || !mb_one_of(dot ? dot : "", extensions))
            continue;
        if (!path || !mb_is_dir(path))
            mb_strv_adopt(paths, mb_take(&path));
        else if (add_folder(path, depth + 1, paths, err) < 0)
            return -1;
    }
    return mb_strv_check(paths, err);
}

static int add_files(const char *role_dir, const char *part, const char *stem,
                     struct mb_strv *paths, struct mb_error *err)
{
    for (size_t i = 0; extensions[i] && !paths->count; i++) {
        mb_auto_free char *path = mb_format("%s/%s/%s%s", role_dir, part, stem, extensions[i]);

        if (!path || mb_is_file(path))
            mb_strv_adopt(paths, mb_take(&path));
        else if (!*extensions[i] && mb_is_dir(path))
            return add_folder(path, 0, paths, err);
    }
    return mb_strv_check(paths, err);
}

bool mb_role_files(struct mb_loader *loader, const struct mb_node *role, const char *part,
                   const char *stem, struct mb_strv *paths)
{
    struct mb_error err;

    if (add_files(role->role->dir, part, stem, paths, &err) == 0)
        return true;
    mb_refuse_error(loader, role->origin, &err);
    mb_strv_free(paths);
    return false;
}
