/* Each use of a role is loaded afresh, under the node that uses it, so that its tasks and handlers
 * inherit that use's keywords and parameters. */
#include "playbook/role_files.h"

#include "base/file.h"
#include "config/config.h"
#include "data/json_merge.h"
#include "playbook/role_spec.h"
#include "template/template.h"

/* A role that is being loaded. */
struct use {
    struct mb_loader *loader;
    struct mb_node *node;
    struct mb_role *role;
    json_t *call; /* the options of import_role or include_role, or NULL */
    bool allow_duplicates;
};

static void merge(struct mb_loader *loader, json_t *into, json_t *more)
{
    if (json_is_object(more))
        mb_loader_allocated(
            loader, mb_json_combine(into, more,
                                    mb_config_merges_hashes(loader->project->options.config)) == 0);
}

/* `option` is tasks_from or its like, which names another file than main. */
static void find_part(const struct use *use, const char *part, const char *option,
                      struct mb_strv *paths)
{
    const char *stem = option ? mb_json_get_string(use->call, option) : NULL;

    if (mb_role_files(use->loader, use->node, part, stem ? stem : "main", paths) && stem &&
        !paths->count && !mb_streq(stem, "main"))
        mb_refuse(use->loader, use->node->origin, "%s: there is no '%s' in %s/%s", option, stem,
                  use->role->dir, part);
}

static void load_variables(const struct use *use, const char *part, const char *option,
                           json_t *into)
{
    mb_auto_strv struct mb_strv paths = {0};

    find_part(use, part, option, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        json_t *variables = mb_loader_variables(use->loader, paths.items[i]);

        merge(use->loader, into, variables);
    }
}

static mb_waits void load_tasks(const struct use *use, const char *part, const char *option,
                                struct mb_nodes *list)
{
    mb_auto_strv struct mb_strv paths = {0};

    find_part(use, part, option, &paths);
    for (size_t i = 0; i < paths.count; i++)
        mb_load_task_file(use->loader, use->node, list, paths.items[i]);
}

static json_t *read_meta(const struct use *use, const char *stem)
{
    mb_auto_strv struct mb_strv paths = {0};

    mb_role_files(use->loader, use->node, "meta", stem, &paths);
    return paths.count ? mb_loader_variables(use->loader, paths.items[0]) : NULL;
}

static void read_flag(const struct use *use, const json_t *mapping, const char *key, bool *flag)
{
    const json_t *value = json_object_get(mapping, key);
    struct mb_error err;

    if (value && !json_is_null(value) && mb_read_boolean(value, key, flag, &err) < 0)
        mb_refuse_error(use->loader, use->node->origin, &err);
}

static mb_waits void load_dependencies(const struct use *use, json_t *meta)
{
    const struct mb_origins *origins = &use->loader->project->documents.origins;
    json_t *entries = json_object_get(meta, "dependencies");
    struct mb_role *role = use->role;
    size_t index;
    json_t *entry;

    if (mb_json_truthy(entries) && !json_is_array(entries))
        mb_refuse(use->loader, mb_origin_of_member(origins, meta, "dependencies"),
                  "'dependencies' must be a list");
    json_array_foreach(entries, index, entry) {
        const struct mb_node *node = mb_load_role_entry(
            use->loader, use->node, entry, mb_origin_of_element(origins, entries, index));

        if (!node)
            continue;
        merge(use->loader, role->dependency_defaults, node->role->dependency_defaults);
        merge(use->loader, role->dependency_defaults, node->role->defaults);
        merge(use->loader, role->dependency_vars, node->role->dependency_vars);
        merge(use->loader, role->dependency_vars, node->role->vars);
    }
}

/* Adds the task that checks the role's variables, if it states what they must be. */
static void add_validation(const struct use *use, const json_t *meta)
{
    const json_t *file = read_meta(use, "argument_specs");
    const json_t *specs = json_object_get(file ? file : meta, "argument_specs");
    const char *entry_point = mb_json_get_string(use->call, "tasks_from");
    bool wanted = true;

    read_flag(use, use->call, "rolespec_validate", &wanted);
    if (wanted)
        mb_load_role_spec(use->loader, use->node, specs, entry_point ? entry_point : "main");
}

