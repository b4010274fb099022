/* debug, assert and fail: they only look at variables, and contact no host. */
#include "action/registry.h"

#include "base/text.h"
#include "template/template.h"

#define GREETING "Hello world!"

static json_t *given_or(const struct mb_action_context *context, const char *name,
                        const char *fallback)
{
    json_t *value = json_object_get(context->args, name);

    return value ? json_incref(value) : mb_json_string(fallback);
}

static json_t *say(const struct mb_action_context *context, const char *name, const char *fallback,
                   struct mb_error *err)
{
    return mb_json_pack(err, "{so}", "msg", given_or(context, name, fallback));
}

/* `var` arrives as it was written. Text that a template pastes into it may be a host's, so the
 * outcome may then name a variable, and nothing more. */
static mb_waits json_t *show_variable(struct mb_action_context *context, const json_t *written,
                                      struct mb_error *err)
{
    json_auto_t *var = mb_template(context->task->scope, written, err);

    if (!var)
        return NULL;
    if (mb_template_omitted(context->task->scope, var))
        return say(context, "msg", GREETING, err);
    if (!mb_json_is_string(var))
        return mb_fail_null(err, MB_ERR_INPUT, "var takes a name, not %s; leave out the braces",
                            mb_json_kind(var));
    const char *expression = json_string_value(var);
    if (mb_has_template(written) && !mb_is_plain_path(expression))
        return mb_fail_null(err, MB_ERR_INPUT,
                            "with a template in it, var must come to a variable's name or path; "
                            "use msg for anything else");
    json_t *value = mb_template_expression(context->task->scope, expression, err);
    if (!value)
        return NULL;
    json_auto_t *result = json_object();
    return mb_allocated(mb_json_set(result, expression, value) < 0 ? NULL : mb_take(&result), err);
}

static mb_waits json_t *run_debug(struct mb_action_context *context, struct mb_error *err)
{
    const char *verbosity = mb_action_text(context, "verbosity");
    const json_t *var = json_object_get(context->args, "var");
    const struct mb_log *log = context->runtime->hooks.log;
    uint64_t wanted = 0;

    if (var && json_object_get(context->args, "msg"))
        return mb_fail_null(err, MB_ERR_INPUT, "'msg' and 'var' are incompatible options");
    if (verbosity && !mb_parse_unsigned(verbosity, INT32_MAX, &wanted))
        return mb_fail_null(err, MB_ERR_INPUT, "verbosity must be a whole number");
    if ((int)wanted > (log ? log->verbosity : 0))
        return mb_json_pack(err, "{sbss}", "skipped", true, "skipped_reason",
                            "Verbosity threshold not met.");
    return var ? show_variable(context, var, err) : say(context, "msg", GREETING, err);
}

/* `that` arrives as it was written. */
static mb_waits json_t *run_assert(struct mb_action_context *context, struct mb_error *err)
{
    const json_t *that = json_object_get(context->args, "that"), *culprit = NULL;
    const char *complaint = json_object_get(context->args, "fail_msg") ? "fail_msg" : "msg";

    if (!that || json_is_null(that))
        return mb_fail_null(err, MB_ERR_INPUT, "assert needs 'that'");
    int holds = mb_template_assertion(context->task->scope, that, &culprit, err);
    if (holds < 0)
        return NULL;
    if (holds)
        return say(context, "success_msg", "All assertions passed", err);
    return mb_json_pack(err, "{sbsOsbso}", "failed", true, "assertion", culprit, "evaluated_to",
                        false, "msg", given_or(context, complaint, "Assertion failed"));
}

static json_t *run_fail(struct mb_action_context *context, struct mb_error *err)
{
    return mb_json_pack(err, "{sbso}", "failed", true, "msg",
                        given_or(context, "msg", "Failed as requested from task"));
}

const struct mb_action mb_action_debug = {
    .run = run_debug,
    .contacts_no_host = true,
    .options = (const char *const[]){"msg", "var", "verbosity", NULL},
};

const struct mb_action mb_action_assert = {
    .run = run_assert,
    .contacts_no_host = true,
    .options = (const char *const[]){"that", "fail_msg", "msg", "success_msg", "quiet", NULL},
};

const struct mb_action mb_action_fail = {
    .run = run_fail,
    .contacts_no_host = true,
    .options = (const char *const[]){"msg", NULL},
};
