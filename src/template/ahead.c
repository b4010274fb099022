/* Reading ahead, for a template that goes through hostvars on each of many hosts.
 *
 * The helper names the paths that the template read before. They are all walked again for each
 * host, so nothing has to know when a variable changes; but only the differences are sent.
 */
#include "template/internal.h"

void mb_trail_free(struct mb_trail *trail)
{
    json_decref(mb_take(&trail->paths));
    json_decref(mb_take(&trail->replies));
}

int mb_refuse_if_ahead(const struct mb_scope *scope, struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);

    if (evaluation->ahead == MB_NOT_AHEAD)
        return 0;
    evaluation->ahead = MB_AHEAD_REFUSED;
    return mb_fail(err, MB_ERR_UNSUPPORTED, "that cannot be read ahead");
}

/* Whether the helper may use a value again: a template cannot change it, and it has no spelling. */
static bool lasts(const struct mb_templar *templar, const json_t *value)
{
    return mb_json_is_string(value) || json_is_integer(value) || json_is_boolean(value) ||
           json_is_null(value) || json_object_get(value, templar->marker_key);
}

static bool says(const json_t *reply, const struct mb_walk *walk, const json_t *value)
{
    return json_equal(json_array_get(reply, 2), value) &&
           json_integer_value(json_array_get(reply, 0)) == (json_int_t)walk->taken &&
           json_is_true(json_array_get(reply, 1)) == walk->missing;
}

/* NULL if the helper must ask for it. */
static mb_waits json_t *walk_ahead(const struct mb_scope *scope, struct mb_walk *walk)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    struct mb_error err;

    evaluation->ahead = MB_AHEAD;
    json_auto_t *value = mb_walk_noting_text(scope, walk, &err);
    bool refused = evaluation->ahead == MB_AHEAD_REFUSED;
    evaluation->ahead = MB_NOT_AHEAD;
    if (refused || (!value && !walk->missing))
        return NULL;
    return value ? mb_take(&value) : mb_marker_from_error(scope->templar, &err);
}

static mb_waits int refresh(const struct mb_scope *scope, const struct mb_trail *trail,
                            size_t index, json_t *changes, struct mb_error *err)
{
    struct mb_walk walk = {.path = json_array_get(trail->paths, index)};
    const json_t *last = json_array_get(trail->replies, index);
    json_auto_t *value = walk_ahead(scope, &walk);

    if (value && lasts(scope->templar, value) && says(last, &walk, value))
        return 0;

    json_auto_t *reply = value ? mb_walk_reply(scope, &walk, json_incref(value), err) : json_null();
    json_t *kept = lasts(scope->templar, value) ? reply : json_null();
    if (json_array_append_new(changes, json_pack("[IO]", (json_int_t)index, reply)) < 0 ||
        json_array_set(trail->replies, index, kept) < 0)
        return mb_fail_memory(err);
    return 0;
}

static int extend(struct mb_trail *trail, size_t known, json_t *more)
{
    if (!known) {
        mb_trail_free(trail);
        *trail = (struct mb_trail){json_array(), json_array()};
    }

    int failed = json_array_size(trail->paths) != known || json_array_extend(trail->paths, more);
    for (size_t i = 0; i < json_array_size(more); i++)
        failed |= json_array_append_new(trail->replies, json_null());
    return failed ? -1 : 0;
}

mb_waits json_t *mb_serve_ahead(const struct mb_scope *scope, const json_t *request,
                                struct mb_error *err)
{
    size_t slot = (size_t)json_integer_value(json_array_get(request, 1));
    size_t known = (size_t)json_integer_value(json_array_get(request, 2));
    struct mb_trail *trail = &mb_evaluation_of(scope)->jinja->trails[slot % MB_TRAIL_SLOTS];
    json_auto_t *changes = json_array();

    if (extend(trail, known, json_array_get(request, 3)) < 0)
        return mb_fail_memory_null(err);
    for (size_t i = 0; i < json_array_size(trail->paths); i++) {
        if (refresh(scope, trail, i, changes, err) < 0)
            return NULL;
        if (i % 64 == 63)
            mb_yield_if_due(scope->templar->options.python.scheduler);
    }
    return mb_allocated(mb_take(&changes), err);
}
