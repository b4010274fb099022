/* Whether a native module can take a task's arguments, by the stub's description of itself. */
#include "payload/stubs.h"

#include "base/text.h"

static const json_t *find_option(const json_t *module, const char *name)
{
    const json_t *option;
    size_t i;

    json_array_foreach(json_object_get(module, "options"), i, option)
        if (mb_native_goes_by(option, name))
            return option;
    return NULL;
}

/* `value` is a list, or text with commas. A member that starts with "!" only takes away. */
static bool has_members(const json_t *members, const json_t *value)
{
    mb_auto_strv struct mb_strv wanted = {0};

    if (mb_json_is_string(value))
        mb_strv_split(&wanted, json_string_value(value), ",");
    mb_json_to_strv(value, &wanted);
    for (size_t i = 0; i < wanted.count; i++)
        if (wanted.items[i][0] != '!' && !mb_json_lists(members, wanted.items[i]))
            return false;
    return !wanted.failed;
}

static bool implements(const json_t *option, const json_t *value)
{
    const json_t *members = json_object_get(option, "members");

    if (json_is_null(value) || json_is_false(value))
        return true;
    return json_is_true(json_object_get(option, "implemented")) &&
           (!members || has_members(members, value));
}

const char *mb_stubs_twin(struct mb_stubs *stubs, const char *module)
{
    return mb_json_get_string(mb_stubs_module(stubs, module), "name");
}

bool mb_stubs_support(struct mb_stubs *stubs, const char *module, const json_t *args)
{
    const json_t *entry = mb_stubs_module(stubs, module), *value;
    const char *name;

    if (!entry)
        return false;
    json_object_foreach((json_t *)args, name, value) {
        const json_t *option = find_option(entry, name);
        if (option ? !implements(option, value) : !mb_after(name, "_ansible_"))
            return false;
    }
    return true;
}

bool mb_stubs_lack(struct mb_stubs *stubs, const char *module, const char *option,
                   const json_t *value)
{
    const json_t *entry = mb_stubs_module(stubs, module);
    const json_t *known = find_option(entry, option);

    return known && !implements(known, value);
}

bool mb_stubs_need_full(struct mb_stubs *stubs, const char *module)
{
    const json_t *entry = mb_stubs_module(stubs, module);

    return entry && !json_is_true(json_object_get(entry, "small"));
}
