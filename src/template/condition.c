/* Conditions. Before 2.19, any value would do for one, and templates could make up its text. */
#include "template/internal.h"

#include "base/text.h"

static bool is_lenient(const struct mb_scope *scope)
{
    return mb_templar_rules(scope->templar) != MB_RULES_2_20;
}

static json_t *refuse_data(struct mb_error *err)
{
    return mb_fail_null(err, MB_ERR_INPUT,
                        "{{ }} would paste in text from a fact, a result, a lookup or a computed "
                        "loop, which is never evaluated; leave out the braces");
}

/* Renders the templates in a condition, and evaluates the text that this gives, unless some of that
 * may be a host's. */
static mb_waits json_t *evaluate_pasted(const struct mb_scope *scope, const char *text,
                                        struct mb_error *err)
{
    struct mb_evaluation *evaluation = mb_evaluation_of(scope);
    int needed, pastes_text;
    bool outer = evaluation->read_data;
    json_t *value;

    evaluation->read_data = false;
    json_auto_t *reply = mb_jinja_call(scope, "paste", json_pack("[o]", mb_json_string(text)), err);
    if (json_unpack(reply, "[bob]", &needed, &value, &pastes_text) < 0)
        return NULL;
    bool read_data = evaluation->read_data;
    evaluation->read_data = read_data || outer;
    if (!needed)
        return mb_evaluate_expression(scope, "condition", text, err);
    if (!mb_json_is_string(value) || !json_string_length(value))
        return json_incref(value);
    if (pastes_text && read_data)
        return refuse_data(err);
    return mb_evaluate_expression(scope, "expression", json_string_value(value), err);
}

static mb_waits json_t *evaluate_all(const struct mb_scope *scope, const json_t *conditions,
                                     struct mb_error *err)
{
    int holds = mb_template_condition(scope, conditions, NULL, err);

    return holds < 0 ? NULL : json_boolean(holds);
}

/* A condition in braces may name a variable that holds the expression, or a list of them. That is
 * evaluated in turn if the user wrote it, word for word. */
static mb_waits json_t *evaluate_braced(const struct mb_scope *scope, const char *text,
                                        struct mb_error *err)
{
    struct mb_plain plain = {0};
    int status = mb_plain_evaluate(scope, text, strlen(text), MB_PLAIN_VALUE, &plain, err);
    json_auto_t *value = plain.value;

    if (plain.verbatim && mb_json_is_string(value) && json_string_length(value))
        return mb_evaluate_expression(scope, "condition", json_string_value(value), err);
    if (plain.verbatim && json_is_array(value) && !mb_has_older_values(scope))
        return evaluate_all(scope, value, err);
    if ((status == 0 || mb_json_is_string(value)) && is_lenient(scope))
        return evaluate_pasted(scope, text, err);
    if (status == 0)
        return mb_jinja_call(scope, "template", json_pack("[o]", mb_json_string(text)), err);
    return json_incref(value);
}

static mb_waits json_t *evaluate_text(const struct mb_scope *scope, const char *text,
                                      struct mb_error *err)
{
    if (mb_after(text, "{{") && mb_ends_with(text, "}}"))
        return evaluate_braced(scope, text, err);
    if ((strstr(text, "{{") || strstr(text, "{%")) && is_lenient(scope))
        return evaluate_pasted(scope, text, err);
    return mb_evaluate_expression(scope, "condition", text, err);
}

static int fail_within_condition(const struct mb_scope *scope, const char *text,
                                 struct mb_error *err)
{
    if (!mb_has_older_values(scope))
        return mb_fail_within(err, "in the condition \"%.200s\"", text);
    return mb_fail_within(err,
                          "The conditional check '%.200s' failed. The error was: error while "
                          "evaluating conditional (%.200s)",
                          text, text);
}

/* Takes over `result`, which may be NULL. */
static mb_waits int judge(const struct mb_scope *scope, const char *text, json_t *result,
                          struct mb_error *err)
{
    json_auto_t *value = result;

    if (!value || mb_marker_raise(scope->templar, value, err) < 0)
        return fail_within_condition(scope, text, err);
    if (json_is_boolean(value))
        return json_is_true(value);
    if (!is_lenient(scope))
        return mb_fail(err, MB_ERR_INPUT,
                       "the condition \"%.200s\" gave %s, not a boolean; compare it with "
                       "something, or add '| bool' or 'is truthy'",
                       text, mb_json_kind(value));
    if (!mb_has_older_values(scope) && mb_would_be_converted(scope, value))
        return mb_fail(err, MB_ERR_INPUT,
                       "the condition \"%.200s\" gave text that ansible-core 2.%u may have made a "
                       "boolean, a list or a mapping; add '| bool', or give --template-rules "
                       "installed (template_rules under [modball])",
                       text, scope->templar->installed_minor);
    return mb_json_truthy(value);
}

static mb_waits int test_text(const struct mb_scope *scope, const char *written,
                              struct mb_error *err)
{
    mb_auto_free char *copy = strdup(written);

    if (!copy)
        return mb_fail_memory(err);
    const char *text = mb_trim(copy);
    if (!*text)
        return is_lenient(scope) ? 1 : mb_fail(err, MB_ERR_INPUT, "a condition cannot be empty");
    return judge(scope, text, evaluate_text(scope, text, err), err);
}

static mb_waits int test_one(const struct mb_scope *scope, const json_t *condition,
                             struct mb_error *err)
{
    if (json_is_boolean(condition))
        return json_is_true(condition);
    if (mb_json_is_literal(condition))
        return mb_fail(err, MB_ERR_INPUT, "a condition cannot be !unsafe or !vault");
    if (!mb_json_is_string(condition) && is_lenient(scope))
        return json_is_null(condition) || mb_json_truthy(condition);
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

mb_waits int mb_template_assertion(const struct mb_scope *scope, const json_t *that,
                                   const json_t **culprit, struct mb_error *err)
{
    mb_auto_evaluation struct mb_evaluation evaluation = {0};
    const char *text = mb_is_template(that) ? json_string_value(that) : "";

    if (!mb_after(text, "{{") || !mb_ends_with(text, "}}") || !is_lenient(scope))
        return mb_template_condition(scope, that, culprit, err);
    if (mb_evaluation_begin(&evaluation, scope, err) < 0)
        return -1;

    json_t *value = evaluate_braced(scope, text, err);
    json_auto_t *list = json_is_array(value) ? value : NULL;
    if (list)
        value =
            mb_evaluation_of(scope)->read_data ? refuse_data(err) : evaluate_all(scope, list, err);
    *culprit = that;
    return judge(scope, text, value, err);
}
