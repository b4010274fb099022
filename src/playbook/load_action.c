/* A task names its module and arguments in one of several ways:
 *
 *     copy: {src: a, dest: b}      copy: src=a dest=b      copy: "{{ arguments }}"
 *     action: copy src=a dest=b    action: {module: copy, src: a}    local_action: ...
 *
 * and `args` may add to any of them. Text is split into arguments here, before it is evaluated, so
 * the value of a variable can never become a further argument.
 */
#include "playbook/loader.h"

#include "module/args.h"
#include "template/template.h"

static int fail_stray_words(const struct mb_node *task, struct mb_error *err)
{
    return mb_fail(err, MB_ERR_INPUT,
                   "'%s' takes key=value arguments, but some words have no '='; put quotes around "
                   "a value that holds spaces",
                   task->module);
}

/* Whether the module takes one bare value: a command, a file's name or the like. */
static bool takes_bare_value(const char *module)
{
    static const char *const builtins[] = {
        "import_tasks", "include_tasks", "include_vars", "include", "meta", NULL,
    };

    return mb_args_free_form(module) || mb_one_of(mb_args_short_name(module), builtins);
}

/* Ansible hands these any words that have no '=', and so finds no fault before they run. */
static bool takes_stray_words(const char *module)
{
    static const char *const builtins[] = {"add_host", "group_by", "set_fact", NULL};

    return mb_one_of(mb_args_short_name(module), builtins);
}

static bool stands_for_arguments(const struct mb_node *task, const json_t *bare)
{
    const char *text = json_string_value(bare);

    if (takes_stray_words(task->module))
        return mb_after(text, "{{") || mb_after(text, "{%");
    return mb_has_template(bare);
}

static int add_template(struct mb_node *task, json_t *template, struct mb_error *err)
{
    if (!task->args_templates)
        task->args_templates = json_array();
    return json_array_append(task->args_templates, template) < 0 ? mb_fail_memory(err) : 0;
}

/* `text` lies within `line`. If that is !unsafe, so is each argument. */
static json_t *parse_pairs(const struct mb_node *task, const json_t *line, const char *text,
                           struct mb_error *err)
{
    json_auto_t *pairs = mb_args_parse_pairs(text, mb_args_free_form(task->module), err);

    if (!pairs || !mb_json_is_literal(line))
        return json_incref(pairs);
    return mb_allocated(mb_json_as_literal(pairs), err);
}

static int add_pairs(struct mb_node *task, const json_t *line, const char *text,
                     struct mb_error *err)
{
    json_auto_t *pairs = parse_pairs(task, line, text, err);
    json_t *bare = json_object_get(pairs, "_raw_params");

    if (!pairs)
        return -1;
    if (bare && !takes_bare_value(task->module) && !mb_names_module_by_template(task)) {
        if (stands_for_arguments(task, bare)) {
            if (add_template(task, bare, err) < 0)
                return -1;
            json_object_del(pairs, MB_RAW_PARAMS);
        } else if (!takes_stray_words(task->module)) {
            return fail_stray_words(task, err);
        }
    }
    return json_object_update(task->args, pairs) < 0 ? mb_fail_memory(err) : 0;
}

static int add_arguments(struct mb_node *task, json_t *written, struct mb_error *err)
{
    if (!written || json_is_null(written))
        return 0;
    if (json_is_object(written))
        return json_object_update(task->args, written) < 0 ? mb_fail_memory(err) : 0;
    if (mb_json_encrypted_place(written))
        return mb_fail(err, MB_ERR_INPUT,
                       "a !vault can be one argument of '%s', but not all of them", task->module);
    if (mb_json_is_string(written))
        return add_pairs(task, written, json_string_value(written), err);
    return mb_fail(err, MB_ERR_INPUT, "the arguments of '%s' must be a mapping or text, not %s",
                   task->module, mb_json_kind(written));
}

