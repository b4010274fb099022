/* Lists of tasks, blocks, and the tasks that run a module. */
#include "playbook/loader.h"

#include "action/python_needs.h"
#include "config/config.h"
#include "module/args.h"
#include "playbook/older_forms.h"
#include "playbook/tags.h"
#include "template/template.h"

static bool is_action_or_loop(const struct mb_node *task, const char *key)
{
    return key == task->action_key || key == task->with;
}

static mb_waits void load_with(struct mb_loader *loader, struct mb_node *task)
{
    struct mb_error err;
    const char *key;
    json_t *value;

    json_object_foreach(task->source, key, value) {
        const char *lookup = mb_after(key, "with_");

        if (!lookup || task->with)
            continue;
        task->with = key;
        if (mb_node_own(task, MB_KW_LOOP))
            mb_refuse(loader, mb_loader_origin(loader, task, key),
                      "a task has one loop, but this has both 'loop' and '%s'", key);
        if (mb_lookup_check(loader->project->options.templar, lookup, &err) == 0)
            continue;
        mb_fail_within(&err, "%s", key);
        /* To Ansible, a loop over a lookup that does not exist is an unknown keyword. */
        if (err.code == MB_ERR_UNSUPPORTED)
            mb_refuse_error(loader, mb_loader_origin(loader, task, key), &err);
        else
            mb_defer_fault(loader, task, mb_loader_origin(loader, task, key), &err);
    }
}

static void check_loop_control(struct mb_loader *loader, const struct mb_node *task)
{
    static const char *const options[] = {
        "loop_var", "index_var",         "label",      "pause",
        "extended", "extended_allitems", "break_when", NULL,
    };
    static const char *const naming[] = {"loop_var", "index_var"};
    json_t *control = mb_node_own(task, MB_KW_LOOP_CONTROL);

    mb_check_options(loader, task, control, "loop_control", options);
    for (size_t i = 0; i < MB_COUNT(naming); i++) {
        const json_t *name = json_object_get(control, naming[i]);

        if (name && !mb_has_template(name) && !mb_is_variable_name(json_string_value(name)))
            mb_refuse(loader, mb_loader_origin(loader, task, "loop_control"),
                      "'%s' must be the name of a variable", naming[i]);
    }
}

static void load_meta(struct mb_loader *loader, struct mb_node *task)
{
    const char *action = mb_json_get_string(task->args, MB_RAW_PARAMS);
    struct mb_origin origin = mb_loader_origin(loader, task, task->action_key);
    struct mb_error err;

    while (task->meta < MB_META_UNKNOWN && !mb_streq(action, mb_meta_name(task->meta)))
        task->meta++;
    if (task->meta == MB_META_UNKNOWN) {
        mb_fail_unknown_meta(task, &err);
        mb_defer_fault(loader, task, origin, &err);
    } else if (task->meta == MB_META_FLUSH_HANDLERS && task->is_handler) {
        mb_refuse(loader, origin, "flush_handlers cannot be used as a handler");
    } else if (task->meta == MB_META_END_ROLE && (task->is_handler || !mb_node_role(task))) {
        mb_refuse(loader, origin, "end_role belongs among the tasks of a role");
    } else if (mb_node_loops(task)) {
        mb_refuse(loader, origin, "a meta task cannot loop");
    }
}

static bool runs_elsewhere(const struct mb_node *task)
{
    for (const struct mb_node *node = task; node; node = mb_node_above(node))
        if (mb_node_own(node, MB_KW_DELEGATE_TO))
            return true;
    return mb_streq(task->action_key, "local_action");
}

