#include "native/spec.h"

#include "base/text.h"
#include "native.h"
#include "native/convert.h"
#include "native/path.h"

#include <limits.h>

const struct native_option *spec_option(const struct native_module *module, size_t index)
{
    const struct native_option *tables[] = {module->options, module->shared_options};

    for (size_t i = 0; i < MB_COUNT(tables); i++)
        for (const struct native_option *option = tables[i]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

const char *spec_type_name(enum option_type type)
{
    static const char names[][6] = {
        [OPTION_STR] = "str",     [OPTION_PATH] = "path", [OPTION_BOOL] = "bool",
        [OPTION_INT] = "int",     [OPTION_LIST] = "list", [OPTION_RAW] = "raw",
        [OPTION_FLOAT] = "float", [OPTION_DICT] = "dict",
    };

    return names[type];
}

static const char *joined(const char *words, const char *separator)
{
    return words_join(pool_split(words, " "), separator);
}

json_t *spec_default(const struct native_option *option)
{
    json_auto_t *text = mb_json_string(option->fallback);

    return option->fallback ? convert(text, option->type) : json_null();
}

static bool holds_nul(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (holds_nul(json_array_get(value, i)))
            return true;
    return mb_json_is_string(value) && strlen(json_string_value(value)) < json_string_length(value);
}

/* As in Ansible, an alias wins. */
json_t *spec_given(const struct native_option *option, const json_t *args)
{
    json_t *value = json_object_get(args, option->name);

    for (char **alias = pool_split(option->aliases, " "); *alias; alias++)
        if (json_object_get(args, *alias))
            value = json_object_get(args, *alias);
    return json_is_null(value) ? NULL : value;
}

const char *spec_members(const struct native_option *option)
{
    const char *members = "";

    if (!option->lacks)
        return option->members ? option->members() : NULL;
    for (char **choice = pool_split(option->choices, " "); *choice; choice++)
        if (!pool_has_word(option->lacks, *choice))
            members = pool_format("%s %s", members, *choice);
    return members;
}

static const struct native_option *find_option(const struct native_module *module, const char *name)
{
    const struct native_option *option;

    for (size_t i = 0; (option = spec_option(module, i)); i++)
        if (mb_streq(option->name, name) || pool_has_word(option->aliases, name))
            break;
    return option;
}

static bool is_refused(const struct native_option *option, const json_t *value)
{
    bool truth;

    if (!option->unimplemented || !value || json_is_null(value))
        return false;
    return option->type != OPTION_BOOL || !mb_json_to_bool(value, &truth) || truth;
}

static bool lacks_member(const struct native_option *option, json_t *value)
{
    const char *members = spec_members(option);

    if (!members || json_is_null(value))
        return false;
    json_auto_t *list = convert(value, OPTION_LIST);

    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *member = json_string_value(json_array_get(list, i));
        if (*member != '!' && !pool_has_word(members, member))
            return true;
    }
    return false;
}

bool native_supports(const struct native_module *module, const json_t *args)
{
    bool ignores_unknown = json_is_true(json_object_get(args, "_ansible_ignore_unknown_opts"));
    const char *name;
    json_t *value;

    json_object_foreach((json_t *)args, name, value) {
        const struct native_option *option = find_option(module, name);
        if (option ? is_refused(option, value) || lacks_member(option, value)
                   : !ignores_unknown && !mb_after(name, "_ansible_"))
            return false;
    }
    return true;
}

void spec_refuse(const char *what)
{
    module_fail("the native %s module does not implement %s: leave it out, or run the real module "
                "on a host with Python",
                task.module->name, what);
}

static json_t *checked_value(const struct native_option *option, json_t *given)
{
    /* YAML has made a boolean of the choice that was typed. */
    bool is_word = json_is_boolean(given) && pool_has_word(option->choices, "yes");
    json_t *value =
        is_word ? mb_json_string(json_is_true(given) ? "yes" : "no") : convert(given, option->type);

    if (!value)
        module_fail("argument '%s' is %s and we were unable to convert to %s", option->name,
                    mb_json_kind(given), spec_type_name(option->type));
    put(task.params, option->name, value);
    /* C would stop at the NUL, and act on a name other than the one that was asked for. */
    if (!option->binary && holds_nul(value))
        module_fail("argument '%s' holds a NUL character", option->name);
    if (option->choices && !pool_has_word(option->choices, json_string_value(value)))
        module_fail("value of %s must be one of: %s, got: %s", option->name,
                    joined(option->choices, ", "), json_string_value(value));
    if (pool_has_word(option->lacks, json_string_value(value)))
        spec_refuse(pool_format("%s=%s", option->name, json_string_value(value)));
    return value;
}

static void apply_option(const struct native_option *option, const json_t *args)
{
    json_t *given = spec_given(option, args);

    if (is_refused(option, given))
        spec_refuse(pool_format("the option '%s'", option->name));
    if (!given) {
        if (option->required)
            module_fail("missing required arguments: %s", option->name);
        put(task.params, option->name, spec_default(option));
        return;
    }
    const json_t *value = checked_value(option, given);
    if (option->type == OPTION_PATH)
        put_str(task.params, option->name, path_expand(json_string_value(value)));
    for (char **alias = pool_split(option->aliases, " "); *alias; alias++)
        if (json_object_get(args, *alias) && json_object_get(args, option->name))
            module_warn("Both option %s and its alias %s are set.", option->name, *alias);
}

static size_t count_given(const char *names, const json_t *args)
{
    size_t count = 0;

    for (char **name = pool_split(names, " "); *name; name++)
        count += spec_given(find_option(task.module, *name), args) != NULL;
    return count;
}

static void check_exclusive(const json_t *args)
{
    for (char **rule = pool_split(task.module->exclusive, ","); *rule; rule++)
        if (count_given(*rule, args) > 1)
            module_fail("parameters are mutually exclusive: %s", joined(*rule, "|"));
}

static void check_required_if(char *const *rule)
{
    char **condition = pool_split(rule[0], "=");
    json_t *value = arg_value(condition[0]);
    json_auto_t *text = convert(value ? value : json_null(), OPTION_STR);
    const char *missing = "";

    if (!value || (condition[1] && !mb_streq(json_string_value(text), condition[1])))
        return;
    while (*++rule)
        if (!arg_value(*rule))
            missing = pool_format("%s %s", missing, *rule);
    if (*missing && condition[1])
        module_fail("%s is %s but all of the following are missing: %s", condition[0], condition[1],
                    joined(missing, ", "));
    if (*missing)
        module_fail("missing parameter(s) required by '%s': %s", condition[0],
                    joined(missing, ", "));
}

static void check_required(const json_t *args)
{
    for (char **rule = pool_split(task.module->required_one_of, ","); *rule; rule++)
        if (!count_given(*rule, args))
            module_fail("one of the following is required: %s", joined(*rule, ", "));
    for (char **rule = pool_split(task.module->required_if, ","); *rule; rule++)
        check_required_if(pool_split(*rule, " "));
}

static void add_option_names(struct mb_strv *names, struct mb_strv *aliases)
{
    const struct native_option *option;

    for (size_t i = 0; (option = spec_option(task.module, i)); i++) {
        mb_strv_add(names, option->name);
        mb_strv_split(aliases, option->aliases ? option->aliases : "", " ");
    }
}

static const char *sorted_list(struct mb_strv *words)
{
    struct mb_buf text = {0};

    mb_strv_sort(words);
    mb_strv_join(words, ", ", &text);
    return pool_string(&text);
}

static void check_unknown(void)
{
    mb_auto_strv struct mb_strv names = {0}, aliases = {0}, unknown = {0};
    const char *key;
    json_t *value;

    add_option_names(&names, &aliases);
    json_object_foreach(task.params, key, value)
        if (!mb_strv_has(&names, key) && !mb_strv_has(&aliases, key))
            mb_strv_add(&unknown, key);
    if (unknown.count || unknown.failed)
        module_fail(
            "Unsupported parameters for (%s) module: %s. Supported parameters include: %s%s.",
            task.module->name, sorted_list(&unknown), sorted_list(&names),
            aliases.count ? pool_format(" (%s)", sorted_list(&aliases)) : "");
}

static bool setting(const json_t *args, const char *key)
{
    const json_t *value = json_object_get(args, key);
    bool truth = false;

    if (value && !json_is_null(value) && !mb_json_to_bool(value, &truth))
        module_fail("%s must be a boolean", key);
    return truth;
}

static void apply_settings(const json_t *args)
{
    const char *version = mb_json_get_string(args, "_ansible_version");
    const char *minor = version ? mb_after(version, "2.") : NULL;
    const char *shell = mb_json_get_string(args, "_ansible_shell_executable");

    task.check_mode = setting(args, "_ansible_check_mode");
    task.diff = setting(args, "_ansible_diff");
    task.ansible_minor = minor ? strtol(minor, NULL, 10) : LONG_MAX;
    task.tmpdir = mb_json_get_string(args, "_ansible_tmpdir");
    task.shell = shell && *shell ? shell : "/bin/sh";
}

void spec_apply(json_t *args)
{
    const struct native_option *option;
    const char *key;
    json_t *value;

    task.params = json_object();
    json_object_foreach(args, key, value)
        if (!mb_after(key, "_ansible_"))
            put(task.params, key, json_incref(value));
    apply_settings(args);
    check_exclusive(args);
    for (size_t i = 0; (option = spec_option(task.module, i)); i++)
        apply_option(option, args);
    check_required(args);
    if (!setting(args, "_ansible_ignore_unknown_opts"))
        check_unknown();
}
