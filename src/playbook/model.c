#include "playbook/model.h"

#include "base/file.h"
#include "module/args.h"

static struct mb_node *new_node(struct mb_node *parent, enum mb_node_kind kind, unsigned place,
                                json_t *source, struct mb_origin origin)
{
    struct mb_node *node = malloc(sizeof *node);

    if (node)
        *node = (struct mb_node){
            .kind = kind,
            .place = place,
            .parent = parent,
            .origin = origin,
            .source = json_incref(source),
            .is_handler = parent && parent->is_handler,
            .play = parent ? parent->play : NULL,
        };
    return node;
}

struct mb_node *mb_node_add(struct mb_node *parent, struct mb_nodes *list, enum mb_node_kind kind,
                            unsigned place, json_t *source, struct mb_origin origin)
{
    if (!mb_grow(&list->items, list->count, sizeof(struct mb_node *)))
        return NULL;

    struct mb_node *node = new_node(parent, kind, place, source, origin);
    if (node) {
        node->is_handler |= list == &parent->handlers;
        list->items[list->count++] = node;
    }
    return node;
}

struct mb_node *mb_node_root(struct mb_node *parent, enum mb_node_kind kind, json_t *source,
                             struct mb_origin origin)
{
    struct mb_node *node = new_node(parent, kind, MB_ON_BLOCK, source, origin);

    if (node) {
        node->holds = 1;
        mb_node_hold(parent);
    }
    return node;
}

bool mb_play_open(struct mb_node *node, char *dir)
{
    struct mb_play *play = node->play = malloc(sizeof *play);

    if (!play) {
        free(dir);
        return false;
    }
    *play = (struct mb_play){
        .dir = dir,
        .role_defaults = json_object(),
        .role_vars = json_object(),
        .role_names = json_array(),
        .python_tasks = json_object(),
        .dependency_names = json_array(),
        .answers = json_object(),
        .vars_files = json_object(),
    };
    for (size_t i = 0; i < MB_SECTION_COUNT; i++)
        if (!mb_node_add(node, &node->body, MB_NODE_BLOCK, MB_ON_TASK, NULL, node->origin))
            return false;
    return dir && play->answers && play->role_defaults && play->role_vars && play->role_names &&
           play->python_tasks && play->dependency_names && play->vars_files;
}

static void free_role(struct mb_role *role)
{
    if (!role)
        return;
    free(role->name);
    free(role->dir);
    free(role->uuid);
    free(role->identity);
    json_decref(role->parameters);
    json_decref(role->defaults);
    json_decref(role->vars);
    json_decref(role->dependency_defaults);
    json_decref(role->dependency_vars);
    mb_strv_free(&role->collections);
    free(role);
}

static void free_play(struct mb_play *play)
{
    if (!play)
        return;
    free(play->dir);
    json_decref(play->role_defaults);
    json_decref(play->role_vars);
    json_decref(play->role_names);
    json_decref(play->python_tasks);
    mb_forecast_free(&play->forecast);
    json_decref(play->dependency_names);
    json_decref(play->answers);
    json_decref(play->vars_files);
    mb_strv_free(&play->module_dirs);
    free(play);
}

static void free_node(struct mb_node *node)
{
    struct mb_nodes *lists[] = {&node->body, &node->rescue, &node->always, &node->handlers};

    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            free_node(lists[i]->items[j]);
        free(lists[i]->items);
    }
    json_decref(node->source);
    json_decref(node->args);
    json_decref(node->args_templates);
    json_decref(node->parameters);
    json_decref(node->loop_vars);
    free(node->included);
    free(node->module);
    free_role(node->role);
    if (node->kind == MB_NODE_PLAY)
        free_play(node->play);
    free(node);
}

static struct mb_node *root_of(struct mb_node *node)
{
    while (node && !node->holds)
        node = node->parent;
    return node;
}

void mb_node_hold(struct mb_node *node)
{
    struct mb_node *root = root_of(node);

    if (root)
        root->holds++;
}

void mb_node_release(struct mb_node *node)
{
    struct mb_node *root = root_of(node);

    while (root && --root->holds == 0) {
        struct mb_node *outer = root_of(root->parent);

        free_node(root);
        root = outer;
    }
}

bool mb_node_is_include(const struct mb_node *node)
{
    return node->kind == MB_NODE_INCLUDE_TASKS || node->kind == MB_NODE_INCLUDE_ROLE;
}

bool mb_node_loops(const struct mb_node *node)
{
    return node->with || mb_node_own(node, MB_KW_LOOP);
}

