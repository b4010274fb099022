/* Finding and describing the native modules. */
#include "base/text.h"
#include "native.h"
#include "native/spec.h"
#include "native/table.h"

const struct native_module *native_find(const char *name)
{
    static const char *const prefixes[] = {"ansible.builtin.", "ansible.legacy.",
                                           "ansible.modules.", ""};

    for (size_t i = 0; i < MB_COUNT(prefixes); i++)
        for (size_t j = 0; native_modules[j]; j++)
            if (mb_streq(mb_after(name, prefixes[i]), native_modules[j]->name))
                return native_modules[j];
    return NULL;
}

static void put_words(json_t *object, const char *key, const char *words)
{
    json_t *list = array_at(object, key);

    for (char **word = pool_split(words, " "); *word; word++)
        append(list, mb_json_string(*word));
}

static json_t *describe_option(const struct native_option *option)
{
    json_t *entry = json_object();

    put_str(entry, "name", option->name);
    put_str(entry, "type", spec_type_name(option->type));
    put_words(entry, "aliases", option->aliases);
    put(entry, "default", spec_default(option));
    put_words(entry, "choices", option->choices);
    if (option->members)
        put_words(entry, "members", option->members());
    put_bool(entry, "required", option->required);
    put_bool(entry, "implemented", !option->unimplemented);
    return entry;
}

json_t *native_describe(void)
{
    const struct native_option *option;
    json_t *list = json_array();

    for (size_t i = 0; native_modules[i]; i++) {
        json_t *entry = json_object();
        append(list, entry);
        put_str(entry, "name", native_modules[i]->name);
        put_str(entry, "summary", native_modules[i]->summary);
        put_bool(entry, "small", i < native_small_count);
        for (size_t j = 0; (option = spec_option(native_modules[i], j)); j++)
            append(array_at(entry, "options"), describe_option(option));
    }
    return list;
}