/* Where every host gets the stub, this is told at once; otherwise when a host turns out to. */
static void note_need_of_python(struct mb_loader *loader, const struct mb_node *task,
                                const struct mb_search *search)
{
    const struct mb_run_options *options = &loader->project->options;
    bool only_stub = mb_streq(mb_config_string(options->config, MB_CFG_INTERPRETER), "stub") &&
                     !mb_config_string(options->config, MB_CFG_CARRY_PYTHON);
    mb_auto_buf struct mb_buf message = {0};
    struct mb_error ignored;

    mb_buf_printf(&message, "%s:%u: ", task->origin.file, task->origin.line);
    if (!mb_task_needs_python(options->runtime, task->module, task->args, search, &message) ||
        !mb_loader_allocated(loader, !message.failed) ||
        json_object_get(task->play->python_tasks, message.data) ||
        (!only_stub && runs_elsewhere(task)) ||
        (!mb_tags_need_scope(task) && mb_tags_select(options->config, task, &ignored) == 0))
        return;
    if (only_stub)
        mb_log(options->log, MB_LOG_WARNING, NULL,
               "%s, so it will fail under the stub without --carry-python", message.data);
    mb_loader_allocated(
        loader, mb_json_set(task->play->python_tasks, message.data, json_boolean(only_stub)) == 0);
}

void mb_check_module(struct mb_loader *loader, const struct mb_node *task)
{
    struct mb_runtime *runtime = loader->project->options.runtime;
    mb_auto_strv struct mb_strv dirs = {0};
    mb_auto_strv struct mb_strv collections = {0};
    struct mb_search search = {.module_dirs = &dirs, .collections = &collections};
    struct mb_error err;

    if (!runtime || mb_names_module_by_template(task))
        return;
    mb_node_module_dirs(task, &dirs);
    mb_node_collections(task, &collections);
    if (!mb_loader_allocated(loader, !dirs.failed && !collections.failed))
        return;
    if (mb_task_check(runtime, task->module, task->args, &search, &err) == 0) {
        note_need_of_python(loader, task, &search);
        return;
    }

    const char *key = task->action_key;
    struct mb_origin origin = key ? mb_loader_origin(loader, task, key) : task->origin;
    /* Ansible looks for a module while it loads, unless it is named under `action`. */
    if (mb_streq(key, task->module) && !mb_module_exists(runtime, task->module, &search))
        mb_refuse_error(loader, origin, &err);
    else
        mb_defer_fault(loader, task, origin, &err);
}

/* The actions that are part of the language, and not modules. */
static const struct construct {
    const char *name;
    enum mb_node_kind kind;
    unsigned place;
} constructs[] = {
    {"meta", MB_NODE_META, MB_ON_TASK},
    {"import_tasks", MB_NODE_BLOCK, MB_ON_IMPORT},
    {"import_role", MB_NODE_BLOCK, MB_ON_IMPORT},
    {"include_tasks", MB_NODE_INCLUDE_TASKS, MB_ON_INCLUDE},
    {"include_role", MB_NODE_INCLUDE_ROLE, MB_ON_INCLUDE},
};

static mb_waits void check_task_keywords(struct mb_loader *loader, struct mb_node *task)
{
    const char *what = task->module;

    if (task->place != MB_ON_IMPORT) {
        load_with(loader, task);
        check_loop_control(loader, task);
        if (task->is_handler)
            task->place |= MB_ON_HANDLER;
    }
    if (task->kind == MB_NODE_TASK)
        what = "a task";
    mb_check_keywords(loader, task, what, is_action_or_loop);
}

static bool reload_include(struct mb_loader *loader, struct mb_node *task)
{
    struct mb_error err;
    json_t *source = mb_modernize_include(task, &err);

    if (!source) {
        mb_refuse_error(loader, task->origin, &err);
        return false;
    }
    task->parameters = json_incref(mb_node_own(task, MB_KW_VARS));
    json_decref(task->source);
    json_decref(mb_take(&task->args));
    free(mb_take(&task->module));
    task->source = source;
    return mb_load_action(loader, task);
}

bool mb_is_part_of_language(const char *module)
{
    for (size_t i = 0; i < MB_COUNT(constructs); i++)
        if (mb_streq(mb_args_short_name(module), constructs[i].name))
            return true;
    return false;
}

