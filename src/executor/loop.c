#include "executor/loop.h"

#include "action/target.h"
#include "executor/results.h"
#include "template/template.h"

static mb_waits json_t *evaluate_items(const struct mb_task_plan *plan,
                                       const struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_node *task = plan->task;
    json_auto_t *items = task->with ? mb_template_lookup(scope, mb_after(task->with, "with_"),
                                                         json_object_get(task->source, task->with),
                                                         task->module, err)
                                    : mb_template(scope, mb_node_own(task, MB_KW_LOOP), err);

    if (!items && mb_uses_older_words(plan))
        return NULL; /* playbooks compare the whole of a lookup's message */
    if (!items)
        mb_fail_within(err, "in '%s'", task->with ? task->with : "loop");
    else if (!json_is_array(items))
        mb_fail(err, MB_ERR_INPUT, "Invalid data passed to 'loop', it requires a list, not %s%s",
                mb_json_kind(items), json_is_object(items) ? "; pass it through dict2items" : "");
    else
        return mb_take(&items);
    return NULL;
}

/* Sets `*number` if that is not NULL, and otherwise `*flag`, unless the option is absent. */
static mb_waits int read_option(const struct mb_loop *loop, const char *name,
                                const struct mb_scope *scope, double *number, bool *flag,
                                struct mb_error *err)
{
    const json_t *written = json_object_get(loop->control, name);

    if (!written || json_is_null(written))
        return 0;

    json_auto_t *value = mb_template(scope, written, err);
    if (!value)
        return mb_fail_within(err, "in '%s'", name);
    if (mb_template_omitted(scope, value))
        return 0;
    return number ? mb_read_number(value, name, number, err)
                  : mb_read_boolean(value, name, flag, err);
}

/* Sets `*name` to a new reference, unless the option is absent. */
static mb_waits int read_name(const struct mb_loop *loop, const char *option,
                              const struct mb_scope *scope, json_t **name, struct mb_error *err)
{
    json_auto_t *value = mb_template(scope, json_object_get(loop->control, option), err);

    if (!value)
        return mb_fail_within(err, "in '%s'", option);
    if (json_is_null(value) || mb_template_omitted(scope, value))
        return 0;
    /* The name may have come from a host, and loop variables steer connections. */
    if (!mb_is_variable_name(json_string_value(value)) ||
        (mb_has_template(json_object_get(loop->control, option)) &&
         mb_steers_target(json_string_value(value))))
        return mb_fail(err, MB_ERR_INPUT, "'%s' must be the name of an ordinary variable", option);
    *name = mb_take(&value);
    return 0;
}

/* Whether each item is the user's own text, word for word, with nothing in it to evaluate. */
static bool is_written_out(const struct mb_node *task)
{
    if (task->with && !mb_streq(task->with, "with_items") && !mb_streq(task->with, "with_list"))
        return false;
    return !mb_has_template(task->with ? json_object_get(task->source, task->with)
                                       : mb_node_own(task, MB_KW_LOOP));
}

mb_waits int mb_loop_open(struct mb_loop *loop, const struct mb_task_plan *plan,
                          const struct mb_scope *scope, struct mb_error *err)
{
    const struct mb_node *task = plan->task;

    *loop = (struct mb_loop){
        .control = mb_node_own(task, MB_KW_LOOP_CONTROL),
        .with_all_items = true,
        .layer = is_written_out(task) ? MB_LAYER_SOURCE : MB_LAYER_DATA,
    };
    if (read_name(loop, "loop_var", scope, &loop->item_name, err) < 0 ||
        read_name(loop, "index_var", scope, &loop->index_name, err) < 0 ||
        read_option(loop, "pause", scope, &loop->pause, NULL, err) < 0 ||
        read_option(loop, "extended", scope, NULL, &loop->extended, err) < 0 ||
        read_option(loop, "extended_allitems", scope, NULL, &loop->with_all_items, err) < 0)
        return -1;
    loop->items = evaluate_items(plan, scope, err);
    return loop->items ? 0 : -1;
}

void mb_loop_free(struct mb_loop *loop)
{
    json_decref(loop->items);
    json_decref(loop->item_name);
    json_decref(loop->index_name);
}

static json_t *describe_position(const struct mb_loop *loop, size_t index)
{
    json_int_t at = (json_int_t)index;
    json_int_t length = (json_int_t)json_array_size(loop->items);

    return json_pack("{sI sI sb sb sI sI sI sO* sO* sO*}", "index", at + 1, "index0", at, "first",
                     at == 0, "last", at + 1 == length, "length", length, "revindex", length - at,
                     "revindex0", length - at - 1, "allitems",
                     loop->with_all_items ? loop->items : NULL, "nextitem",
                     json_array_get(loop->items, index + 1), "previtem",
                     index ? json_array_get(loop->items, index - 1) : NULL);
}

json_t *mb_loop_variables(const struct mb_loop *loop, size_t index)
{
    const char *item_name = loop->item_name ? json_string_value(loop->item_name) : "item";
    const char *index_name = json_string_value(loop->index_name);
    json_auto_t *variables = json_object();

    int failed = mb_json_set(variables, item_name, json_incref(json_array_get(loop->items, index)));
    failed |= mb_json_set(variables, "ansible_loop_var", mb_json_string(item_name));
    if (index_name) {
        failed |= mb_json_set(variables, index_name, json_integer((json_int_t)index));
        failed |= mb_json_set(variables, "ansible_index_var", mb_json_string(index_name));
    }
    if (loop->extended)
        failed |= mb_json_set(variables, "ansible_loop", describe_position(loop, index));
    return failed ? NULL : mb_take(&variables);
}

mb_waits json_t *mb_loop_label(const struct mb_loop *loop, size_t index,
                               const struct mb_scope *scope, struct mb_error *err)
{
    const json_t *written = json_object_get(loop->control, "label");
    json_t *label = written ? mb_template(scope, written, err)
                            : json_incref(json_array_get(loop->items, index));

    if (!label)
        mb_fail_within(err, "in 'label'");
    return label;
}

mb_waits int mb_loop_breaks(const struct mb_loop *loop, const struct mb_scope *scope,
                            struct mb_error *err)
{
    const json_t *condition = json_object_get(loop->control, "break_when");
    int holds = mb_listed_count(condition) ? mb_template_condition(scope, condition, NULL, err) : 0;

    return holds < 0 ? mb_fail_within(err, "in 'break_when'") : holds;
}
