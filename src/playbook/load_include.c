/* Imports, which are loaded with the playbook, and includes, which are loaded when reached. */
#include "playbook/loader.h"

#include "base/file.h"
#include "config/config.h"
#include "playbook/role_files.h"
#include "template/template.h"

static void check_file_names(struct mb_loader *loader, const struct mb_node *node,
                             const json_t *args)
{
    static const char *const options[] = {"tasks_from", "vars_from", "defaults_from",
                                          "handlers_from"};

    for (size_t i = 0; i < MB_COUNT(options); i++) {
        const json_t *name = json_object_get(args, options[i]);

        if (name && !json_is_null(name) && !mb_json_is_string(name))
            mb_refuse(loader, node->origin, "Expected a string for %s but got %s", options[i],
                      mb_json_kind(name));
    }
}

static void check_options(struct mb_loader *loader, const struct mb_node *node, bool of_role)
{
    /* An import takes all but the first. */
    static const char *const for_tasks[] = {"apply", "file", "_raw_params", NULL};
    static const char *const for_role[] = {
        "apply",
        "name",
        "role",
        "tasks_from",
        "vars_from",
        "defaults_from",
        "public",
        "handlers_from",
        "allow_duplicates",
        "rolespec_validate",
        NULL,
    };

    mb_check_options(loader, node, node->args, node->module,
                     (of_role ? for_role : for_tasks) + !mb_node_is_include(node));
    check_file_names(loader, node, node->args);
    if (node->args_templates)
        mb_refuse(loader, node->origin, "the options of '%s' must be written out, not a template",
                  node->module);
}

static json_t *file_option(const json_t *args)
{
    json_t *file = json_object_get(args, "file");

    return file ? file : json_object_get(args, "_raw_params");
}

json_t *mb_role_option(const json_t *args)
{
    json_t *name = json_object_get(args, "name");

    return name ? name : json_object_get(args, "role");
}

/* Looks beside each file that led here, innermost first, and in the roles on the way. */
static char *find_task_file(struct mb_loader *loader, const struct mb_node *node, const char *name)
{
    const char *play_dir = node->play->dir;
    char *path = NULL;
    bool fine = true;

    for (; node->kind != MB_NODE_PLAY && !path; node = node->parent) {
        mb_auto_free char *dir = mb_dirname(node->origin.file);

        if (node->role)
            fine &= mb_try_file(&path, node->role->dir, "tasks", name) &&
                    mb_try_file(&path, node->role->dir, NULL, name);
        else
            fine &= dir && mb_try_file(&path, dir, NULL, name);
    }
    mb_loader_allocated(loader, fine && mb_try_file(&path, play_dir, NULL, name));
    return path;
}

static mb_waits void load_file(struct mb_loader *loader, struct mb_node *parent, const char *name)
{
    mb_auto_free char *path = find_task_file(loader, parent, name);

    if (!path) {
        loader->only_hosts_fail = true;
        mb_note_missing(loader);
        mb_refuse(loader, parent->origin,
                  "there is no file '%s' beside this one, in its role or beside the playbook",
                  name);
    } else if (mb_loader_descend(loader, parent)) {
        mb_load_task_file(loader, parent, &parent->body, path);
        loader->depth--;
        parent->included = mb_take(&path);
    }
}

static mb_waits void load_role(struct mb_loader *loader, struct mb_node *parent, json_t *args,
                               bool is_public)
{
    const json_t *option = json_object_get(args, "public");
    const struct mb_node *role = mb_load_role_call(loader, parent, args);
    struct mb_error err;

    check_file_names(loader, parent, args);
    if (option && mb_read_boolean(option, "public", &is_public, &err) < 0)
        mb_refuse_error(loader, parent->origin, &err);
    else if (role && (is_public || !mb_node_is_include(parent->parent)))
        mb_publish_role(loader, role, is_public);
}

/* Before ansible-core 2.15, an import's `vars` were the role's own, and so the whole play's. */
static void publish_import_vars(struct mb_loader *loader, const struct mb_node *import)
{
    struct mb_templar *templar = loader->project->options.templar;
    json_t *vars = mb_node_own(import, MB_KW_VARS);

    if (json_is_object(vars) && !loader->prechecking &&
        mb_templar_rules(templar) == MB_RULES_INSTALLED && mb_templar_installed_before(templar, 15))
        mb_loader_allocated(loader, json_object_update(import->play->role_vars, vars) == 0);
}

