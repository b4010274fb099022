/* Evaluation of whole values: which strings are templates, and the limits on loops and sizes. */
#include "template/internal.h"

#include "base/limits.h"
#include "base/text.h"

/* Values that refer to themselves as a whole would otherwise take factorial time. */
#define MAX_LOOPS_TOLERATED 1000

bool mb_is_template(const json_t *value)
{
    const char *text = json_string_value(value);

    if (!text || mb_json_is_literal(value))
        return false;
    const char *end = text + json_string_length(value);
    for (const char *at = text; (at = memchr(at, '{', (size_t)(end - at))); at++)
        if (at[1] == '{' || at[1] == '%' || at[1] == '#')
            return true;
    return mb_after(text, "#jinja2:");
}

bool mb_has_template(const json_t *source)
{
    const char *key;
    json_t *member;

    for (size_t i = 0; i < json_array_size(source); i++)
        if (mb_has_template(json_array_get(source, i)))
            return true;
    json_object_foreach((json_t *)source, key, member)
        if (mb_has_template(member))
            return true;
    return mb_is_template(source) || mb_json_is_literal(source);
}

json_t *mb_change_parts(const json_t *container, mb_change_fn *change, const void *context,
                        struct mb_error *err)
{
    json_t *original = (json_t *)container, *part, *result;
    json_auto_t *copy = NULL;
    const char *key;
    int failed = 0;

    json_object_foreach(original, key, part) {
        if (change(context, part, &result, err) < 0)
            return NULL;
        if (result != part && !copy)
            failed |= !(copy = json_copy(original));
        if (result != part)
            failed |=
                result ? json_object_set_nocheck(copy, key, result) : json_object_del(copy, key);
        json_decref(result);
    }
    for (size_t i = 0; (part = json_array_get(original, i)); i++) {
        if (change(context, part, &result, err) < 0)
            return NULL;
        if (result != part && !copy) {
            failed |= !(copy = json_array());
            for (size_t kept = 0; kept < i; kept++)
                failed |= json_array_append(copy, json_array_get(original, kept));
        }
        if (copy && result)
            failed |= json_array_append(copy, result);
        json_decref(result);
    }
    return mb_allocated(failed ? NULL : json_incref(copy ? copy : original), err);
}

static int check_for_loop(const struct mb_scope *scope, const struct mb_active *next,
                          struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    bool loop = next->depth > MB_MAX_TEMPLATE_DEPTH;

    if (!next->outer)
        evaluation->loops = 0;
    for (const struct mb_active *at = next->outer; at && !loop; at = at->outer)
        loop = json_equal(at->source, next->source) &&
               (at->owner == next->owner || mb_streq(at->owner, next->owner));
    if (!loop && evaluation->loops <= MAX_LOOPS_TOLERATED)
        return 0;
    if (mb_refuse_if_ahead(scope, err) < 0)
        return -1;
    evaluation->loops++;
    if (next->depth > MB_MAX_TEMPLATE_DEPTH)
        return mb_fail(err, MB_ERR_LIMIT,
                       "variables refer to each other deeper than the limit of %d",
                       MB_MAX_TEMPLATE_DEPTH);
    return mb_fail(err, MB_ERR_INPUT, "recursive loop detected in template: %.200s",
                   json_string_value(next->source));
}

static mb_waits json_t *evaluate_template(const struct mb_scope *scope, const json_t *source,
                                          struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    struct mb_active *outer = evaluation->active;
    struct mb_active active = {outer, source, scope->owner, outer ? outer->depth + 1 : 1, NULL};
    struct mb_plain plain = {0};

    mb_yield_if_due(scope->templar->options.python.scheduler);
    if (mb_evaluation_check(scope, err) < 0 || check_for_loop(scope, &active, err) < 0)
        return NULL;
    evaluation->memo.templates++;
    evaluation->active = &active;
    if (mb_plain_evaluate(scope, json_string_value(source), json_string_length(source),
                          MB_PLAIN_VALUE, &plain, err) == 0)
        plain.value = mb_jinja_call(scope, "template", json_pack("[O]", source), err);
    json_t *value = mb_apply_rules(scope, plain.value, err);
    evaluation->active = outer;
    json_decref(active.kept_text);
    return value;
}

int mb_fail_too_long(struct mb_error *err)
{
    return mb_fail(err, MB_ERR_LIMIT, "a template gives more than the limit of %zu MiB",
                   MB_MAX_RENDERED / MB_MIB);
}

/* What the templates within one value have given so far. */
struct total {
    size_t values, bytes;
};

/* A part that is shared counts each time, since it will be written out each time. */
static int count_size(const json_t *value, struct total *total, struct mb_error *err)
{
    const char *key;
    json_t *part;

    if (++total->values > MB_MAX_VALUES)
        return mb_fail(err, MB_ERR_LIMIT, "a template gives more than the limit of %d values",
                       MB_MAX_VALUES);
    if (json_is_string(value))
        total->bytes += json_string_length(value);
    if (total->bytes > MB_MAX_RENDERED)
        return mb_fail_too_long(err);
    if (json_is_array(value)) {
        for (size_t i = 0; (part = json_array_get(value, i)); i++)
            if (count_size(part, total, err) < 0)
                return -1;
    } else if (json_is_object(value)) {
        json_object_foreach((json_t *)value, key, part) {
            total->bytes += strlen(key);
            if (count_size(part, total, err) < 0)
                return -1;
        }
    }
    return 0;
}

struct whole {
    const struct mb_scope *scope;
    struct total *total;
};

static mb_change_fn evaluate_part;

static mb_waits json_t *evaluate_untemplated(const struct whole *whole, const json_t *source,
                                             struct mb_error *err)
{
    if (mb_json_encrypted_place(source) && mb_refuse_if_ahead(whole->scope, err) < 0)
        return NULL;
    if (mb_json_encrypted_place(source))
        return mb_vault_decrypt_value(whole->scope->templar->options.vault, source, err);
    mb_evaluation_of(whole->scope)->read_data |= mb_json_is_literal(source);
    if (mb_json_is_literal(source))
        return mb_allocated(mb_json_bytes(json_string_value(source), mb_json_text_length(source)),
                            err);
    return mb_change_parts(source, evaluate_part, whole, err);
}

/* Whether an error can wait until the part that it is in is used. */
static bool can_wait(const struct mb_error *err)
{
    return err->code != MB_ERR_MEMORY && err->code != MB_ERR_SYSTEM && err->code != MB_ERR_LIMIT &&
           err->code != MB_ERR_TIMEOUT;
}

static mb_waits int evaluate_part(const void *context, const json_t *part, json_t **result,
                                  struct mb_error *err)
{
    const struct whole *whole = context;

    if (!mb_is_template(part) && !mb_json_encrypted_place(part))
        return (*result = evaluate_untemplated(whole, part, err)) ? 0 : -1;
    *result = mb_evaluate(whole->scope, part, err);
    if (!*result && can_wait(err))
        *result = mb_allocated(mb_marker_from_error(whole->scope->templar, err), err);
    if (*result && count_size(*result, whole->total, err) < 0)
        json_decref(mb_take(result));
    return *result ? 0 : -1;
}

mb_waits json_t *mb_evaluate(const struct mb_scope *scope, const json_t *source,
                             struct mb_error *err)
{
    if (mb_is_template(source))
        return evaluate_template(scope, source, err);
    return evaluate_untemplated(&(struct whole){scope, &(struct total){0}}, source, err);
}