static mb_waits void load_task(struct mb_loader *loader, struct mb_node *task)
{
    if (!mb_load_action(loader, task) ||
        (mb_streq(mb_args_short_name(task->module), "include") && !reload_include(loader, task)))
        return;

    const char *name = mb_args_short_name(task->module);
    for (size_t i = 0; i < MB_COUNT(constructs); i++) {
        if (mb_streq(name, constructs[i].name)) {
            task->kind = constructs[i].kind;
            task->place = constructs[i].place;
        }
    }
    check_task_keywords(loader, task);
    if (task->place != MB_ON_IMPORT)
        mb_forecast_task(loader, task);

    if (task->kind == MB_NODE_META)
        load_meta(loader, task);
    else if (task->is_handler && mb_ends_with(name, "_role") && task->kind != MB_NODE_TASK)
        mb_refuse(loader, task->origin, "Using '%s' as a handler is not supported.", name);
    else if (task->place == MB_ON_IMPORT)
        mb_load_import(loader, task, mb_streq(name, "import_role"));
    else if (mb_node_is_include(task))
        mb_check_include(loader, task);
    else if (mb_streq(name, "import_playbook"))
        mb_refuse(loader, task->origin, "'import_playbook' belongs among the plays, not the tasks");
    else
        mb_check_module(loader, task);
}

/* Whether the node is in a list of handlers itself, and not in a file that one includes. */
static bool is_listed_handler(const struct mb_node *node)
{
    while (node->is_handler && !mb_node_is_include(node))
        node = node->parent;
    return !node->is_handler;
}

/* Blocks nest among handlers here, unless Ansible's own rules are asked for. */
static bool is_block_as_handler(const struct mb_loader *loader, const struct mb_node *block)
{
    return block->parent->is_handler && json_object_get(block->parent->source, "block") &&
           mb_templar_rules(loader->project->options.templar) == MB_RULES_INSTALLED;
}

static mb_waits void load_block(struct mb_loader *loader, struct mb_node *block)
{
    block->kind = MB_NODE_BLOCK;
    block->place = MB_ON_BLOCK;
    mb_check_keywords(loader, block, "a block", NULL);
    if (!json_object_get(block->source, "block"))
        mb_refuse(loader, block->origin, "'rescue' and 'always' need a 'block' beside them");
    if (is_block_as_handler(loader, block))
        mb_refuse(loader, block->origin, "Using a block as a handler is not supported.");
    mb_load_tasks(loader, block, &block->body, mb_node_own(block, MB_KW_BLOCK));
    mb_load_tasks(loader, block, &block->rescue, mb_node_own(block, MB_KW_RESCUE));
    mb_load_tasks(loader, block, &block->always, mb_node_own(block, MB_KW_ALWAYS));
    if (block->is_handler && is_listed_handler(block) &&
        (block->rescue.count || block->always.count))
        mb_refuse(loader, block->origin,
                  "among handlers, 'rescue' and 'always' would never run; move the block to a file "
                  "that a handler includes");
}

static bool is_block(const json_t *source)
{
    return json_object_get(source, "block") || json_object_get(source, "rescue") ||
           json_object_get(source, "always");
}

mb_waits void mb_load_tasks(struct mb_loader *loader, struct mb_node *parent, struct mb_nodes *list,
                            json_t *tasks)
{
    size_t index;
    json_t *source;

    json_array_foreach(tasks, index, source) {
        struct mb_origin origin =
            mb_origin_of_element(&loader->project->documents.origins, tasks, index);

        if (!json_is_object(source)) {
            mb_refuse(loader, origin, "a task must be a mapping, not %s", mb_json_kind(source));
            continue;
        }

        struct mb_node *node =
            mb_loader_add(loader, parent, list, MB_NODE_TASK, MB_ON_TASK, source, origin);
        if (!node)
            return;
        if (is_block(source))
            load_block(loader, node);
        else
            load_task(loader, node);
    }
}

mb_waits void mb_load_task_file(struct mb_loader *loader, struct mb_node *parent,
                                struct mb_nodes *list, const char *path)
{
    mb_load_tasks(loader, parent, list, mb_loader_list(loader, path, "tasks"));
}
