/* Groups, and the graph that they form. */
#include "inventory/model.h"

#include "base/text.h"
#include "config/config.h"
#include "data/json_merge.h"

#include <ctype.h>
#include <errno.h>

#define PRIORITY "ansible_group_priority"

bool mb_groups_add(struct mb_groups *groups, struct mb_group *group)
{
    if (!mb_grow(&groups->items, groups->count, sizeof(struct mb_group *)))
        return false;
    groups->items[groups->count++] = group;
    return true;
}

bool mb_groups_have(const struct mb_groups *groups, const struct mb_group *group)
{
    for (size_t i = groups->count; i-- > 0;)
        if (groups->items[i] == group)
            return true;
    return false;
}

struct mb_group *mb_group_find(const struct mb_inventory *inventory, const char *name)
{
    return mb_table_get(&inventory->groups_by_name, name);
}

char *mb_group_name(const struct mb_inventory *inventory, const char *written)
{
    const char *policy = mb_config_string(inventory->config, MB_CFG_VALID_GROUP_NAMES);
    char *name = strdup(written);

    if (!name || !(mb_streq(policy, "always") || mb_streq(policy, "silently")))
        return name;
    for (char *at = name; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < 0x80 && (at == name ? !isalpha(byte) : !isalnum(byte)))
            *at = '_';
    }
    return name;
}

static struct mb_group *make_group(struct mb_inventory *inventory, const char *name,
                                   struct mb_error *err)
{
    size_t place = inventory->groups.count, size = strlen(name) + 1;
    struct mb_group *group = calloc(1, sizeof *group + size);

    if (!group || !mb_grow(&inventory->walk.items, place, sizeof(struct mb_group *)) ||
        !mb_groups_add(&inventory->groups, group)) {
        free(group);
        return NULL;
    }
    memcpy(group->name, name, size);
    group->priority = 1;
    group->variables.merges = mb_config_merges_hashes(inventory->config);
    return mb_table_set(&inventory->groups_by_name, group->name, group, err) < 0 ? NULL : group;
}

struct mb_group *mb_group_declare(struct mb_inventory *inventory, const char *written,
                                  struct mb_error *err)
{
    mb_auto_free char *name = mb_group_name(inventory, written);
    struct mb_group *group = name ? mb_group_find(inventory, name) : NULL;

    if (!*written)
        mb_fail(err, MB_ERR_INPUT, "a group's name is empty");
    else if (!group && !(name && (group = make_group(inventory, name, err))))
        mb_fail_memory(err);
    return group;
}

static void visit(struct mb_inventory *inventory, const struct mb_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        if (groups->items[i]->stamp != inventory->stamp) {
            groups->items[i]->stamp = inventory->stamp;
            inventory->walk.items[inventory->walk.count++] = groups->items[i];
        }
    }
}

struct mb_groups *mb_group_walk(struct mb_inventory *inventory, const struct mb_groups *start,
                                enum mb_direction direction)
{
    struct mb_groups *walk = &inventory->walk;

    inventory->stamp++;
    walk->count = 0;
    visit(inventory, start);
    for (size_t i = 0; i < walk->count; i++)
        visit(inventory, direction == MB_UP ? &walk->items[i]->parents : &walk->items[i]->children);
    return walk;
}

struct mb_groups *mb_host_groups(struct mb_host *host)
{
    const struct mb_groups only_all = {&host->inventory->all, 1};

    return mb_group_walk(host->inventory, host->groups.count ? &host->groups : &only_all, MB_UP);
}

bool mb_group_members(struct mb_inventory *inventory, struct mb_group *group,
                      struct mb_hosts *hosts)
{
    const struct mb_groups *below =
        mb_group_walk(inventory, &(struct mb_groups){&group, 1}, MB_DOWN);

    for (size_t i = 0; i < below->count; i++) {
        const struct mb_hosts *own = &below->items[i]->hosts;
        for (size_t j = 0; j < own->count; j++)
            if ((own->items[j]->source || group != inventory->all) &&
                mb_host_visit(own->items[j]) && !mb_hosts_add(hosts, own->items[j]))
                return false;
    }
    return true;
}

static bool holds(struct mb_inventory *inventory, const struct mb_group *outer,
                  struct mb_group *inner)
{
    if (outer == inner || outer == inventory->all)
        return true;
    return outer->children.count &&
           mb_groups_have(mb_group_walk(inventory, &(struct mb_groups){&inner, 1}, MB_UP), outer);
}

int mb_group_add_child(struct mb_inventory *inventory, struct mb_group *parent,
                       struct mb_group *child, struct mb_error *err)
{
    if (child->parents.count < parent->children.count ? mb_groups_have(&child->parents, parent)
                                                      : mb_groups_have(&parent->children, child))
        return 0;
    if (holds(inventory, child, parent))
        return mb_fail(err, MB_ERR_INPUT, "with '%s' as a child, the group '%s' would hold itself",
                       child->name, parent->name);
    if (!mb_groups_add(&parent->children, child) || !mb_groups_add(&child->parents, parent))
        return mb_fail_memory(err);
    return 0;
}

void mb_groups_rank(struct mb_inventory *inventory)
{
    struct mb_groups *ready = &inventory->walk;

    ready->items[0] = inventory->all;
    ready->count = 1;
    for (size_t i = 0; i < ready->count; i++) {
        const struct mb_group *parent = ready->items[i];
        for (size_t j = 0; j < parent->children.count; j++) {
            struct mb_group *child = parent->children.items[j];
            /* Groups become ready in order of depth, so the last parent is the deepest. */
            child->depth = parent->depth + 1;
            if (++child->parents_ranked == child->parents.count)
                ready->items[ready->count++] = child;
        }
    }
}

int mb_variables_merge(struct mb_variables *variables, json_t *mapping, struct mb_error *err)
{
    if (!json_object_size(mapping))
        return 0;
    if (!variables->mapping) {
        variables->mapping = json_incref(mapping);
        return 0;
    }
    if (!variables->owned) {
        json_auto_t *shared = variables->mapping;
        variables->mapping = json_copy(shared);
        variables->owned = true;
    }
    return mb_json_combine(variables->mapping, mapping, variables->merges) < 0 ? mb_fail_memory(err)
                                                                               : 0;
}

int mb_group_set_variables(struct mb_group *group, json_t *mapping, struct mb_error *err)
{
    const json_t *priority = json_object_get(mapping, PRIORITY);
    mb_auto_buf struct mb_buf text = {0};
    char *end;

    if (!priority)
        return mb_variables_merge(&group->variables, mapping, err);
    mb_json_add_str(&text, priority);
    errno = 0;
    group->priority = strtoll(mb_buf_str(&text), &end, 10);
    if (errno || *end || !text.len)
        return mb_fail(err, MB_ERR_INPUT, PRIORITY " must be a whole number, not '%s'",
                       mb_buf_str(&text));

    json_auto_t *rest = json_copy(mapping);
    if (json_object_del(rest, PRIORITY) < 0)
        return mb_fail_memory(err);
    return mb_variables_merge(&group->variables, rest, err);
}

void mb_group_free(struct mb_group *group)
{
    mb_hosts_free(&group->hosts);
    free(group->parents.items);
    free(group->children.items);
    json_decref(group->variables.mapping);
    free(group);
}
