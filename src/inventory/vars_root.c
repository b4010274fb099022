#include "inventory/vars_root.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "config/config.h"
#include "data/loader.h"
#include "inventory/model.h"

static const char *const folder_names[] = {
    [MB_GROUP_VARS] = "group_vars", [MB_HOST_VARS] = "host_vars"};

struct mb_vars_root {
    struct mb_vars_root *next;
    const struct mb_config *config;
    char *dir;
    /* For each kind, once it is listed: from a group's or host's name to the path that holds its
     * variables, or to those variables once they are read. */
    json_t *entries[MB_COUNT(folder_names)];
};

struct mb_vars_root *mb_vars_root_open(struct mb_vars_root **known, const struct mb_config *config,
                                       const char *dir, struct mb_error *err)
{
    mb_auto_free char *absolute = mb_absolute_path(dir, err);
    struct mb_vars_root *root = *known;

    if (!absolute)
        return NULL;
    while (root && !mb_streq(root->dir, absolute))
        root = root->next;
    if (root)
        return root;
    if (!(root = malloc(sizeof *root)))
        return mb_fail_memory_null(err);
    *root = (struct mb_vars_root){.next = *known, .config = config, .dir = mb_take(&absolute)};
    return *known = root;
}

void mb_vars_roots_forget(struct mb_vars_root *known)
{
    for (; known; known = known->next) {
        json_decref(mb_take(&known->entries[MB_GROUP_VARS]));
        json_decref(mb_take(&known->entries[MB_HOST_VARS]));
    }
}

void mb_vars_roots_free(struct mb_vars_root *known)
{
    mb_vars_roots_forget(known);
    while (known) {
        mb_auto_free struct mb_vars_root *root = known;
        known = root->next;
        free(root->dir);
    }
}

const char *mb_vars_root_dir(const struct mb_vars_root *root)
{
    return root->dir;
}

bool mb_vars_root_has(const struct mb_vars_root *root, enum mb_vars_kind kind, const char *name)
{
    return json_object_get(root->entries[kind], name);
}

int mb_vars_root_add(struct mb_vars_root *root, enum mb_vars_kind kind, json_t *variables,
                     struct mb_error *err)
{
    if (!root->entries[kind])
        root->entries[kind] = json_object();
    return json_object_update(root->entries[kind], variables) < 0 ? mb_fail_memory(err) : 0;
}

int mb_list_nested_dir(const char *path, int depth, struct mb_strv *names, struct mb_error *err)
{
    if (depth > MB_MAX_FOLDER_DEPTH)
        return mb_fail(err, MB_ERR_LIMIT, "folders nest more than %d deep; does a link loop at %s?",
                       MB_MAX_FOLDER_DEPTH, path);
    return mb_list_dir(path, names, err);
}

/* A file's extension may also be empty. */
static const struct mb_strv *extensions_of(const struct mb_config *config)
{
    return mb_config_list(config, MB_CFG_YAML_EXTENSIONS);
}

static int read_file(const struct mb_config *config, const char *path,
                     struct mb_variables *variables, struct mb_error *err)
{
    json_auto_t *mapping = mb_load_yaml(mb_config_loader(config), path, NULL, err);

    if (!mapping)
        return -1;
    if (mb_json_truthy(mapping) && !json_is_object(mapping))
        return mb_fail(err, MB_ERR_INPUT, "%s:1: expected variables as `name: value`, not %s", path,
                       mb_json_kind(mapping));
    return mb_variables_merge(variables, mapping, err);
}

static int read_path(const struct mb_config *config, const char *path, int depth,
                     struct mb_variables *variables, struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};

    if (!mb_is_dir(path))
        return read_file(config, path, variables, err);
    if (mb_list_nested_dir(path, depth, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *extension = strrchr(name, '.');
        mb_auto_free char *inner = mb_path_join(path, name);
        if (!inner)
            return mb_fail_memory(err);
        if (*name == '.' || mb_ends_with(name, "~") ||
            (extension && (!mb_strv_has(extensions_of(config), extension) || mb_is_dir(inner))))
            continue;
        if (read_path(config, inner, depth + 1, variables, err) < 0)
            return -1;
    }
    return 0;
}

/* Enters each file that has this extension under the rest of its name, unless that is taken. */
static bool add_entries(json_t *entries, const char *folder, const struct mb_strv *files,
                        const char *extension)
{
    mb_auto_free char *ending =
        mb_format("%s%s", *extension && !strchr(extension, '.') ? "." : "", extension);

    for (size_t i = 0; ending && i < files->count; i++) {
        const char *file = files->items[i];
        if (!mb_ends_with(file, ending))
            continue;
        mb_auto_free char *name = strndup(file, strlen(file) - strlen(ending));
        if (!name || (!json_object_get(entries, name) &&
                      mb_json_set(entries, name, mb_json_format("%s/%s", folder, file)) < 0))
            return false;
    }
    return ending;
}

static json_t *list_entries(const struct mb_vars_root *root, enum mb_vars_kind kind,
                            struct mb_error *err)
{
    const struct mb_strv *extensions = extensions_of(root->config);
    mb_auto_free char *folder = mb_path_join(root->dir, folder_names[kind]);
    mb_auto_strv struct mb_strv files = {0};
    json_auto_t *entries = json_object();

    if (folder && mb_is_dir(folder) && mb_list_dir(folder, &files, err) < 0)
        return NULL;
    bool failed = !folder || !entries || !add_entries(entries, folder, &files, "");
    for (size_t i = 0; i < extensions->count && !failed; i++)
        failed = !add_entries(entries, folder, &files, extensions->items[i]);
    if (failed)
        mb_fail_memory(err);
    return failed ? NULL : json_incref(entries);
}

json_t *mb_vars_root_get(struct mb_vars_root *root, enum mb_vars_kind kind, const char *name,
                         struct mb_error *err)
{
    if (!root->entries[kind] && !(root->entries[kind] = list_entries(root, kind, err)))
        return NULL;
    json_t *entry = json_object_get(root->entries[kind], name);
    if (!json_is_string(entry))
        return entry ? entry : json_null();

    struct mb_variables variables = {.merges = mb_config_merges_hashes(root->config)};
    if (read_path(root->config, json_string_value(entry), 0, &variables, err) < 0) {
        json_decref(variables.mapping);
        return NULL;
    }
    entry = variables.mapping ? variables.mapping : json_null();
    if (mb_json_set(root->entries[kind], name, entry) == 0)
        return entry;
    return mb_fail_memory_null(err);
}