const char *mb_meta_name(enum mb_meta meta)
{
    static const char *const names[MB_META_UNKNOWN + 1] = {
        [MB_META_NOOP] = "noop",
        [MB_META_FLUSH_HANDLERS] = "flush_handlers",
        [MB_META_END_HOST] = "end_host",
        [MB_META_END_BATCH] = "end_batch",
        [MB_META_END_PLAY] = "end_play",
        [MB_META_CLEAR_FACTS] = "clear_facts",
        [MB_META_RESET_CONNECTION] = "reset_connection",
        [MB_META_REFRESH_INVENTORY] = "refresh_inventory",
        [MB_META_END_ROLE] = "end_role",
        [MB_META_CLEAR_HOST_ERRORS] = "clear_host_errors",
    };

    return names[meta];
}

int mb_fail_unknown_meta(const struct mb_node *task, struct mb_error *err)
{
    const char *action = mb_json_get_string(task->args, MB_RAW_PARAMS);

    return mb_fail(err, MB_ERR_INPUT, "there is no 'meta: %s'; modball-play(5) lists the actions",
                   action ? action : "");
}

bool mb_meta_is_for_all(enum mb_meta meta)
{
    return meta == MB_META_END_BATCH || meta == MB_META_END_PLAY || meta == MB_META_CLEAR_FACTS ||
           meta == MB_META_CLEAR_HOST_ERRORS || meta == MB_META_REFRESH_INVENTORY;
}

bool mb_node_gathers(const struct mb_node *task)
{
    const char *module = mb_args_short_name(task->module);

    return mb_streq(module, "gather_facts") || mb_streq(module, "setup");
}

int mb_node_blame(const struct mb_node *node, struct mb_error *err)
{
    return node->origin.file ? mb_fail_within(err, "%s:%u", node->origin.file, node->origin.line)
                             : -1;
}

json_t *mb_node_own(const struct mb_node *node, enum mb_keyword keyword)
{
    if (!mb_keyword_allowed(keyword, node->place))
        return NULL;

    json_t *value = json_object_get(node->source, mb_keyword_name(keyword));
    return json_is_null(value) ? NULL : value;
}

const struct mb_node *mb_node_above(const struct mb_node *node)
{
    do
        node = node->parent;
    while (node && mb_node_is_include(node));
    return node;
}

const struct mb_role *mb_node_role(const struct mb_node *node)
{
    while (node && !node->role)
        node = node->parent;
    return node ? node->role : NULL;
}

const char *mb_role_short_name(const struct mb_role *role)
{
    return role->in_collection ? mb_basename(role->dir) : role->name;
}

void mb_node_add_name(const struct mb_node *node, struct mb_buf *out)
{
    const json_t *name = mb_node_own(node, MB_KW_NAME);

    if (mb_json_truthy(name))
        mb_json_add_str(out, name);
    else if (node->module)
        mb_buf_add_str(out, node->module);
}

void mb_node_add_full_name(const struct mb_node *node, struct mb_buf *out)
{
    const struct mb_role *role = mb_node_role(node);

    if (role)
        mb_buf_printf(out, "%s : ", role->name);
    mb_node_add_name(node, out);
}

static void add_once(struct mb_strv *list, const char *text)
{
    if (!text)
        list->failed = true;
    else if (!mb_strv_has(list, text))
        mb_strv_add(list, text);
}

void mb_node_search_dirs(const struct mb_node *node, struct mb_strv *dirs)
{
    struct mb_error ignored;
    mb_auto_free char *written = node->origin.file ? mb_dirname(node->origin.file) : NULL;
    mb_auto_free char *absolute = written ? mb_absolute_path(written, &ignored) : NULL;

    for (const struct mb_node *outer = node; outer; outer = outer->parent)
        if (outer->role)
            add_once(dirs, outer->role->dir);
    if (node->origin.file)
        add_once(dirs, absolute ? absolute : written);
    if (node->play)
        add_once(dirs, node->play->dir);
}

void mb_node_module_dirs(const struct mb_node *node, struct mb_strv *dirs)
{
    mb_node_search_dirs(node, dirs);
    for (size_t i = 0; i < node->play->module_dirs.count; i++)
        add_once(dirs, node->play->module_dirs.items[i]);
}

void mb_node_collections(const struct mb_node *node, struct mb_strv *collections)
{
    for (; node; node = node->parent) {
        mb_read_names(mb_node_own(node, MB_KW_COLLECTIONS), collections);
        if (node->role) {
            /* A role does not see the collections of whatever uses it. */
            mb_strv_add_all(collections, &node->role->collections);
            return;
        }
    }
}
