#include "template/internal.h"

#include "base/text.h"

mb_waits json_t *mb_template(const struct mb_scope *scope, const json_t *source,
                             struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    return mb_settle(scope->templar, mb_evaluate(scope, source ? source : json_null(), err), err);
}

/* `job` is "expression" or "condition", which differ in how Jinja reads string constants.
 * The result is not yet settled. */
static mb_waits json_t *evaluate_expression(const struct mb_scope *scope, const char *job,
                                            const char *text, struct mb_error *err)
{
    struct mb_plain plain = {0};

    if (mb_plain_evaluate(scope, text, strlen(text), MB_PLAIN_EXPRESSION, &plain, err) == 0)
        plain.value = mb_jinja_call(scope, job, json_pack("[o]", mb_json_string(text)), err);
    return plain.value;
}

mb_waits json_t *mb_template_expression(const struct mb_scope *scope, const char *expression,
                                        struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};

    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return NULL;
    return mb_settle_for_show(scope->templar,
                              evaluate_expression(scope, "expression", expression, err), err);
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
        value = evaluate_expression(scope, "expression", name, err);
    }
    return mb_settle(scope->templar, value, err);
}

bool mb_template_omitted(const struct mb_scope *scope, const json_t *result)
{
    return mb_marker_is(scope->templar, result, MB_MARKER_OMIT);
}

/* A condition in braces may name a variable that holds the expression, or a list of them. That is
 * evaluated in turn only if the user wrote it, word for word. */
static mb_waits json_t *evaluate_braced(const struct mb_scope *scope, const char *text,
                                        struct mb_error *err)
{
    struct mb_plain plain = {0};

    if (mb_plain_evaluate(scope, text, strlen(text), MB_PLAIN_VALUE, &plain, err) == 0)
        plain.value = mb_jinja_call(scope, "template", json_pack("[o]", mb_json_string(text)), err);
    json_auto_t *value = plain.value;
    if (plain.verbatim && mb_json_is_string(value))
        return evaluate_expression(scope, "condition", json_string_value(value), err);
    if (plain.verbatim && json_is_array(value)) {
        int holds = mb_template_condition(scope, value, NULL, err);
        return holds < 0 ? NULL : json_boolean(holds);
    }
    return json_incref(value);
}

static mb_waits int test_text(const struct mb_scope *scope, const char *written,
                              struct mb_error *err)
{
    mb_auto_free char *copy = strdup(written);

    if (!copy)
        return mb_fail_memory(err);
    const char *text = mb_trim(copy);
    if (!*text)
        return mb_fail(err, MB_ERR_INPUT, "a condition cannot be empty");
    json_auto_t *value = mb_after(text, "{{") && mb_ends_with(text, "}}")
                             ? evaluate_braced(scope, text, err)
                             : evaluate_expression(scope, "condition", text, err);
    if (!value || mb_marker_raise(scope->templar, value, err) < 0)
        return mb_fail_within(err, "in the condition \"%.200s\"", text);
    if (!json_is_boolean(value))
        return mb_fail(err, MB_ERR_INPUT,
                       "the condition \"%.200s\" gave %s, not a boolean; compare it with "
                       "something, or add '| bool' or 'is truthy'",
                       text, mb_json_kind(value));
    return json_is_true(value);
}

static mb_waits int test_one(const struct mb_scope *scope, const json_t *condition,
                             struct mb_error *err)
{
    if (json_is_boolean(condition))
        return json_is_true(condition);
    if (mb_json_is_literal(condition))
        return mb_fail(err, MB_ERR_INPUT, "a condition cannot be !unsafe or !vault");
    if (!mb_json_is_string(condition))
        return mb_fail(err, MB_ERR_INPUT,
                       "a condition must be an expression or a boolean, not %s%s",
                       mb_json_kind(condition),
                       json_is_object(condition) ? "; quote one that holds ': '" : "");
    return test_text(scope, json_string_value(condition), err);
}

mb_waits int mb_template_condition(const struct mb_scope *scope, const json_t *condition,
                                   const json_t **culprit, struct mb_error *err)
{
    size_t count = json_is_array(condition) ? json_array_size(condition) : 1;
    mb_auto_evaluation struct mb_evaluation evaluation = {0};
    int holds = 1;

    if (!condition || json_is_null(condition))
        return 1;
    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return -1;
    for (size_t i = 0; i < count && holds > 0; i++) {
        const json_t *part = json_is_array(condition) ? json_array_get(condition, i) : condition;
        holds = test_one(scope, part, err);
        if (holds == 0 && culprit)
            *culprit = part;
    }
    return holds;
}
