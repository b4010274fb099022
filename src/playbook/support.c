#include "playbook/support.h"

#include "action/connection_names.h"
#include "action/task.h"
#include "module/args.h"
#include "template/template.h"

const char *mb_strategy_named(const char *name, struct mb_error *err)
{
    static const char *const ours[] = {"linear", "free", "host_pinned"};
    const char *plain = mb_args_short_name(name);

    /* Mitogen's strategies only make these faster. */
    if (mb_after(plain, "mitogen_"))
        plain = mb_after(plain, "mitogen_");
    for (size_t i = 0; i < MB_COUNT(ours); i++)
        if (mb_streq(plain, ours[i]))
            return ours[i];
    return mb_fail_null(err, MB_ERR_UNSUPPORTED,
                        "the strategy '%s' is not supported; use linear, free or host_pinned",
                        name);
}

static int check_connection(const struct mb_run_options *options, const char *value,
                            struct mb_error *err)
{
    enum mb_transport_kind kind;

    (void)options;
    return mb_parse_connection(value, &kind, err);
}

static int check_become_method(const struct mb_run_options *options, const char *value,
                               struct mb_error *err)
{
    enum mb_become_method method;

    (void)options;
    return mb_parse_become_method(value, &method, err);
}

static int check_strategy(const struct mb_run_options *options, const char *value,
                          struct mb_error *err)
{
    (void)options;
    return mb_strategy_named(value, err) ? 0 : -1;
}

static int check_debugger(const struct mb_run_options *options, const char *value,
                          struct mb_error *err)
{
    if (mb_streq(value, "never"))
        return 0;
    if (!mb_streq(value, "on_failed"))
        return mb_fail(err, MB_ERR_UNSUPPORTED,
                       "'debugger' is supported only as on_failed or never");
    /* A check of the syntax stops at no failure, so it needs no terminal. */
    if (options->syntax_check || mb_has_console(options->runtime))
        return 0;
    return mb_fail(err, MB_ERR_UNSUPPORTED, "'debugger: on_failed' needs a terminal");
}

static const struct {
    int (*check)(const struct mb_run_options *options, const char *value, struct mb_error *err);
    bool yields_to_variable; /* so only the target that comes of both is checked */
} limits[MB_KW_COUNT] = {
    [MB_KW_BECOME_METHOD] = {check_become_method, true},
    [MB_KW_CONNECTION] = {check_connection, true},
    [MB_KW_DEBUGGER] = {check_debugger, false},
    [MB_KW_STRATEGY] = {check_strategy, false},
};

int mb_check_support(const struct mb_run_options *options, enum mb_keyword keyword,
                     const json_t *value, struct mb_error *err)
{
    if (!limits[keyword].check || json_is_null(value) || mb_has_template(value))
        return 0;
    return limits[keyword].check(options, mb_json_is_string(value) ? json_string_value(value) : "",
                                 err);
}

bool mb_support_is_up_to_task(enum mb_keyword keyword)
{
    return limits[keyword].check && !limits[keyword].yields_to_variable &&
           mb_keyword_allowed(keyword, MB_ON_ANY_TASK);
}
