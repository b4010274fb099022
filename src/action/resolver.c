#include "action/resolver.h"

#include "base/file.h"
#include "config/settings.h"
#include "template/template.h"

void mb_resolver_blame(struct mb_resolver *resolver, const char *name)
{
    if (name)
        mb_fail_within(resolver->err, "%s", name);
    resolver->failed = true;
}

const char *mb_resolver_keep(struct mb_resolver *resolver, char *text)
{
    mb_strv_adopt(resolver->strings, text);
    if (!resolver->strings->failed)
        return resolver->strings->items[resolver->strings->count - 1];
    if (!resolver->failed)
        mb_fail_memory(resolver->err);
    resolver->failed = true;
    return NULL;
}

const char *mb_resolver_text_of(struct mb_resolver *resolver, const char *name, const json_t *value)
{
    struct mb_buf text = {0};

    if (resolver->failed || !value || json_is_null(value) ||
        (resolver->scope && mb_template_omitted(resolver->scope, value)))
        return NULL;
    mb_json_add_str(&text, value);
    if (json_is_array(value) || json_is_object(value) || strlen(mb_buf_str(&text)) != text.len) {
        mb_fail(resolver->err, MB_ERR_INPUT, "expected text, not %s",
                mb_json_is_string(value) ? "a NUL" : mb_json_kind(value));
        mb_resolver_blame(resolver, name);
        mb_buf_wipe(&text);
        return NULL;
    }
    resolver->variable = name;
    return mb_resolver_keep(resolver, mb_buf_take(&text));
}

mb_waits const char *mb_resolver_variable(struct mb_resolver *resolver, size_t index)
{
    const char *const *names = mb_settings[index].variables;
    size_t count = 0;

    resolver->variable = NULL;
    while (resolver->scope && names && names[count])
        count++;
    while (count-- > 0 && !resolver->failed) {
        if (!mb_scope_has(resolver->scope, names[count]))
            continue;
        json_auto_t *value = mb_template_variable(resolver->scope, names[count], resolver->err);
        /* A syntax error may quote its template. */
        if (!value && resolver->err->code == MB_ERR_INPUT &&
            mb_settings[index].type == MB_TYPE_SECRET)
            mb_fail(
                resolver->err, MB_ERR_INPUT,
                "its template fails; if the password itself has braces, tag it !unsafe in YAML");
        if (!value)
            mb_resolver_blame(resolver, names[count]);
        const char *text = mb_resolver_text_of(resolver, names[count], value);
        if (text)
            return text;
    }
    return NULL;
}

static const char *from_keyword(struct mb_resolver *resolver, enum mb_setting id)
{
    const struct mb_target_keywords *given = resolver->keywords;

    switch (id) {
    case MB_CFG_CONNECTION:
        return mb_resolver_text_of(resolver, "connection", given->connection);
    case MB_CFG_REMOTE_USER:
        return mb_resolver_text_of(resolver, "remote_user", given->remote_user);
    case MB_CFG_REMOTE_PORT:
        return mb_resolver_text_of(resolver, "port", given->port);
    case MB_CFG_BECOME:
        return mb_resolver_text_of(resolver, "become", given->become);
    case MB_CFG_BECOME_USER:
        return mb_resolver_text_of(resolver, "become_user", given->become_user);
    case MB_CFG_BECOME_METHOD:
        return mb_resolver_text_of(resolver, "become_method", given->become_method);
    case MB_CFG_BECOME_FLAGS:
        return mb_resolver_text_of(resolver, "become_flags", given->become_flags);
    case MB_CFG_BECOME_EXE:
        return mb_resolver_text_of(resolver, "become_exe", given->become_exe);
    default:
        return NULL;
    }
}

mb_waits const char *mb_resolver_get_text(struct mb_resolver *resolver, enum mb_setting id)
{
    const char *text = mb_resolver_variable(resolver, id);

    if (!text)
        text = from_keyword(resolver, id);
    if (!text && !resolver->failed && (text = mb_config_string(resolver->config, id)))
        text = mb_resolver_keep(resolver, strdup(text));
    return text && *text ? text : NULL;
}

mb_waits const char *mb_resolver_get_path(struct mb_resolver *resolver, enum mb_setting id)
{
    const char *path = mb_resolver_get_text(resolver, id);

    return path ? mb_resolver_keep(resolver, mb_expand_home(path)) : NULL;
}

mb_waits unsigned mb_resolver_get_number(struct mb_resolver *resolver, enum mb_setting id)
{
    const char *text = mb_resolver_get_text(resolver, id);
    uint64_t number = mb_config_number(resolver->config, id);

    if (text && mb_setting_parse(&mb_settings[id], text, &number, resolver->err) < 0)
        mb_resolver_blame(resolver, resolver->variable);
    return (unsigned)number;
}
