#include "executor/describe.h"

/* The nearest node's value of each keyword that a task takes from above, and all their tags. */
static int add_inherited(json_t *keywords, const struct mb_node *task)
{
    mb_auto_strv struct mb_strv tags = {0};
    int failed = 0;

    for (const struct mb_node *node = task; node; node = mb_node_above(node)) {
        mb_read_names(mb_node_own(node, MB_KW_TAGS), &tags);
        for (enum mb_keyword keyword = 0; keyword < MB_KW_COUNT; keyword++) {
            json_t *value = mb_node_own(node, keyword);
            bool counts =
                node == task || (keyword != MB_KW_VARS && mb_keyword_allowed(keyword, MB_ON_TASK));

            if (value && counts && !json_object_get(keywords, mb_keyword_name(keyword)))
                failed |= mb_json_set(keywords, mb_keyword_name(keyword), json_incref(value));
        }
    }
    return failed | mb_json_set(keywords, "tags", mb_json_from_strv(&tags));
}

static json_t *describe(const struct mb_node *node, const char *name)
{
    json_auto_t *keywords = json_object();

    if (add_inherited(keywords, node) < 0)
        return NULL;
    return json_pack("{so so sO}", "name", mb_json_string(name), "path",
                     node->origin.file
                         ? mb_json_format("%s:%u", node->origin.file, node->origin.line)
                         : mb_json_string(""),
                     "keywords", keywords);
}

json_t *mb_describe_play(const struct mb_node *play, const char *name)
{
    return describe(play, name);
}

static json_t *describe_role(const struct mb_role *role)
{
    return role ? json_pack("{so so sb}", "name", mb_json_string(role->name), "path",
                            mb_json_string(role->dir), "in_collection", role->in_collection)
                : json_null();
}

static json_t *resolve(struct mb_runtime *runtime, const struct mb_node *task)
{
    mb_auto_strv struct mb_strv dirs = {0}, collections = {0};

    mb_node_module_dirs(task, &dirs);
    mb_node_collections(task, &collections);
    return mb_json_string(
        mb_task_resolve(runtime, task->module,
                        &(struct mb_search){.module_dirs = &dirs, .collections = &collections}));
}

json_t *mb_describe_task(struct mb_runtime *runtime, const struct mb_node *task, const char *name)
{
    bool is_named = task->implicit || mb_node_own(task, MB_KW_NAME);
    json_auto_t *description = describe(task, is_named ? name : "");
    mb_auto_strv struct mb_strv dirs = {0};

    mb_node_search_dirs(task, &dirs);
    json_t *more =
        json_pack("{so so sO? so so so sb}", "action", mb_json_string(task->module),
                  "resolved_action", resolve(runtime, task), "args", task->args, "loop_with",
                  mb_json_string(task->with ? mb_after(task->with, "with_") : NULL), "search_path",
                  mb_json_from_strv(&dirs), "role", describe_role(mb_node_role(task)), "is_handler",
                  task->is_handler);
    return json_object_update_new(description, more) < 0 ? NULL : mb_take(&description);
}
