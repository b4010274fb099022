/* The conversation with the Jinja helper.
 *
 * Each message is a JSON list on one line. Either side may send [job, arguments...], and gets back
 * ["return", value], where a failure is a marker. While it waits, it serves the other side's jobs:
 * the helper asks for the variables that it needs, and these may be templates in turn.
 */
#include "template/internal.h"

#include "base/limits.h"

struct mb_channel *mb_jinja_channel(const struct mb_scope *scope)
{
    return &mb_evaluation_of(scope)->jinja->helper.channel;
}

void mb_jinja_start_clock(const struct mb_scope *scope, double extra_seconds)
{
    double timeout = mb_evaluation_of(scope)->timeout;

    mb_jinja_channel(scope)->deadline_ms =
        timeout > 0 ? mb_now_ms() + (timeout + extra_seconds) * 1000 : 0;
}

static mb_waits int serve(const struct mb_scope *scope, const json_t *request, struct mb_error *err)
{
    struct mb_channel *channel = mb_jinja_channel(scope);
    json_t *value = mb_jinja_serve(scope, request, err);

    if (!value && !mb_channel_is_open(channel))
        return -1; /* for the reason that stopped the helper */
    if (!value)
        value = mb_marker_from_error(scope->templar, err);
    json_auto_t *reply = json_pack("[so]", "return", value);
    return mb_channel_send(channel, reply, err);
}

static mb_waits json_t *converse(const struct mb_scope *scope, const json_t *request,
                                 struct mb_error *err)
{
    struct mb_templar *templar = scope->templar;

    if (mb_channel_send(mb_jinja_channel(scope), request, err) < 0)
        return NULL;
    for (;;) {
        json_auto_t *message = mb_channel_receive(mb_jinja_channel(scope), err);
        const char *job = json_string_value(json_array_get(message, 0));
        json_t *value = json_array_get(message, 1);
        if (value && mb_streq(job, "return"))
            return mb_marker_raise(templar, value, err) < 0 ? NULL : json_incref(value);
        if (!message || serve(scope, message, err) < 0)
            return NULL;
    }
}

static mb_waits int offer_plugins(const struct mb_scope *scope, struct mb_error *err)
{
    struct mb_templar *templar = scope->templar;
    struct mb_jinja *jinja = mb_evaluation_of(scope)->jinja;
    size_t known = templar->plugin_dirs.count + templar->own_lookups.count;

    if (jinja->plugins_sent == known)
        return 0;
    jinja->plugins_sent = known;
    json_auto_t *request = json_pack("[soo]", "plugins", mb_json_from_strv(&templar->plugin_dirs),
                                     mb_json_from_strv(&templar->own_lookups));
    json_auto_t *reply = converse(scope, request, err);
    return reply ? 0 : -1;
}

/* Each level of variables crosses the pipe whole, so those that multiply one another would take
 * many seconds to reach the limits on one result. They are known long before, by how often a result
 * has outgrown, by half, all that went into it. */
static mb_waits json_t *converse_within_growth(const struct mb_scope *scope, const json_t *request,
                                               struct mb_error *err)
{
    struct mb_growth *growth = &mb_evaluation_of(scope)->growth, siblings = *growth;

    *growth = (struct mb_growth){0};
    json_auto_t *value = converse(scope, request, err);
    size_t size = value ? mb_jinja_channel(scope)->last_size : 0;
    bool grew = size >= MB_KIB && size >= growth->size + growth->size / 2;
    unsigned steps = growth->steps + grew;

    growth->size = size > siblings.size ? size : siblings.size;
    growth->steps = steps > siblings.steps ? steps : siblings.steps;
    if (!grew || steps <= MB_MAX_GROWTH_STEPS || size <= MB_MIB)
        return mb_take(&value);
    mb_fail(err, MB_ERR_LIMIT,
            "variables multiply each other: a value has passed 1 MiB by growing at more than the "
            "limit of %d levels",
            MB_MAX_GROWTH_STEPS);
    return NULL;
}

mb_waits json_t *mb_jinja_call(const struct mb_scope *scope, const char *job, json_t *arguments,
                               struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    json_auto_t *request = arguments;

    if (json_array_insert_new(request, 0, mb_json_string(job)) < 0)
        return mb_allocated(NULL, err);
    if (mb_refuse_if_ahead(scope, err) < 0)
        return NULL;
    if (evaluation->calls > MB_MAX_TEMPLATE_DEPTH) {
        mb_fail(err, MB_ERR_LIMIT, "templates use each other deeper than the limit of %d",
                MB_MAX_TEMPLATE_DEPTH);
        return NULL;
    }
    if (!evaluation->calls && !(evaluation->jinja = mb_pool_acquire(scope, err)))
        return NULL;
    if (evaluation->calls++ == 0)
        mb_jinja_start_clock(scope, 0);
    json_t *value =
        offer_plugins(scope, err) < 0 ? NULL : converse_within_growth(scope, request, err);
    if (--evaluation->calls == 0)
        mb_pool_release(&scope->templar->pool, mb_take(&evaluation->jinja));
    if (!value && err->code == MB_ERR_TIMEOUT)
        mb_fail(err, MB_ERR_TIMEOUT, "a template or lookup ran past the task's timeout of %g s",
                evaluation->timeout);
    return value;
}
