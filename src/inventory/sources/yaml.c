/* Inventories in YAML or JSON form. */
#include "inventory/sources/readers.h"

#include "base/log.h"
#include "base/text.h"
#include "config/config.h"
#include "data/loader.h"

/* The way from the top of the document to one member. */
struct trail {
    const struct trail *up;
    const char *key;
};

struct reader {
    struct mb_inventory *inventory;
    const char *text, *path;
    /* Lines cost as much memory as values, so the text is read again if a message needs one. */
    json_t *located;
    struct mb_origins origins;
};

static struct mb_group *read_group(struct reader *reader, const struct trail *trail, json_t *body,
                                   struct mb_error *err);

static unsigned follow(const struct reader *reader, const struct trail *trail, const json_t **value)
{
    unsigned outer = trail->up ? follow(reader, trail->up, value) : 1;
    const json_t *mapping = *value;

    *value = json_object_get(mapping, trail->key);
    return *value ? mb_origin_of_member(&reader->origins, mapping, trail->key).line : outer;
}

static int fail_at(struct reader *reader, const struct trail *trail, struct mb_error *err)
{
    struct mb_error ignored;

    if (!reader->located)
        reader->located =
            mb_load_yaml_text(mb_config_loader(reader->inventory->config), reader->text,
                              strlen(reader->text), reader->path, &reader->origins, &ignored);
    const json_t *value = reader->located;
    return mb_fail_within(err, "%s:%u", reader->path, follow(reader, trail, &value));
}

static int expect_mapping(struct reader *reader, const struct trail *trail, const json_t *value,
                          const char *shape, struct mb_error *err)
{
    if (json_is_object(value) || json_is_null(value))
        return 0;
    mb_fail(err, MB_ERR_INPUT, "'%s' must be a mapping of %s, not %s", mb_json_key_text(trail->key),
            shape, mb_json_kind(value));
    return fail_at(reader, trail, err);
}

static int read_host(struct reader *reader, struct mb_group *group, const struct trail *trail,
                     json_t *variables, struct mb_error *err)
{
    if (mb_json_truthy(variables) && expect_mapping(reader, trail, variables, "variables", err) < 0)
        return -1;
    if (mb_inventory_add_entry(reader->inventory, group, mb_json_key_text(trail->key), variables,
                               err) < 0)
        return fail_at(reader, trail, err);
    return 0;
}

static int read_child(struct reader *reader, struct mb_group *group, const struct trail *trail,
                      json_t *body, struct mb_error *err)
{
    struct mb_group *child = read_group(reader, trail, body, err);

    if (!child)
        return -1;
    return mb_group_add_child(reader->inventory, group, child, err) < 0
               ? fail_at(reader, trail, err)
               : 0;
}

static int read_section(struct reader *reader, struct mb_group *group, const struct trail *trail,
                        json_t *section, struct mb_error *err)
{
    bool is_hosts = mb_streq(trail->key, "hosts"), is_vars = mb_streq(trail->key, "vars");
    int (*read_member)(struct reader *, struct mb_group *, const struct trail *, json_t *,
                       struct mb_error *) = is_hosts ? read_host : read_child;
    const char *name;
    json_t *body;

    if (!is_hosts && !is_vars && !mb_streq(trail->key, "children")) {
        mb_fail(err, MB_ERR_INPUT, "ignoring '%s', since a group has only hosts, children and vars",
                mb_json_key_text(trail->key));
        fail_at(reader, trail, err);
        mb_log(reader->inventory->log, MB_LOG_WARNING, NULL, "%s", err->message);
        return 0;
    }
    if (!is_vars && mb_json_is_string(section))
        return read_member(reader, group, &(struct trail){trail, json_string_value(section)},
                           json_null(), err);
    if (expect_mapping(reader, trail, section,
                       is_vars ? "variables" : "names, each followed by a colon", err) < 0)
        return -1;
    if (is_vars)
        return mb_group_set_variables(group, section, err) < 0 ? fail_at(reader, trail, err) : 0;
    json_object_foreach(section, name, body)
        if (read_member(reader, group, &(struct trail){trail, name}, body, err) < 0)
            return -1;
    return 0;
}

static struct mb_group *read_group(struct reader *reader, const struct trail *trail, json_t *body,
                                   struct mb_error *err)
{
    const char *key;
    json_t *section;

    if (expect_mapping(reader, trail, body, "hosts, children and vars", err) < 0)
        return NULL;
    struct mb_group *group = mb_group_declare(reader->inventory, mb_json_key_text(trail->key), err);
    if (!group) {
        fail_at(reader, trail, err);
        return NULL;
    }
    json_object_foreach(body, key, section)
        if (read_section(reader, group, &(struct trail){trail, key}, section, err) < 0)
            return NULL;
    return group;
}

static int read_groups(struct reader *reader, json_t *document, struct mb_error *err)
{
    const char *name;
    json_t *body;

    if (mb_json_get_string(document, "plugin"))
        return MB_NAMES_PLUGIN;
    if (json_object_get(json_object_get(document, "_meta"), "hostvars")) {
        mb_fail(err, MB_ERR_INPUT,
                "this is the output of an inventory script; name the script, or a script that "
                "prints this file");
        return fail_at(reader, &(struct trail){NULL, "_meta"}, err);
    }
    if (!json_is_object(document) && !json_is_null(document))
        return mb_fail(err, MB_ERR_INPUT, "%s:1: an inventory must be a mapping of groups, not %s",
                       reader->path, mb_json_kind(document));
    json_object_foreach(document, name, body)
        if (!read_group(reader, &(struct trail){NULL, name}, body, err))
            return -1;
    return 0;
}

int mb_inventory_read_yaml(struct mb_inventory *inventory, const char *text, const char *path,
                           struct mb_error *err)
{
    struct reader reader = {inventory, text, .path = path};
    json_auto_t *document =
        mb_load_yaml_text(mb_config_loader(inventory->config), text, strlen(text), path, NULL, err);
    int status = document ? read_groups(&reader, document, err) : -1;

    json_decref(reader.located);
    mb_origins_free(&reader.origins);
    return status;
}
