/* Inventories that a program prints, when it is run with --list and with --host NAME. */
#include "inventory/sources/readers.h"

#include "base/capture.h"
#include "base/text.h"
#include "data/textfile.h"
#include "data/yaml.h"
#include "inventory/tagged.h"

static json_t *ask(const struct mb_inventory *inventory, const char *path, const char *flag,
                   const char *host, struct mb_error *err)
{
    mb_auto_free char *name = mb_format("the output of %s %s", path, flag);
    mb_auto_buf struct mb_buf output = {0};

    if (!name)
        return mb_fail_memory_null(err);
    if (mb_capture(inventory->options.scheduler, path, flag, host, &output, err) < 0 ||
        mb_clean_text(&output, name, err) < 0)
        return NULL;
    json_auto_t *answer = mb_yaml_parse(mb_buf_str(&output), output.len, name, NULL, err);
    if (!answer)
        return NULL;
    if (!json_is_object(answer) && !(host && json_is_null(answer)))
        return mb_fail_null(err, MB_ERR_INPUT, "%s must be a JSON object, not %s", name,
                            mb_json_kind(answer));
    if (!strstr(mb_buf_str(&output), "__ansible_"))
        return json_incref(answer);
    return mb_allocated(mb_tagged_decode(answer, name), err);
}

static int check_names(const json_t *list, const char *what, struct mb_error *err)
{
    bool valid = !list || json_is_array(list);

    for (size_t i = 0; valid && i < json_array_size(list); i++)
        valid = mb_json_is_string(json_array_get(list, i));
    return valid ? 0 : mb_fail(err, MB_ERR_INPUT, "'%s' must be a list of names", what);
}

static int add_host(struct mb_inventory *inventory, struct mb_group *group, const char *name,
                    struct mb_hosts *named, struct mb_error *err)
{
    struct mb_host *host = mb_group_add_host(inventory, group, name, 0, err);

    if (!host)
        return -1;
    return mb_hosts_add(named, host) ? 0 : mb_fail_memory(err);
}

int mb_inventory_read_listed_group(struct mb_inventory *inventory, const char *name, json_t *body,
                                   struct mb_hosts *named, struct mb_error *err)
{
    json_t *hosts = json_is_object(body) ? json_object_get(body, "hosts") : body;
    json_t *children = json_object_get(body, "children"), *item;
    json_t *variables = json_object_get(body, "vars");
    struct mb_group *group = mb_group_declare(inventory, name, err);
    size_t i;

    if (!group || check_names(hosts, "hosts", err) < 0 ||
        check_names(children, "children", err) < 0)
        return -1;
    /* A mapping with none of the three keys is a host of the group's name, and its variables. */
    if (!hosts && !children && !variables) {
        variables = body;
        if (add_host(inventory, group, name, named, err) < 0)
            return -1;
    }
    if (variables && !json_is_object(variables))
        return mb_fail(err, MB_ERR_INPUT, "'vars' must be a mapping, not %s",
                       mb_json_kind(variables));
    json_array_foreach(hosts, i, item)
        if (add_host(inventory, group, json_string_value(item), named, err) < 0)
            return -1;
    json_array_foreach(children, i, item) {
        struct mb_group *child = mb_group_declare(inventory, json_string_value(item), err);
        if (!child || mb_group_add_child(inventory, group, child, err) < 0)
            return -1;
    }
    return mb_group_set_variables(group, variables, err);
}

/* `known` is _meta.hostvars, which spares a run for each host; or NULL. */
static int read_host_variables(const struct mb_inventory *inventory, struct mb_host *host,
                               const char *path, const json_t *known, struct mb_error *err)
{
    const char *name = mb_host_name(host);
    json_auto_t *variables = known ? json_incref(json_object_get(known, name))
                                   : ask(inventory, path, "--host", name, err);

    if (!known && !variables)
        return -1;
    if (mb_json_truthy(variables) && !json_is_object(variables))
        return mb_fail(err, MB_ERR_INPUT, "%s: the variables of %s must be a mapping, not %s", path,
                       name, mb_json_kind(variables));
    return mb_variables_merge(&host->variables, variables, err);
}

int mb_inventory_read_script(struct mb_inventory *inventory, const char *path, struct mb_error *err)
{
    json_auto_t *answer = ask(inventory, path, "--list", NULL, err);
    const json_t *known = json_object_get(json_object_get(answer, "_meta"), "hostvars");
    mb_auto_hosts struct mb_hosts named = {0};
    const char *key;
    json_t *body;

    if (!answer)
        return -1;
    if (mb_json_truthy(known) && !json_is_object(known))
        return mb_fail(err, MB_ERR_INPUT, "%s: _meta.hostvars must be a mapping, not %s", path,
                       mb_json_kind(known));
    json_object_foreach(answer, key, body) {
        const char *name = mb_json_key_text(key);
        if (!mb_streq(name, "_meta") &&
            mb_inventory_read_listed_group(inventory, name, body, &named, err) < 0)
            return mb_fail_within(err, "%s: the group '%s'", path, name);
    }
    inventory->stamp++;
    for (size_t i = 0; i < named.count; i++)
        if (mb_host_visit(named.items[i]) &&
            read_host_variables(inventory, named.items[i], path, known, err) < 0)
            return -1;
    return 0;
}
