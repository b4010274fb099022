#include "template/internal.h"

#include "base/text.h"

#define FIRST_ROOM 16 /* layers */

struct mb_scope *mb_scope_new(struct mb_templar *templar)
{
    struct mb_scope *scope = calloc(1, sizeof *scope);

    if (scope)
        scope->templar = templar;
    return scope;
}

struct mb_scope *mb_scope_child(const struct mb_scope *parent)
{
    struct mb_scope *scope = parent ? mb_scope_new(parent->templar) : NULL;

    if (scope) {
        scope->parent = parent;
        scope->owner = parent->owner;
        scope->origin = parent->origin;
        scope->timeout = parent->timeout;
        scope->serial = ++scope->templar->children;
    }
    return scope;
}

void mb_scope_free(struct mb_scope *scope)
{
    if (!scope)
        return;
    for (size_t i = 0; i < scope->count; i++)
        json_decref(scope->layers[i].value);
    free(scope->layers);
    free(scope);
}

void mb_scope_release(struct mb_scope **scope)
{
    mb_scope_free(mb_take(scope));
}

static bool make_room(struct mb_scope *scope)
{
    size_t room = scope->room ? 2 * scope->room : FIRST_ROOM;
    struct mb_scope_layer *layers = reallocarray(scope->layers, room, sizeof *layers);

    if (layers) {
        scope->layers = layers;
        scope->room = room;
    }
    return layers;
}

static bool push(struct mb_scope *scope, struct mb_scope_layer layer)
{
    bool complete = layer.value || layer.compute || layer.map || layer.view;

    if (scope && complete && (scope->count < scope->room || make_room(scope))) {
        scope->layers[scope->count++] = layer;
        return true;
    }
    json_decref(layer.value);
    if (scope)
        scope->failed = true;
    return false;
}

void mb_scope_add(struct mb_scope *scope, json_t *mapping, enum mb_layer layer)
{
    if (json_is_object(mapping))
        push(scope, (struct mb_scope_layer){.value = json_incref(mapping),
                                            .is_source = layer == MB_LAYER_SOURCE});
}

void mb_scope_set(struct mb_scope *scope, const char *name, json_t *value)
{
    push(scope, (struct mb_scope_layer){.name = name, .value = value});
}

void mb_scope_set_lazy(struct mb_scope *scope, const char *name,
                       json_t *(*compute)(void *context, struct mb_error *err), void *context)
{
    push(scope, (struct mb_scope_layer){.name = name, .compute = compute, .context = context});
}

void mb_scope_set_map(struct mb_scope *scope, const char *name, const struct mb_scope_map *map,
                      void *context)
{
    push(scope, (struct mb_scope_layer){.name = name, .map = map, .context = context});
}

void mb_scope_set_view(struct mb_scope *scope, const char *name, const struct mb_scope_view *view,
                       void *context)
{
    push(scope, (struct mb_scope_layer){.name = name, .view = view, .context = context});
}

void mb_scope_add_view(struct mb_scope *scope, const struct mb_scope_view *view, void *context)
{
    mb_scope_set_view(scope, NULL, view, context);
}

void mb_scope_add_view_beneath(struct mb_scope *scope, const struct mb_scope_view *view,
                               void *context)
{
    struct mb_scope_layer layer = {.view = view, .context = context};

    if (!push(scope, layer))
        return;
    memmove(scope->layers + 1, scope->layers, (scope->count - 1) * sizeof layer);
    scope->layers[0] = layer;
}

json_t *mb_view_mapping(const struct mb_scope_view *view, void *context, struct mb_error *err)
{
    json_auto_t *mapping = mb_allocated(json_object(), err);
    const char *name;

    for (size_t i = 0; mapping && (name = view->name_at(context, i)); i++) {
        void *member = view->find(context, name);
        if (!member)
            continue;

        json_t *value = view->read(member, false, err);
        if (!value)
            return NULL;
        if (mb_json_set(mapping, name, value) < 0)
            return mb_fail_memory_null(err);
    }
    return mb_take(&mapping);
}

void mb_scope_set_search_path(struct mb_scope *scope, const struct mb_strv *dirs)
{
    if (scope)
        scope->search_path = dirs;
}

const struct mb_strv *mb_scope_search_path(const struct mb_scope *scope)
{
    static const struct mb_strv none;

    for (; scope; scope = scope->parent)
        if (scope->search_path)
            return scope->search_path;
    return &none;
}

void mb_scope_set_origin(struct mb_scope *scope, struct mb_origin origin)
{
    if (scope)
        scope->origin = origin;
}

void mb_scope_set_timeout(struct mb_scope *scope, double seconds)
{
    if (scope)
        scope->timeout = seconds;
}

int mb_scope_check(const struct mb_scope *scope, struct mb_error *err)
{
    while (scope && !scope->failed) {
        if (!scope->parent)
            return 0;
        scope = scope->parent;
    }
    return mb_fail_memory(err);
}

bool mb_layer_has(const struct mb_scope_layer *layer, const char *name)
{
    if (layer->name)
        return *layer->name == *name && mb_streq(layer->name, name);
    if (layer->view)
        return layer->view->find(layer->context, name);
    return json_object_size(layer->value) && json_object_get(layer->value, name);
}

const struct mb_scope_layer *mb_scope_find(const struct mb_scope *scope, const char *name)
{
    for (; scope && name; scope = scope->parent)
        for (size_t i = scope->count; i > 0; i--)
            if (mb_layer_has(&scope->layers[i - 1], name))
                return &scope->layers[i - 1];
    return NULL;
}

json_t *mb_layer_read(const struct mb_scope_layer *layer, const char *name, struct mb_error *err)
{
    if (layer->compute)
        return layer->compute(layer->context, err);
    if (!layer->view)
        return json_incref(layer->name ? layer->value : json_object_get(layer->value, name));
    if (layer->name)
        return mb_view_mapping(layer->view, layer->context, err);
    return layer->view->read(layer->view->find(layer->context, name), true, err);
}

bool mb_scope_has(const struct mb_scope *scope, const char *name)
{
    static const char *const built_in[] = {"omit", "vars", "ansible_search_path", "ansible_managed",
                                           NULL};

    return mb_scope_find(scope, name) || mb_one_of(name, built_in);
}

static int collect_view_names(const struct mb_scope_layer *layer, json_t *set)
{
    const char *name;
    int failed = 0;

    for (size_t i = 0; (name = layer->view->name_at(layer->context, i)); i++)
        if (mb_layer_has(layer, name))
            failed |= mb_json_set(set, name, json_null());
    return failed;
}

/* Maps are left out, or each host's variables would hold every host's. */
static int collect_names(const struct mb_scope *scope, json_t *set)
{
    int failed = scope->parent ? collect_names(scope->parent, set) : 0;

    for (size_t i = 0; i < scope->count; i++) {
        const struct mb_scope_layer *layer = &scope->layers[i];
        if (!layer->name && layer->view)
            failed |= collect_view_names(layer, set);
        else if (!layer->name)
            failed |= json_object_update(set, layer->value);
        else if (!layer->map)
            failed |= mb_json_set(set, layer->name, json_null());
    }
    return failed;
}

json_t *mb_scope_names(const struct mb_scope *scope)
{
    json_auto_t *set = json_object(), *names = json_array();
    int failed = collect_names(scope, set);
    const char *name;
    json_t *unused;

    json_object_foreach(set, name, unused)
        failed |= json_array_append_new(names, mb_json_string(name));
    return failed ? NULL : json_incref(names);
}
