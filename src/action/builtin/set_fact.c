/* set_fact: hands its arguments back as variables. */
#include "action/registry.h"

#include "template/template.h"

/* A name may have come from a host, in a mapping that stood for the arguments, so a template in one
 * may read variables and do nothing else. */
static mb_waits int define(struct mb_action_context *context, json_t *variables, const char *key,
                           json_t *value, struct mb_error *err)
{
    json_auto_t *written = mb_json_string(key);

    if (!written)
        return mb_fail_memory(err);
    if (mb_has_template(written) && !mb_is_plain_template(key))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "the name '%s' may hold only plain {{ variables }}; compute it under 'vars'",
                       key);
    json_auto_t *name = mb_template(context->task->scope, written, err);
    if (!name)
        return -1;
    const char *text = mb_json_is_string(name) ? json_string_value(name) : key;
    if (!mb_is_variable_name(text))
        return mb_fail(err, MB_ERR_INPUT,
                       "The variable name '%s' is not valid; use letters, digits and underscores",
                       mb_json_key_text(text));
    return mb_json_set(variables, text, mb_template_fact(context->task->scope, value)) < 0
               ? mb_fail_memory(err)
               : 0;
}

static mb_waits json_t *run(struct mb_action_context *context, struct mb_error *err)
{
    json_auto_t *variables = json_object();
    const char *key;
    json_t *value;

    json_object_del(context->args, "cacheable"); /* that is for the executor */
    if (!json_object_size(context->args))
        return mb_fail_null(err, MB_ERR_INPUT, "set_fact needs at least one name and value");
    json_object_foreach(context->args, key, value)
        if (define(context, variables, key, value, err) < 0)
            return NULL;
    context->result->variables = json_incref(variables);
    return mb_json_pack(err, "{sO}", "ansible_facts", variables);
}

const struct mb_action mb_action_set_fact = {.run = run, .contacts_no_host = true};
