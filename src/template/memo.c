/* A variable is evaluated at each use, as in Ansible, so two uses of a random one differ. Then
 * variables that each use the one before several times would take exponential time. So the outcome
 * of a costly variable is remembered, until the outermost variable has been evaluated. */
#include "template/internal.h"

/* The templates that a variable must take to count as costly. */
#define COSTLY 256

/* Each use of a map's member opens a new scope, so scopes are not told apart by address. */
static char *key_of(const struct mb_scope *scope, const json_t *source)
{
    return mb_format("%p %zu %p %s", (const void *)source, scope->serial, (const void *)scope->map,
                     scope->owner ? scope->owner : "");
}

static json_t *recall(struct mb_memo *memo, const struct mb_scope *scope, const json_t *source)
{
    mb_auto_free char *key = memo->outcomes ? key_of(scope, source) : NULL;
    json_t *outcome = key ? json_array_get(json_object_get(memo->outcomes, key), 0) : NULL;

    if (outcome)
        memo->templates += COSTLY; /* whatever is built on it is costly too */
    return json_incref(outcome);
}

/* The entry holds `source`, so that no other value can take its address. If memory runs out here,
 * the variable is just evaluated again. */
static void remember(struct mb_memo *memo, const struct mb_scope *scope, const json_t *source,
                     json_t *value, const struct mb_error *err)
{
    mb_auto_free char *key = key_of(scope, source);

    if (!key || (!value && (err->code == MB_ERR_MEMORY || err->code == MB_ERR_SYSTEM)))
        return;
    if (!memo->outcomes)
        memo->outcomes = json_object();
    json_t *outcome = value ? json_incref(value) : mb_marker_from_error(scope->templar, err);
    mb_json_set(memo->outcomes, key, json_pack("[oO]", outcome, source));
}

mb_waits json_t *mb_evaluate_variable(const struct mb_scope *scope, const json_t *source,
                                      struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    struct mb_memo *memo = &evaluation->memo;
    size_t before = memo->templates;
    unsigned loops = evaluation->loops;
    struct mb_large *large = mb_large_find(&scope->templar->large, source);
    json_t *value =
        large && large->is_inert ? json_incref(large->value) : recall(memo, scope, source);

    if (value)
        return value;
    if (evaluation->ahead == MB_AHEAD_REFUSED && mb_refuse_if_ahead(scope, err) < 0)
        return NULL;
    memo->depth++;
    value = mb_evaluate(scope, source, err);
    if (value == source && (large = mb_large_note(&scope->templar->large, source)))
        large->is_inert = true;
    /* An outcome that met a loop depends on where the loop was entered. */
    if (--memo->depth == 0)
        json_decref(mb_take(&memo->outcomes));
    else if (memo->templates - before >= COSTLY && evaluation->loops == loops &&
             evaluation->ahead != MB_AHEAD_REFUSED)
        remember(memo, scope, source, value, err);
    return value;
}
