/* Plays, and the files that hold them. */
#include "playbook/loader.h"

#include "base/file.h"
#include "config/config.h"
#include "module/args.h"
#include "playbook/batches.h"
#include "playbook/support.h"
#include "template/template.h"

static mb_waits bool read_flag(struct mb_loader *loader, const struct mb_node *play,
                               enum mb_keyword keyword, bool flag)
{
    json_t *written = mb_node_own(play, keyword);
    const char *name = mb_keyword_name(keyword);
    struct mb_error err;
    json_auto_t *value = written ? loader->evaluate(loader->vars, play, written, &err) : NULL;

    if (written && !json_is_null(value) &&
        (!value || mb_read_boolean(value, name, &flag, &err) < 0))
        mb_refuse_error(loader, mb_loader_origin(loader, play, name), &err);
    return flag;
}

static struct mb_node *add_implicit(struct mb_loader *loader, struct mb_node *parent,
                                    struct mb_nodes *list, enum mb_node_kind kind, json_t *source)
{
    struct mb_node *node =
        mb_loader_add(loader, parent, list, kind, MB_ON_TASK, source, parent->origin);

    if (node)
        node->implicit = true;
    return node;
}

/* The setting that stands in for one of gathering's keywords: a new reference, or NULL. */
static json_t *gathering_setting(struct mb_loader *loader, enum mb_keyword keyword)
{
    const struct mb_run_options *options = &loader->project->options;
    enum mb_setting setting = keyword == MB_KW_GATHER_SUBSET    ? MB_CFG_GATHER_SUBSET
                              : keyword == MB_KW_GATHER_TIMEOUT ? MB_CFG_GATHER_TIMEOUT
                                                                : MB_CFG_FACT_PATH;
    struct mb_error err;

    if (!mb_config_is_set(options->config, setting))
        return NULL;
    if (!mb_templar_installed_before(options->templar, 18)) {
        mb_fail(&err, MB_ERR_UNSUPPORTED,
                "the setting %s is ignored from ansible-core 2.18 on; use the play's keyword",
                mb_keyword_name(keyword));
        mb_data_loader_warn(mb_config_loader(options->config), err.message);
        return NULL;
    }

    json_t *value = setting == MB_CFG_GATHER_SUBSET
                        ? mb_json_from_strv(mb_config_list(options->config, setting))
                    : setting == MB_CFG_GATHER_TIMEOUT
                        ? json_integer(mb_config_number(options->config, setting))
                        : mb_json_string(mb_config_string(options->config, setting));
    mb_loader_allocated(loader, value);
    return value;
}

static mb_waits void load_gathering(struct mb_loader *loader, struct mb_node *play,
                                    struct mb_node *section)
{
    static const enum mb_keyword options[] = {MB_KW_GATHER_SUBSET, MB_KW_GATHER_TIMEOUT,
                                              MB_KW_FACT_PATH};
    const char *policy = mb_config_string(loader->project->options.config, MB_CFG_GATHERING);

    if (!read_flag(loader, play, MB_KW_GATHER_FACTS, !mb_streq(policy, "explicit")))
        return;

    /* A play with tags of its own gathers only when one of them is chosen. */
    json_auto_t *source = json_pack("{ss ss*}", "name", "Gathering Facts", "tags",
                                    mb_node_own(play, MB_KW_TAGS) ? NULL : "always");
    struct mb_node *task = add_implicit(loader, section, &section->body, MB_NODE_TASK, source);
    if (!task)
        return;
    task->module = strdup("gather_facts");
    task->args = json_object();
    if (!mb_loader_allocated(loader, source && task->module && task->args))
        return;
    for (size_t i = 0; i < MB_COUNT(options); i++) {
        json_t *value = json_incref(mb_node_own(play, options[i]));

        if (!value)
            value = gathering_setting(loader, options[i]);
        if (value)
            mb_loader_allocated(loader,
                                mb_json_set(task->args, mb_keyword_name(options[i]), value) == 0);
    }
    mb_check_module(loader, task);
}

static mb_waits void check_vars_files(struct mb_loader *loader, const struct mb_node *play)
{
    json_t *files = mb_node_own(play, MB_KW_VARS_FILES);
    struct mb_error err;

    for (size_t i = 0; i < mb_listed_count(files); i++) {
        json_t *entry = mb_listed_get(files, i);

        if (!mb_has_template(entry) &&
            !mb_vars_file(loader->project, play->play, entry, NULL, &err))
            mb_defer_fault(loader, play, mb_loader_origin(loader, play, "vars_files"), &err);
    }
}

