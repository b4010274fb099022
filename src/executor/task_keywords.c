#include "executor/task_keywords.h"

mb_waits json_t *mb_evaluate_keyword(const struct mb_node *node, enum mb_keyword keyword,
                                     const struct mb_scope *scope, struct mb_error *err)
{
    for (; node; node = mb_node_above(node)) {
        const json_t *written = mb_node_own(node, keyword);

        if (!written)
            continue;

        json_auto_t *value = mb_template(scope, written, err);
        if (!value)
            mb_fail_within(err, "in '%s'", mb_keyword_name(keyword));
        if (!value || !mb_template_omitted(scope, value))
            return mb_take(&value);
    }
    return json_null();
}

mb_waits int mb_evaluate_flag(const struct mb_node *node, enum mb_keyword keyword,
                              const struct mb_scope *scope, bool *flag, struct mb_error *err)
{
    json_auto_t *value = mb_evaluate_keyword(node, keyword, scope, err);

    if (!value)
        return -1;
    return json_is_null(value) ? 0 : mb_read_boolean(value, mb_keyword_name(keyword), flag, err);
}

mb_waits int mb_evaluate_number(const struct mb_node *node, enum mb_keyword keyword,
                                const struct mb_scope *scope, double *number, struct mb_error *err)
{
    json_auto_t *value = mb_evaluate_keyword(node, keyword, scope, err);

    if (!value)
        return -1;
    return json_is_null(value) ? 0 : mb_read_number(value, mb_keyword_name(keyword), number, err);
}

mb_waits int mb_evaluate_when(const struct mb_node *node, const struct mb_scope *scope,
                              const json_t **culprit, struct mb_error *err)
{
    if (!node)
        return 1;

    const json_t *condition = mb_node_own(node, MB_KW_WHEN);
    int holds = mb_evaluate_when(mb_node_above(node), scope, culprit, err);
    if (holds <= 0 || !condition)
        return holds;
    holds = mb_template_condition(scope, condition, culprit, err);
    return holds < 0 ? mb_fail_within(err, "in 'when'") : holds;
}

mb_waits char *mb_evaluate_name(const struct mb_node *task, const struct mb_scope *scope)
{
    const json_t *written = mb_node_own(task, MB_KW_NAME);
    struct mb_buf text = {0};
    struct mb_error ignored;
    json_auto_t *name =
        scope && written && mb_has_template(written) ? mb_template(scope, written, &ignored) : NULL;

    if (name && !mb_template_omitted(scope, name))
        mb_json_add_str(&text, name);
    else
        mb_node_add_name(task, &text);
    return mb_buf_take(&text);
}
