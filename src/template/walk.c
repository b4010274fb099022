/* Follows a path through scopes, maps of scopes and values. */
#include "template/internal.h"

#include "base/text.h"
#include "data/json_merge.h"

static mb_waits json_t *walk_scope(const struct mb_scope *scope, struct mb_walk *walk, bool is_root,
                                   struct mb_error *err);

/* The next step as a key; NULL at the end, or if Jinja might take it for a method of the mapping.
 */
static const char *next_key(const struct mb_walk *walk)
{
    static const char *const methods[] = {"clear",      "copy",   "fromkeys", "get",
                                          "items",      "keys",   "pop",      "popitem",
                                          "setdefault", "update", "values",   NULL};
    const json_t *step = json_array_get(walk->path, walk->taken);
    const char *key = mb_json_is_string(step) ? json_string_value(step) : NULL;

    if (!key || strlen(key) != json_string_length(step))
        return NULL;
    return mb_one_of(key, methods) || mb_after(key, "__") ? NULL : key;
}

/* Lazy mappings are asked for members by name, so a path may name any of them. */
static const char *next_name(const struct mb_walk *walk)
{
    const json_t *step = json_array_get(walk->path, walk->taken);

    return mb_json_is_string(step) ? json_string_value(step) : NULL;
}

/* Fails with the path so far as the name of what is undefined. */
static json_t *missing(struct mb_walk *walk, struct mb_error *err)
{
    mb_auto_buf struct mb_buf name = {0};

    for (size_t i = 0; i < walk->taken; i++) {
        const json_t *step = json_array_get(walk->path, i);
        mb_buf_add_str(&name, !i ? "" : json_is_integer(step) ? "[" : ".");
        mb_json_add_str(&name, step);
        mb_buf_add_str(&name, json_is_integer(step) ? "]" : "");
    }
    walk->missing = true;
    mb_fail(err, MB_ERR_UNDEFINED, "'%s' is undefined", mb_buf_str(&name));
    return NULL;
}

/* The same, with the words of Jinja's that playbooks for an older Ansible test for. */
static json_t *missing_from(const struct mb_scope *scope, struct mb_walk *walk,
                            struct mb_error *err)
{
    const json_t *step = json_array_get(walk->path, walk->taken - 1);

    missing(walk, err);
    if (!mb_has_older_values(scope))
        return NULL;
    if (json_is_integer(step))
        return mb_fail_null(err, err->code, "%s: list object has no element %" JSON_INTEGER_FORMAT,
                            err->message, json_integer_value(step));
    return mb_fail_null(err, err->code, "%s: 'dict object' has no attribute '%s'", err->message,
                        json_string_value(step));
}

/* Takes one step into *value. Returns 1, 0 if that is for Jinja to do, or -1 if nothing is there.
 */
static int step_into(struct mb_walk *walk, const json_t **value)
{
    const json_t *step = json_array_get(walk->path, walk->taken), *part;

    if (json_is_object(*value) && next_key(walk)) {
        part = json_object_get(*value, next_key(walk));
    } else if (json_is_object(*value) && json_is_integer(step)) {
        mb_auto_buf struct mb_buf key = {0};
        mb_json_add_key(&key, step);
        if (key.failed || !(part = json_object_get(*value, key.data)))
            return 0; /* to Python, 1 is also 1.0 and true */
    } else if (json_is_array(*value) && json_is_integer(step)) {
        json_int_t index = json_integer_value(step), size = (json_int_t)json_array_size(*value);
        if (index < 0)
            index += size;
        part = index >= 0 && index < size ? json_array_get(*value, (size_t)index) : NULL;
    } else {
        return 0;
    }
    walk->taken++;
    *value = part;
    return part ? 1 : -1;
}

/* Takes over `start`, which may be NULL. */
static json_t *walk_data(const struct mb_scope *scope, struct mb_walk *walk, json_t *start,
                         struct mb_error *err)
{
    json_auto_t *owned = start;
    const json_t *value = owned;

    if (walk->marks_failure && walk->taken == json_array_size(walk->path) &&
        mb_marker_source(scope->templar, value))
        return json_incref(owned);
    while (value && mb_marker_raise(scope->templar, value, err) == 0) {
        int stepped = step_into(walk, &value);
        if (stepped <= 0)
            return stepped < 0 ? missing_from(scope, walk, err) : json_incref((json_t *)value);
    }
    return NULL;
}

/* Before 2.19, a variable failed as a whole if any part did. */
static mb_waits json_t *walk_whole(const struct mb_scope *scope, struct mb_walk *walk,
                                   const json_t *source, struct mb_error *err)
{
    json_auto_t *value = mb_evaluate_variable(scope, source, err);

    walk->verbatim = value == source;
    json_auto_t *finalized =
        walk->verbatim ? json_incref(value) : mb_finalize(scope->templar, json_incref(value), err);
    return finalized ? walk_data(scope, walk, mb_take(&value), err) : NULL;
}

static mb_waits json_t *walk_source(const struct mb_scope *scope, struct mb_walk *walk,
                                    const json_t *value, struct mb_error *err)
{
    int stepped;

    if (!walk->in_map && !walk->in_vars && mb_has_older_values(scope))
        return walk_whole(scope, walk, value, err);
    while ((stepped = step_into(walk, &value)) > 0)
        ;
    if (stepped < 0)
        return missing_from(scope, walk, err);
    if (walk->in_vars && mb_is_template(value))
        return json_incref((json_t *)value);
    json_t *result = mb_evaluate_variable(scope, value, err);
    walk->verbatim = result == value;
    if (walk->in_map || walk->in_vars)
        result = mb_restore_undefined(scope, value, result, err);
    return walk_data(scope, walk, result, err);
}