static void offer_plugins(const struct use *use)
{
    static const char *const folders[] = {"library", "module_utils", "action_plugins"};
    struct mb_strv *dirs = &use->node->play->module_dirs;
    struct mb_error err;

    for (size_t i = 0; i < MB_COUNT(folders); i++) {
        mb_auto_free char *path = mb_path_join(use->role->dir, folders[i]);

        if (mb_loader_allocated(use->loader, path) && mb_is_dir(path) &&
            !mb_strv_has(dirs, use->role->dir))
            mb_strv_add(dirs, use->role->dir);
    }
    mb_loader_allocated(use->loader, !dirs->failed);
    if (mb_templar_add_plugins(use->loader->project->options.templar, use->role->dir, &err) < 0 ||
        mb_inventory_add_plugins(use->loader->project->options.inventory, use->role->dir, &err) < 0)
        mb_refuse_error(use->loader, use->node->origin, &err);
}

/* Two uses of a role count as one unless they differ in any of these. */
static void identify(const struct use *use)
{
    const struct mb_node *outer = use->node->parent;
    const struct mb_node *caller = mb_node_is_include(outer->parent) ? outer->parent : outer;
    const json_t *traits[] = {
        use->call,
        use->role->parameters,
        mb_node_own(use->node, MB_KW_WHEN),
        mb_node_own(use->node, MB_KW_TAGS),
        mb_node_own(use->call ? caller : use->node, MB_KW_VARS),
        outer->loop_vars,
    };
    struct mb_buf identity = {0};

    mb_buf_add_str(&identity, use->role->dir);
    for (size_t i = 0; i < MB_COUNT(traits); i++) {
        mb_buf_add_char(&identity, ' ');
        if (mb_json_truthy(traits[i]))
            mb_json_write(&identity, traits[i], MB_JSON_SORTED);
    }
    use->role->identity = mb_buf_take(&identity);
    mb_loader_allocated(use->loader, use->role->identity);
}

static mb_waits void load_contents(struct use *use)
{
    static const char *const meta_keys[] = {
        "allow_duplicates", "argument_specs", "collections", "dependencies", "galaxy_info", NULL,
    };
    json_t *meta = read_meta(use, "main");

    mb_check_options(use->loader, use->node, meta, "a role's meta/main.yml", meta_keys);
    read_flag(use, use->call ? use->call : meta, "allow_duplicates", &use->allow_duplicates);
    mb_read_names(json_object_get(meta, "collections"), &use->role->collections);
    mb_loader_allocated(use->loader, !use->role->collections.failed);
    if (!use->allow_duplicates)
        identify(use);
    offer_plugins(use);
    load_variables(use, "defaults", "defaults_from", use->role->defaults);
    load_variables(use, "vars", "vars_from", use->role->vars);
    load_dependencies(use, meta);
    add_validation(use, meta);
    load_tasks(use, "tasks", "tasks_from", &use->node->body);
    load_tasks(use, "handlers", "handlers_from", &use->node->handlers);
}

static void refuse_missing(struct mb_loader *loader, const struct mb_node *node, const char *name)
{
    mb_auto_strv struct mb_strv dirs = {0};
    mb_auto_buf struct mb_buf places = {0};

    mb_role_search_dirs(loader, node, &dirs);
    mb_strv_join(&dirs, ", ", &places);
    loader->only_hosts_fail = true;
    mb_note_missing(loader);
    mb_refuse(loader, node->origin, "there is no role '%s' in %s", name, mb_buf_str(&places));
}

static char *make_uuid(void)
{
    uint16_t parts[8];
    struct mb_error ignored;

    if (mb_random_bytes(parts, sizeof parts, &ignored) < 0)
        return NULL;
    return mb_format("%04x%04x-%04x-%04x-%04x-%04x%04x%04x", parts[0], parts[1], parts[2], parts[3],
                     parts[4], parts[5], parts[6], parts[7]);
}

/* Gives the node its role, still empty. */
static struct mb_role *open_role(struct mb_loader *loader, struct mb_node *node, const char *name)
{
    mb_auto_free char *collection = NULL;
    mb_auto_free char *dir = mb_find_role(loader, node, name, &collection);

    if (!dir) {
        refuse_missing(loader, node, name);
        return NULL;
    }

