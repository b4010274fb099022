/* Finding and describing the native modules. */
#include "base/text.h"
#include "native.h"
#include "native/spec.h"
#include "native/table.h"

static bool goes_by(const struct native_module *module, const char *name)
{
    const char *prefixes = "ansible.builtin. ansible.legacy. ansible.modules.";

    if (module->collection)
        prefixes = pool_format("%s %s. ansible_collections.%s.plugins.modules.", prefixes,
                               module->collection, module->collection);
    for (char **prefix = pool_split(prefixes, " "); *prefix; prefix++)
        if (mb_after(name, *prefix))
            name = mb_after(name, *prefix);
    return mb_streq(name, module->name) || mb_streq(name, module->alias);
}

const struct native_module *native_find(const char *name)
{
    for (size_t i = 0; native_modules[i]; i++)
        if (goes_by(native_modules[i], name))
            return native_modules[i];
    return NULL;
}

uint32_t native_source_crc(const struct native_module *module)
{
    return module->source_crc;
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
    if (spec_members(option))
        put_words(entry, "members", spec_members(option));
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
        if (native_modules[i]->alias)
            put_words(entry, "aliases", native_modules[i]->alias);
        if (native_modules[i]->collection)
            put_words(entry, "aliases",
                      pool_format("%s.%s", native_modules[i]->collection, native_modules[i]->name));
        put_str(entry, "summary", native_modules[i]->summary);
        put_bool(entry, "small", i < native_small_count);
        for (size_t j = 0; (option = spec_option(native_modules[i], j)); j++)
            append(array_at(entry, "options"), describe_option(option));
    }
    return list;
}