static mb_waits json_t *walk_map(const struct mb_scope *scope, const struct mb_scope_layer *layer,
                                 struct mb_walk *walk, struct mb_error *err)
{
    const char *name = next_name(walk);

    if (!name && walk->list_names)
        return layer->map->names(layer->context, err);
    if (!name)
        return mb_allocated(mb_marker(scope->templar, MB_MARKER_LAZY), err);
    walk->taken++;
    mb_auto_scope struct mb_scope *member = layer->map->open(layer->context, name, err);
    if (!member)
        return err->code == MB_ERR_NOT_FOUND ? missing(walk, err) : NULL;
    walk->in_map = true;
    walk->in_vars = false;
    member->origin = scope->origin;
    member->map = layer->map;
    member->owner = name;
    if (!mb_scope_search_path(member)->count)
        member->search_path = mb_scope_search_path(scope);
    return mb_scope_check(member, err) < 0 ? NULL : walk_scope(member, walk, false, err);
}

/* Only the member that the path names is read. */
static json_t *walk_view(const struct mb_scope *scope, const struct mb_scope_layer *layer,
                         struct mb_walk *walk, struct mb_error *err)
{
    void *member = layer->view->find(layer->context, next_key(walk));

    walk->taken++;
    return member ? walk_data(scope, walk, layer->view->read(member, true, err), err)
                  : missing_from(scope, walk, err);
}

static mb_waits json_t *walk_layer(const struct mb_scope *scope, const struct mb_scope_layer *layer,
                                   const char *name, struct mb_walk *walk, struct mb_error *err)
{
    if (layer->map)
        return walk_map(scope, layer, walk, err);
    mb_evaluation_of(scope)->read_data |= !layer->is_source;
    if (layer->name && layer->view && next_key(walk))
        return walk_view(scope, layer, walk, err);

    /* Held, since another task may replace the variable while this one waits. */
    json_auto_t *value = mb_layer_read(layer, name, err);
    return layer->is_source ? walk_source(scope, walk, value, err)
                            : walk_data(scope, walk, mb_take(&value), err);
}

static bool holds_mapping(const struct mb_scope_layer *layer, const char *name)
{
    struct mb_error ignored;
    json_auto_t *value = layer->name ? NULL : mb_layer_read(layer, name, &ignored);

    return json_is_object(value);
}

/* Lays each layer's value over those below it, in the one member of `merged`. */
static int merge_layers(const struct mb_scope *scope, const char *name, json_t *merged,
                        bool *has_data)
{
    int failed = scope->parent ? merge_layers(scope->parent, name, merged, has_data) : 0;

    for (size_t i = 0; i < scope->count; i++) {
        const struct mb_scope_layer *layer = &scope->layers[i];
        struct mb_error ignored;

        if (layer->name || !mb_layer_has(layer, name))
            continue;

        json_auto_t *value = mb_layer_read(layer, name, &ignored);
        json_auto_t *one = json_pack(
            "{so}", "value", layer->is_source ? json_incref(value) : mb_json_as_literal(value));
        *has_data |= !layer->is_source;
        failed |= !one || mb_json_combine(merged, one, true) < 0;
    }
    return failed;
}

static mb_waits json_t *walk_merged(const struct mb_scope *scope, const char *name,
                                    struct mb_walk *walk, struct mb_error *err)
{
    json_auto_t *merged = json_object();
    bool has_data = false;

    if (merge_layers(scope, name, merged, &has_data))
        return mb_fail_memory_null(err);
    mb_evaluation_of(scope)->read_data |= has_data;

    json_t *value = walk_source(scope, walk, json_object_get(merged, "value"), err);
    walk->verbatim &= !has_data;
    return value;
}

static mb_waits json_t *walk_managed(const struct mb_scope *scope, struct mb_walk *walk,
                                     struct mb_error *err)
{
    const char *text = scope->templar->options.ansible_managed;
    json_auto_t *source = mb_allocated(mb_json_string(text ? text : "Ansible managed"), err);

    return source ? walk_source(scope, walk, source, err) : NULL;
}

static mb_waits json_t *walk_scope(const struct mb_scope *scope, struct mb_walk *walk, bool is_root,
                                   struct mb_error *err)
{
    const char *name = next_name(walk);

    if (!name)
        return mb_allocated(walk->list_names ? mb_scope_names(scope)
                                             : mb_marker(scope->templar, MB_MARKER_LAZY),
                            err);
    walk->taken++;
    if (is_root && mb_streq(name, "vars")) {
        walk->in_vars = mb_has_older_values(scope);
        return walk_scope(scope, walk, false, err);
    }
    if (mb_streq(name, "omit"))
        return mb_allocated(mb_marker(scope->templar, MB_MARKER_OMIT), err);
    if (mb_streq(name, "ansible_search_path"))
        return walk_data(scope, walk,
                         mb_allocated(mb_json_from_strv(mb_scope_search_path(scope)), err), err);
    const struct mb_scope_layer *layer = mb_scope_find(scope, name);
    if (layer && scope->templar->options.merges_hashes && holds_mapping(layer, name))
        return walk_merged(scope, name, walk, err);
    if (layer)
        return walk_layer(scope, layer, name, walk, err);
    return mb_streq(name, "ansible_managed") ? walk_managed(scope, walk, err) : missing(walk, err);
}

mb_waits json_t *mb_walk(const struct mb_scope *scope, struct mb_walk *walk, struct mb_error *err)
{
    json_t *value = walk_scope(scope, walk, true, err);

    mb_evaluation_of(scope)->read_data |= walk->list_names;
    /* Only the last is noted, so the order of reading counts. */
    if (mb_is_kept_text(scope->templar, value) && mb_refuse_if_ahead(scope, err) == 0)
        mb_note_kept_text(scope, value);
    return value;
}