    struct mb_role *role = node->role = malloc(sizeof *role);
    if (!mb_loader_allocated(loader, role))
        return NULL;
    *role = (struct mb_role){
        .name = collection ? mb_format("%s.%s", collection, mb_basename(dir)) : strdup(name),
        .in_collection = collection != NULL,
        .uuid = make_uuid(),
        .parameters = json_object(),
        .defaults = json_object(),
        .vars = json_object(),
        .dependency_defaults = json_object(),
        .dependency_vars = json_object(),
    };
    role->dir = mb_take(&dir);
    if (collection)
        mb_strv_add(&role->collections, collection);
    bool whole = role->name && role->uuid && role->parameters && role->defaults && role->vars &&
                 role->dependency_defaults && role->dependency_vars;
    return mb_loader_allocated(loader, whole) ? role : NULL;
}

static bool is_parameter(const struct mb_node *node, const char *key)
{
    return !mb_keyword_allowed(mb_keyword_find(key), node->place);
}

static mb_waits struct mb_node *load_role(struct mb_loader *loader, struct mb_node *node,
                                          const char *name, json_t *call)
{
    struct use use = {loader, node, open_role(loader, node, name), call, call != NULL};
    const char *key;
    json_t *value;

    if (!use.role || !mb_loader_descend(loader, node))
        return NULL;
    json_object_foreach(node->source, key, value) {
        if (!is_parameter(node, key) || mb_streq(key, "role"))
            continue;
        mb_loader_allocated(loader,
                            mb_json_set(use.role->parameters, key, json_incref(value)) == 0);
    }
    load_contents(&use);
    loader->depth--;
    return node;
}

mb_waits struct mb_node *mb_load_role_entry(struct mb_loader *loader, struct mb_node *parent,
                                            json_t *entry, struct mb_origin origin)
{
    json_t *source = json_is_object(entry) ? entry : NULL;
    json_t *written = source ? json_object_get(source, "role") : entry;
    struct mb_node *node =
        mb_loader_add(loader, parent, &parent->body, MB_NODE_ROLE, MB_ON_ROLE, source, origin);

    if (!node)
        return NULL;
    mb_check_keywords(loader, node, "a role", is_parameter);

    mb_auto_free char *name =
        mb_loader_name(loader, node, written ? written : mb_node_own(node, MB_KW_NAME), "a role");
    return name ? load_role(loader, node, name, NULL) : NULL;
}

mb_waits struct mb_node *mb_load_role_call(struct mb_loader *loader, struct mb_node *parent,
                                           json_t *args)
{
    const json_t *name = mb_role_option(args);

    if (!mb_json_is_string(name) || !*json_string_value(name)) {
        mb_refuse(loader, parent->origin, "expected the name of a role, under 'name'");
        return NULL;
    }

    struct mb_node *node = mb_loader_add(loader, parent, &parent->body, MB_NODE_ROLE, MB_ON_ROLE,
                                         NULL, parent->origin);
    return node ? load_role(loader, node, json_string_value(name), args) : NULL;
}

static void add_name(struct mb_loader *loader, json_t *names, const struct mb_role *role)
{
    if (!mb_json_lists(names, role->name))
        mb_loader_allocated(loader, json_array_append_new(names, mb_json_string(role->name)) == 0);
}

static void add_dependency_names(struct mb_loader *loader, const struct mb_node *node)
{
    for (size_t i = 0; i < node->body.count; i++) {
        const struct mb_node *inner = node->body.items[i];

        if (inner->role && inner->role->name) {
            add_name(loader, node->play->dependency_names, inner->role);
            add_dependency_names(loader, inner);
        }
    }
}

void mb_publish_role(struct mb_loader *loader, const struct mb_node *node, bool with_vars)
{
    const struct mb_role *role = node->role;
    struct mb_play *play = node->play;

    if (loader->prechecking)
        return;
    add_name(loader, play->role_names, role);
    add_dependency_names(loader, node);
    if (!with_vars)
        return;
    merge(loader, play->role_defaults, role->dependency_defaults);
    merge(loader, play->role_defaults, role->defaults);
    merge(loader, play->role_vars, role->dependency_vars);
    merge(loader, play->role_vars, role->vars);
}
