/* What each task will ask of Jinja. See template/forecast.h. */
#include "playbook/loader.h"

#include "action/files.h"
#include "base/text.h"
#include "module/args.h"
#include "playbook/tags.h"
#include "template/template.h"

static bool forecast_source(struct mb_forecast *forecast, const struct mb_node *task)
{
    const json_t *src = json_object_get(task->args, "src");
    mb_auto_strv struct mb_strv dirs = {0};
    struct mb_error ignored;

    if (!mb_json_is_string(src) || mb_has_template(src))
        return false;
    mb_node_search_dirs(task, &dirs);

    mb_auto_free char *path = mb_find_in(&dirs, "templates", json_string_value(src), &ignored);
    return path && mb_forecast_file(forecast, path);
}

/* All that is evaluated once the task's condition holds. */
static bool forecast_action(struct mb_forecast *forecast, const struct mb_node *task)
{
    const char *name = mb_args_short_name(task->module);
    bool needed = !task->literal_args && mb_forecast_value(forecast, task->args);

    if (mb_streq(name, "template"))
        needed |= forecast_source(forecast, task);
    if (mb_streq(name, "assert"))
        needed |= mb_forecast_condition(forecast, json_object_get(task->args, "that"));
    needed |= mb_forecast_condition(forecast, mb_node_own(task, MB_KW_CHANGED_WHEN));
    needed |= mb_forecast_condition(forecast, mb_node_own(task, MB_KW_FAILED_WHEN));
    return mb_forecast_condition(forecast, mb_node_own(task, MB_KW_UNTIL)) || needed;
}

static bool forecast_loop(struct mb_forecast *forecast, const struct mb_templar *templar,
                          const struct mb_node *task)
{
    if (!task->with)
        return mb_forecast_value(forecast, mb_node_own(task, MB_KW_LOOP));
    return mb_forecast_value(forecast, json_object_get(task->source, task->with)) ||
           mb_lookup_needs_helper(templar, mb_after(task->with, "with_"));
}

void mb_forecast_task(struct mb_loader *loader, const struct mb_node *task)
{
    const struct mb_run_options *options = &loader->project->options;
    struct mb_forecast *forecast = &task->play->forecast;
    struct mb_error ignored;

    if (loader->is_running || task->is_handler || options->start_at ||
        (!mb_tags_need_scope(task) && mb_tags_select(options->config, task, &ignored) <= 0))
        return;

    json_t *condition = mb_node_own(task, MB_KW_WHEN);
    bool for_loop = forecast_loop(forecast, options->templar, task);
    bool for_condition = mb_forecast_condition(forecast, condition);
    bool for_action = forecast_action(forecast, task);

    /* Only the first of the three is sure to be evaluated. */
    if (!forecast->is_certain && (mb_node_loops(task) ? for_loop
                                  : condition         ? for_condition
                                                      : for_action))
        forecast->is_certain = mb_is_sure_to_come_up(loader, task);
}
