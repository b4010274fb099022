#include "playbook/role_spec.h"

#include "template/template.h"

#include <math.h>

/* Whether the check below knows all that these options ask. */
static bool are_plain(json_t *options)
{
    static const char *const attributes[] = {
        "choices", "default",  "description", "elements",      "no_log",
        "options", "required", "type",        "version_added", NULL,
    };
    static const char *const types[] = {"bool", "dict", "float", "int", "list",
                                        "path", "raw",  "str",   NULL};
    const char *name, *key;
    json_t *option, *value;

    json_object_foreach(options, name, option) {
        json_object_foreach(option, key, value)
            if (!mb_one_of(key, attributes) ||
                ((mb_streq(key, "type") || mb_streq(key, "elements")) &&
                 !mb_one_of(json_string_value(value), types)))
                return false;
        if (!are_plain(json_object_get(option, "options")))
            return false;
    }
    return true;
}

bool mb_role_spec_is_plain(const struct mb_node *task)
{
    json_t *options = json_object_get(task->args, "argument_spec");
    json_t *given = json_object_get(task->args, "provided_arguments");

    for (void *at = json_object_iter(given); at; at = json_object_iter_next(given, at))
        if (!json_object_get(options, json_object_iter_key(at)))
            return false;
    return are_plain(options);
}

static json_t *make_arguments(const struct mb_role *role, const json_t *spec,
                              const char *entry_point)
{
    json_t *options = json_object_get(spec, "options");

    return json_pack("{so sO s{ss so so so}}", "argument_spec",
                     json_is_object(options) ? mb_json_as_literal(options) : json_object(),
                     "provided_arguments", role->parameters, "validate_args_context", "type",
                     "role", "name", mb_json_string(mb_role_short_name(role)), "argument_spec_name",
                     mb_json_string(entry_point), "path", mb_json_string(role->dir));
}

void mb_load_role_spec(struct mb_loader *loader, struct mb_node *role, const json_t *specs,
                       const char *entry_point)
{
    const json_t *spec = json_object_get(specs, entry_point);
    const char *summary = mb_json_get_string(spec, "short_description");

    if (!mb_json_truthy(spec))
        return;

    json_auto_t *source =
        json_pack("{so ss}", "name",
                  mb_json_format("Validating arguments against arg spec '%s'%s%s", entry_point,
                                 summary ? " - " : "", summary ? summary : ""),
                  "tags", "always");
    struct mb_node *task = mb_loader_add(loader, role, &role->body, MB_NODE_ROLE_SPEC, MB_ON_TASK,
                                         source, role->origin);
    if (!task)
        return;
    task->module = strdup("ansible.builtin.validate_argument_spec");
    task->args = make_arguments(role->role, spec, entry_point);
    mb_loader_allocated(loader, source && task->module && task->args);
}

/* Whether Ansible could convert the value. Anything converts to str, path and raw. */
static bool fits_type(const json_t *value, const char *type)
{
    const char *text = mb_json_is_string(value) ? json_string_value(value) : "";
    struct mb_error ignored;
    json_auto_t *parsed = *text ? mb_json_parse(text, strlen(text), &ignored) : NULL;
    const json_t *number = parsed ? parsed : value;
    bool flag;

    if (mb_streq(type, "bool"))
        return mb_json_to_bool(value, &flag);
    if (mb_streq(type, "float"))
        return mb_json_is_number(number);
    if (mb_streq(type, "int"))
        return mb_json_is_number(number) && fmod(mb_json_to_double(number), 1) == 0;
    if (mb_streq(type, "list"))
        return !json_is_object(value);
    if (mb_streq(type, "dict"))
        return json_is_object(value) || json_is_object(parsed) || strchr(text, '=');
    return true;
}

static int check_choice(const char *name, const json_t *value, const json_t *choices,
                        struct mb_error *err)
{
    mb_auto_strv struct mb_strv allowed = {0};
    mb_auto_buf struct mb_buf text = {0};

    mb_read_names(choices, &allowed);
    mb_json_add_str(&text, value);
    if (allowed.failed || text.failed)
        return mb_fail_memory(err);
    if (allowed.count == 0 || mb_strv_has(&allowed, mb_buf_str(&text)))
        return 0;
    mb_buf_truncate(&text, 0);
    mb_strv_join(&allowed, ", ", &text);
    return mb_fail(err, MB_ERR_INPUT, "'%s' must be one of: %s", name, mb_buf_str(&text));
}

static int check_option(const char *name, json_t *value, const json_t *option,
                        struct mb_error *err);

static int check_members(json_t *mapping, json_t *options, struct mb_error *err)
{
    const char *name;
    json_t *member;

    json_object_foreach(mapping, name, member)
        if (!json_object_get(options, name))
            return mb_fail(err, MB_ERR_INPUT, "there is no option '%s'", mb_json_key_text(name));
    json_object_foreach(options, name, member)
        if (check_option(name, json_object_get(mapping, name), member, err) < 0)
            return -1;
    return 0;
}

/* Checks a value that is no list, or an element of one. */
static int check_value(const char *name, json_t *value, const char *type, const json_t *option,
                       struct mb_error *err)
{
    json_t *options = json_object_get(option, "options");

    if (!fits_type(value, type))
        return mb_fail(err, MB_ERR_INPUT, "'%s' needs the type %s, but has %s", name, type,
                       mb_json_kind(value));
    if (options && json_is_object(value) && check_members(value, options, err) < 0)
        return mb_fail_within(err, "in '%s'", name);
    return check_choice(name, value, json_object_get(option, "choices"), err);
}

static int check_option(const char *name, json_t *value, const json_t *option, struct mb_error *err)
{
    const char *type = mb_json_get_string(option, "type");

    if (!value && mb_json_truthy(json_object_get(option, "required")))
        return mb_fail(err, MB_ERR_INPUT, "'%s' is required", name);
    if (!value || json_is_null(value))
        return 0;
    if (!mb_streq(type, "list") || !fits_type(value, type))
        return check_value(name, value, type, option, err);
    for (size_t i = 0; i < mb_listed_count(value); i++)
        if (check_value(name, mb_listed_get(value, i), mb_json_get_string(option, "elements"),
                        option, err) < 0)
            return -1;
    return 0;
}

mb_waits int mb_role_spec_check(const struct mb_node *task, const struct mb_scope *scope,
                                struct mb_error *err)
{
    json_t *options = json_object_get(task->args, "argument_spec");
    const char *name;
    json_t *option;

    json_object_foreach(options, name, option) {
        bool given = mb_scope_has(scope, name);
        json_auto_t *value = given ? mb_template_variable(scope, name, err) : NULL;

        if ((given && !value) || check_option(name, value, option, err) < 0)
            return mb_fail_within(err, "the role's arguments are not valid");
    }
    return 0;
}