static mb_waits void load_roles(struct mb_loader *loader, const struct mb_node *play,
                                struct mb_node *section)
{
    json_t *entries = mb_node_own(play, MB_KW_ROLES);
    size_t index;
    json_t *entry;

    json_array_foreach(entries, index, entry) {
        const struct mb_node *role = mb_load_role_entry(
            loader, section, entry,
            mb_origin_of_element(&loader->project->documents.origins, entries, index));

        if (role)
            mb_publish_role(
                loader, role,
                !mb_config_bool(loader->project->options.config, MB_CFG_PRIVATE_ROLE_VARS));
    }
}

static mb_waits void load_sections(struct mb_loader *loader, struct mb_node *play)
{
    static const enum mb_keyword lists[MB_SECTION_COUNT] = {MB_KW_PRE_TASKS, MB_KW_TASKS,
                                                            MB_KW_POST_TASKS};
    bool forced = mb_config_bool(loader->project->options.config, MB_CFG_FORCE_HANDLERS);

    forced = read_flag(loader, play, MB_KW_FORCE_HANDLERS, forced);
    /* Roles come first, since their variables and modules serve the whole play. */
    load_roles(loader, play, play->body.items[MB_SECTION_MAIN]);
    load_gathering(loader, play, play->body.items[MB_SECTION_PRE]);
    for (size_t i = 0; i < MB_COUNT(lists); i++) {
        struct mb_node *section = play->body.items[i];

        mb_load_tasks(loader, section, &section->body, mb_node_own(play, lists[i]));

        struct mb_node *flush = add_implicit(
            loader, section, forced ? &section->always : &section->body, MB_NODE_META, NULL);
        if (flush)
            flush->meta = MB_META_FLUSH_HANDLERS;
    }
    mb_load_tasks(loader, play, &play->handlers, mb_node_own(play, MB_KW_HANDLERS));
}

static char *real_dir_of(const char *file)
{
    mb_auto_free char *dir = mb_dirname(file);
    char *real = dir ? realpath(dir, NULL) : NULL;

    return real ? real : mb_take(&dir);
}

static void check_batching(struct mb_loader *loader, const struct mb_node *play)
{
    json_t *serial = mb_node_own(play, MB_KW_SERIAL);
    const json_t *order = mb_node_own(play, MB_KW_ORDER);
    struct mb_hosts none = {0};
    struct mb_error err;
    size_t size;

    if (order && !mb_has_template(order) && mb_order_hosts(&none, order, &err) < 0)
        mb_refuse_error(loader, mb_loader_origin(loader, play, "order"), &err);
    for (size_t i = 0; i < mb_listed_count(serial) && !mb_has_template(serial); i++)
        if (mb_batch_size(serial, i, 1, &size, &err) < 0)
            mb_refuse_error(loader, mb_loader_origin(loader, play, "serial"), &err);
}

static void check_default_strategy(struct mb_loader *loader, const struct mb_node *play)
{
    const char *name = mb_config_string(loader->project->options.config, MB_CFG_STRATEGY);
    struct mb_error err;

    if (!mb_node_own(play, MB_KW_STRATEGY) && !mb_strategy_named(name, &err)) {
        mb_fail_within(&err, "in the settings");
        mb_defer_fault(loader, play, play->origin, &err);
    }
}

/* The hosts are selected when the play starts. This trial lets a bad pattern, or a bad file in
 * group_vars/ or host_vars/, stop the playbook before anything has run. */
static void check_hosts(struct mb_loader *loader, const struct mb_node *play)
{
    struct mb_inventory *inventory = loader->project->options.inventory;
    const json_t *written = mb_node_own(play, MB_KW_HOSTS);
    mb_auto_hosts struct mb_hosts hosts = {0};
    mb_auto_strv struct mb_strv patterns = {0};
    struct mb_error err;

    if (!mb_json_truthy(written)) {
        mb_refuse(loader, play->origin, "a play needs 'hosts'");
        return;
    }
    if (mb_has_template(written))
        return;
    mb_read_names(written, &patterns);
    if (mb_strv_check(&patterns, &err) < 0 ||
        mb_inventory_select_ahead(inventory, &patterns, &hosts, &err) < 0 ||
        mb_inventory_read_vars(inventory, &hosts, &err) < 0)
        mb_refuse_error(loader, mb_loader_origin(loader, play, "hosts"), &err);
    play->play->has_hosts = hosts.count > 0;
}

