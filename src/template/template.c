#include "template/internal.h"

mb_waits json_t *mb_template(const struct mb_scope *scope, const json_t *source,
                             struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    return mb_finalize(scope->templar, mb_evaluate(scope, source ? source : json_null(), err), err);
}

mb_waits json_t *mb_evaluate_expression(const struct mb_scope *scope, const char *job,
                                        const char *text, struct mb_error *err)
{
    struct mb_plain plain = {0};

    if (mb_plain_evaluate(scope, text, strlen(text), MB_PLAIN_EXPRESSION, &plain, err) == 0)
        plain.value = mb_jinja_call(scope, job, json_pack("[o]", mb_json_string(text)), err);
    return plain.value;
}

static mb_waits json_t *show_by_older_rules(const struct mb_scope *scope, const char *expression,
                                            struct mb_error *err)
{
    json_auto_t *source = mb_allocated(mb_json_format("{{%s}}", expression), err);
    json_t *value = source ? mb_template(scope, source, err) : NULL;

    if (value || err->code != MB_ERR_UNDEFINED)
        return value;
    return mb_allocated(mb_json_string("VARIABLE IS NOT DEFINED!"), err);
}

mb_waits json_t *mb_template_expression(const struct mb_scope *scope, const char *expression,
                                        struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    if (mb_has_older_values(scope))
        return show_by_older_rules(scope, expression, err);
    return mb_finalize_for_debug(scope->templar,
                                 mb_evaluate_expression(scope, "expression", expression, err), err);
}

mb_waits json_t *mb_template_variable(const struct mb_scope *scope, const char *name,
                                      struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    if (!mb_scope_has(scope, name)) {
        mb_fail(err, MB_ERR_NOT_FOUND, "'%s' is undefined", name);
        return NULL;
    }
    json_auto_t *path = mb_allocated(json_pack("[o]", mb_json_string(name)), err);
    json_t *value = path ? mb_walk(scope, &(struct mb_walk){.path = path}, err) : NULL;
    if (mb_marker_is(scope->templar, value, MB_MARKER_LAZY)) {
        json_decref(value);
        value = mb_evaluate_expression(scope, "expression", name, err);
    }
    return mb_finalize(scope->templar, value, err);
}

bool mb_template_omitted(const struct mb_scope *scope, const json_t *result)
{
    return mb_marker_is(scope->templar, result, MB_MARKER_OMIT);
}
