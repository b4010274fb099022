#include "playbook/older_forms.h"

#include "module/args.h"
#include "template/template.h"

/* A new mapping; NULL if `list` holds anything else, or memory runs out. */
static json_t *join_mappings(json_t *list)
{
    json_auto_t *all = json_object();

    for (size_t i = 0; i < mb_listed_count(list); i++)
        if (json_object_update(all, mb_listed_get(list, i)) < 0)
            return NULL;
    return mb_take(&all);
}

void mb_modernize_keywords(struct mb_loader *loader, const struct mb_node *node)
{
    json_t *vars = mb_node_own(node, MB_KW_VARS);
    json_t *joined = json_is_array(vars) ? join_mappings(vars) : NULL;
    json_t *user = node->kind == MB_NODE_PLAY ? json_object_get(node->source, "user") : NULL;

    if (joined)
        mb_loader_allocated(loader, mb_json_set(node->source, "vars", joined) == 0);
    if (user && !json_object_get(node->source, "remote_user") &&
        mb_loader_allocated(loader, json_object_set(node->source, "remote_user", user) == 0))
        json_object_del(node->source, "user");
}

/* The tasks of an `include` inherit its keywords, which those of an include_tasks do only under
 * `apply`. Its condition is evaluated once, for the include. */
static int move_to_apply(json_t *source, json_t *options)
{
    json_t *apply = json_object(), *value;
    int failed = mb_json_set(options, "apply", apply);
    const char *key;
    void *next;

    json_object_foreach_safe(source, next, key, value) {
        enum mb_keyword keyword = mb_keyword_find(key);

        if (failed || !mb_keyword_allowed(keyword, MB_ON_BLOCK) || keyword == MB_KW_WHEN ||
            keyword == MB_KW_NAME || keyword == MB_KW_VARS)
            continue;
        failed |= json_object_set(apply, key, value);
        if (!mb_keyword_allowed(keyword, MB_ON_INCLUDE))
            json_object_del(source, key);
    }
    return failed;
}

static bool loops(json_t *source)
{
    for (void *at = json_object_iter(source); at; at = json_object_iter_next(source, at))
        if (mb_streq(json_object_iter_key(at), "loop") ||
            mb_after(json_object_iter_key(at), "with_"))
            return true;
    return false;
}

json_t *mb_modernize_include(const struct mb_node *task, struct mb_error *err)
{
    json_t *bare = json_object_get(task->args, MB_RAW_PARAMS);
    json_t *file = bare ? bare : json_object_get(task->args, "file");
    json_auto_t *source = json_copy(task->source), *options = json_pack("{sO?}", "file", file);
    json_auto_t *vars = join_mappings(mb_node_own(task, MB_KW_VARS));
    bool is_dynamic = loops(task->source) || mb_has_template(file);

    if (!vars)
        return mb_fail_null(err, MB_ERR_INPUT, "'vars' must be a mapping");
    /* Whatever follows the file's name is a variable. */
    int failed = json_object_update(vars, task->args);
    json_object_del(vars, bare ? MB_RAW_PARAMS : "file");
    json_object_del(source, task->action_key);
    json_object_del(source, "args");
    json_object_del(source, "static");
    failed |= json_object_set(source, "vars", vars);
    failed |= is_dynamic && move_to_apply(source, options);
    failed |= json_object_set(source, is_dynamic ? "include_tasks" : "import_tasks", options);
    return mb_allocated(failed ? NULL : mb_take(&source), err);
}