static void check_prompts(struct mb_loader *loader, const struct mb_node *play)
{
    static const char *const options[] = {"name",    "prompt",    "default", "private", "confirm",
                                          "encrypt", "salt_size", "salt",    "unsafe",  NULL};
    json_t *entries = mb_node_own(play, MB_KW_VARS_PROMPT);

    for (size_t i = 0; i < mb_listed_count(entries); i++) {
        json_t *entry = mb_listed_get(entries, i);

        mb_check_options(loader, play, entry, "vars_prompt", options);
        if (!mb_json_get_string(entry, "name"))
            mb_refuse(loader, mb_loader_origin(loader, play, "vars_prompt"),
                      "each entry of 'vars_prompt' needs a 'name'");
    }
}

static mb_waits void load_play(struct mb_loader *loader, struct mb_node *node)
{
    struct mb_error err;

    if (!mb_loader_allocated(loader, mb_play_open(node, real_dir_of(node->origin.file))))
        return;
    if (mb_project_enter(loader->project, node->play->dir, &err) < 0 ||
        mb_inventory_add_plugins(loader->project->options.inventory, node->play->dir, &err) < 0)
        mb_refuse_error(loader, node->origin, &err);
    check_hosts(loader, node);
    mb_check_keywords(loader, node, "a play", NULL);
    check_prompts(loader, node);
    check_batching(loader, node);
    check_default_strategy(loader, node);
    check_vars_files(loader, node);
    load_sections(loader, node);
}

static bool is_import_key(const struct mb_node *node, const char *key)
{
    (void)node;
    return mb_streq(mb_args_short_name(key), "import_playbook");
}

static json_t *imported_name(json_t *source)
{
    for (void *at = json_object_iter(source); at; at = json_object_iter_next(source, at))
        if (is_import_key(NULL, json_object_iter_key(at)))
            return json_object_iter_value(at);
    return NULL;
}

static mb_waits void load_import(struct mb_loader *loader, struct mb_node *import)
{
    mb_auto_free char *dir = real_dir_of(import->origin.file);
    mb_auto_free char *path = NULL;
    struct mb_error err;

    mb_check_keywords(loader, import, "import_playbook", is_import_key);
    if (!mb_loader_allocated(loader, dir))
        return;
    if (mb_project_enter(loader->project, dir, &err) < 0)
        mb_refuse_error(loader, import->origin, &err);

    mb_auto_free char *name =
        mb_loader_name(loader, import, imported_name(import->source), "a playbook to import");
    if (!name || !mb_loader_allocated(loader, mb_try_file(&path, dir, NULL, name)))
        return;
    if (!path) {
        mb_note_missing(loader);
        mb_refuse(loader, import->origin, "there is no playbook '%s' in %s", name, dir);
    } else if (mb_loader_descend(loader, import)) {
        mb_load_playbook(loader, import, path);
        loader->depth--;
    }
}

static mb_waits void load_entry(struct mb_loader *loader, struct mb_node *playbook, json_t *source,
                                struct mb_origin origin)
{
    bool is_import = imported_name(source) != NULL;
    struct mb_node *node = mb_loader_add(
        loader, playbook, &playbook->body, is_import ? MB_NODE_PLAYBOOK : MB_NODE_PLAY,
        is_import ? MB_ON_PLAYBOOK_IMPORT : MB_ON_PLAY, source, origin);

    if (node && is_import)
        load_import(loader, node);
    else if (node)
        load_play(loader, node);
}

mb_waits void mb_load_playbook(struct mb_loader *loader, struct mb_node *playbook, const char *path)
{
    json_t *plays = mb_loader_list(loader, path, "plays");
    size_t index;
    json_t *source;

    if (plays && json_array_size(plays) == 0)
        mb_refuse(loader, (struct mb_origin){path, 1}, "the playbook has no plays");
    json_array_foreach(plays, index, source) {
        struct mb_origin origin =
            mb_origin_of_element(&loader->project->documents.origins, plays, index);

        if (json_is_object(source))
            load_entry(loader, playbook, source, origin);
        else
            mb_refuse(loader, origin, "a play must be a mapping, not %s", mb_json_kind(source));
    }
}