mb_waits void mb_load_import(struct mb_loader *loader, struct mb_node *import, bool of_role)
{
    check_options(loader, import, of_role);
    if (of_role) {
        struct mb_error err;
        json_auto_t *args = loader->evaluate(loader->vars, import, import->args, &err);
        bool is_public = !mb_config_bool(loader->project->options.config, MB_CFG_PRIVATE_ROLE_VARS);

        if (args)
            load_role(loader, import, args, is_public);
        else
            mb_refuse_error(loader, import->origin, &err);
        if (is_public)
            publish_import_vars(loader, import);
        return;
    }

    mb_auto_free char *name =
        mb_loader_name(loader, import, file_option(import->args), "a file to import");
    if (name)
        load_file(loader, import, name);
}

/* The keywords under `apply` are those of a block around all that is included. */
static struct mb_node *new_root(struct mb_loader *loader, struct mb_node *include)
{
    json_t *apply = json_object_get(include->args, "apply");
    struct mb_node *root = mb_node_root(include, MB_NODE_BLOCK, apply, include->origin);

    mb_loader_allocated(loader, root);
    return root;
}

mb_waits struct mb_node *mb_load_include(struct mb_loader *loader, struct mb_node *include,
                                         json_t *args, json_t *loop_vars)
{
    bool of_role = include->kind == MB_NODE_INCLUDE_ROLE;
    const json_t *name = of_role ? mb_role_option(args) : file_option(args);

    if (!mb_json_is_string(name)) {
        loader->only_hosts_fail = true;
        mb_refuse(loader, include->origin, "'%s' needs a name, as text", include->module);
        return NULL;
    }

    struct mb_node *root = new_root(loader, include);
    if (!root)
        return NULL;
    loader->is_running = !loader->prechecking;
    root->loop_vars = json_incref(loop_vars);
    if (of_role) {
        load_role(loader, root, args, false);
        mb_loader_allocated(loader, (root->included = strdup(json_string_value(name))));
    } else {
        load_file(loader, root, json_string_value(name));
    }
    return root;
}

static void check_apply(struct mb_loader *loader, struct mb_node *include)
{
    const json_t *apply = json_object_get(include->args, "apply");
    struct mb_node *block = apply ? new_root(loader, include) : NULL;

    if (block && json_is_object(apply))
        mb_check_keywords(loader, block, "apply", NULL);
    else if (block)
        mb_refuse(loader, include->origin, "'apply' must be a mapping of keywords");
    mb_node_release(block);
}

/* The file or role folder that an include names, if it exists yet. The caller frees it. */
static char *find_included(struct mb_loader *loader, const struct mb_node *include,
                           const char *name)
{
    mb_auto_free char *collection = NULL;

    if (include->kind == MB_NODE_INCLUDE_ROLE)
        return mb_find_role(loader, include, name, &collection);
    return find_task_file(loader, include, name);
}

/* Each is followed once, which also ends the recursion of a file that includes itself. */
static bool first_visit(struct mb_loader *loader, const char *path, const json_t *args)
{
    mb_auto_buf struct mb_buf key = {0};

    mb_buf_add_str(&key, path);
    mb_json_write(&key, args, 0);
    if (json_object_get(loader->project->checked_includes, mb_buf_str(&key)))
        return false;
    if (!loader->project->checked_includes)
        loader->project->checked_includes = json_object();
    return mb_loader_allocated(loader, !key.failed && mb_json_set(loader->project->checked_includes,
                                                                  key.data, json_true()) == 0);
}

/* Loads what the include will bring and throws it away, to find its faults before the run. */
static mb_waits void precheck(struct mb_loader *loader, struct mb_node *include, json_t *args,
                              const char *name)
{
    mb_auto_free char *path = find_included(loader, include, name);

    if (!first_visit(loader, path ? path : name, args))
        return;
    if (!path) {
        struct mb_error err;

        /* An earlier task may write it. */
        mb_fail(&err, MB_ERR_NOT_FOUND, "'%s' does not exist", name);
        mb_defer_fault(loader, include, include->origin, &err);
        return;
    }
    loader->prechecking++;
    mb_node_release(mb_load_include(loader, include, args, NULL));
    loader->prechecking--;
}

mb_waits void mb_check_include(struct mb_loader *loader, struct mb_node *include)
{
    bool of_role = include->kind == MB_NODE_INCLUDE_ROLE;
    const json_t *name = of_role ? mb_role_option(include->args) : file_option(include->args);
    json_auto_t *args = json_copy(include->args);

    check_options(loader, include, of_role);
    check_apply(loader, include);
    if (!mb_loader_allocated(loader, args))
        return;
    json_object_del(args, "apply");
    if (!mb_json_is_string(name))
        mb_refuse(loader, include->origin, "'%s' needs a name, as text", include->module);
    else if (!mb_has_template(args) && !loader->is_running)
        precheck(loader, include, args, json_string_value(name));
}