/* Spaces within {{ }} do not end a word. */
static size_t first_word_length(const char *text)
{
    const char *at = text;

    while (*at && !strchr(" \t\n", *at)) {
        const char *end = mb_after(at, "{{") ? strstr(at, "}}") : NULL;

        at = end ? end + 2 : at + 1;
    }
    return (size_t)(at - text);
}

/* `action: MODULE ARGUMENTS`, or a mapping that has that text under `module`. */
static int read_action_keyword(struct mb_node *task, json_t *action, struct mb_error *err)
{
    const json_t *line = json_is_object(action) ? json_object_get(action, "module") : action;

    if (!mb_json_is_string(line))
        return mb_fail(err, MB_ERR_INPUT, "the action names no module");

    const char *text = json_string_value(line);
    text += strspn(text, " \t\n");
    size_t len = first_word_length(text);
    if (!(task->module = strndup(text, len)))
        return mb_fail_memory(err);
    if (json_is_object(action)) {
        json_auto_t *rest = json_copy(action);

        if (!rest)
            return mb_fail_memory(err);
        json_object_del(rest, "module");
        json_object_del(rest, "args");
        if (add_arguments(task, rest, err) < 0 ||
            add_arguments(task, json_object_get(action, "args"), err) < 0)
            return -1;
    }
    return add_pairs(task, line, text + len + strspn(text + len, " \t\n"), err);
}

static bool names_action(const char *key)
{
    enum mb_keyword keyword = mb_keyword_find(key);

    if (keyword == MB_KW_COUNT)
        return !mb_after(key, "with_") && !mb_streq(key, "static");
    return keyword == MB_KW_ACTION || keyword == MB_KW_LOCAL_ACTION ||
           keyword == MB_KW_GATHER_FACTS;
}

static bool resembles_keyword(const char *key)
{
    struct mb_suggestion suggestion = {.typed = key};

    mb_keyword_suggest(&suggestion, MB_ON_TASK | MB_ON_HANDLER);
    return *suggestion.best;
}

/* If several members could be the action, the others will be refused as unknown keywords. */
static const char *find_action(json_t *source)
{
    const char *found = NULL;

    for (void *at = json_object_iter(source); at; at = json_object_iter_next(source, at)) {
        const char *key = json_object_iter_key(at);

        if (names_action(key) && (!found || (resembles_keyword(found) && !resembles_keyword(key) &&
                                             mb_keyword_find(found) == MB_KW_COUNT)))
            found = key;
    }
    return found;
}

static int read_action(struct mb_node *task, const char *key, struct mb_error *err)
{
    json_t *written = json_object_get(task->source, key);
    json_t *more = mb_node_own(task, MB_KW_ARGS);

    if (!(task->args = json_is_object(more) ? json_copy(more) : json_object()))
        return mb_fail_memory(err);
    if (mb_json_is_string(more) && add_template(task, more, err) < 0)
        return -1;
    if (mb_streq(key, "action") || mb_streq(key, "local_action"))
        return read_action_keyword(task, written, err);
    if (mb_node_own(task, MB_KW_ACTION) || mb_node_own(task, MB_KW_LOCAL_ACTION))
        return mb_fail(err, MB_ERR_INPUT, "a task has one action, but this has two");
    if (!(task->module = strdup(mb_json_key_text(key))))
        return mb_fail_memory(err);
    return add_arguments(task, written, err);
}

bool mb_load_action(struct mb_loader *loader, struct mb_node *task)
{
    struct mb_error err;

    if (!(task->action_key = find_action(task->source))) {
        mb_refuse(loader, task->origin, "this task names no module");
        return false;
    }
    if (read_action(task, task->action_key, &err) < 0) {
        mb_refuse_error(loader, mb_loader_origin(loader, task, task->action_key), &err);
        return false;
    }
    if (takes_stray_words(task->module) && json_object_get(task->args, MB_RAW_PARAMS)) {
        fail_stray_words(task, &err);
        mb_warn(loader, task->origin, &err);
    }
    return true;
}
