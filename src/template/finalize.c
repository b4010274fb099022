/* What becomes of markers once a value has been evaluated. */
#include "template/internal.h"

static int finalize_part(const void *templar, const json_t *part, json_t **result,
                         struct mb_error *err)
{
    *result = json_incref(mb_marker_source(templar, part));
    if (*result || mb_marker_is(templar, part, MB_MARKER_OMIT))
        return 0;
    *result = mb_finalize(templar, json_incref((json_t *)part), err);
    return *result ? 0 : -1;
}

json_t *mb_finalize(const struct mb_templar *templar, json_t *value, struct mb_error *err)
{
    json_auto_t *owned = value;

    if (!owned || mb_marker_raise(templar, owned, err) < 0)
        return NULL;
    return mb_change_parts(owned, finalize_part, templar, err);
}

/* What is evaluated is the user's own template, whoever else may have sent the same text. */
static mb_waits int finish_part(const void *context, const json_t *part, json_t **result,
                                struct mb_error *err)
{
    const struct mb_scope *scope = context;
    const json_t *source =
        mb_is_template(part)
            ? json_object_get(mb_evaluation_of(scope)->unevaluated, json_string_value(part))
            : NULL;

    *result =
        source ? mb_evaluate(scope, source, err) : mb_change_parts(part, finish_part, scope, err);
    if (!*result && source && err->code == MB_ERR_UNDEFINED)
        *result = json_incref((json_t *)part);
    return *result ? 0 : -1;
}

mb_waits json_t *mb_template_to_keep(const struct mb_scope *scope, const json_t *source,
                                     struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;

    json_auto_t *value = mb_evaluate(scope, source, err);
    if (!value || !mb_evaluation_of(scope)->unevaluated)
        return mb_finalize(scope->templar, mb_take(&value), err);
    return mb_finalize(scope->templar, mb_change_parts(value, finish_part, scope, err), err);
}

struct showing {
    const struct mb_templar *templar;
    unsigned *count;
};

static int show_part(const void *context, const json_t *part, json_t **result, struct mb_error *err)
{
    const struct showing *showing = context;

    if (mb_marker_raise(showing->templar, part, err) == 0)
        *result = mb_change_parts(part, show_part, context, err);
    else if (err->code == MB_ERR_UNDEFINED)
        *result = mb_allocated(
            mb_json_format("<< error %u - %s >>", ++*showing->count, err->message), err);
    else
        *result = NULL;
    return *result ? 0 : -1;
}

json_t *mb_finalize_for_debug(const struct mb_templar *templar, json_t *value, struct mb_error *err)
{
    json_auto_t *owned = value ? value : mb_marker_from_error(templar, err);
    json_t *shown = NULL;
    unsigned count = 0;

    if (owned)
        show_part(&(struct showing){templar, &count}, owned, &shown, err);
    return mb_finalize(templar, shown, err);
}
