/* A play: its hosts, and their batches. */
#include "strategy/run.h"

#include "action/python_needs.h"
#include "config/config.h"
#include "playbook/batches.h"
#include "playbook/support.h"
#include "strategy/failure.h"
#include "strategy/selection.h"
#include "strategy/strategy.h"
#include "template/template.h"

/* A later play can use a Jinja helper that is about to finish an import. */
#define PREPARING_GRACE_MS 1000

/* A play's own keyword, evaluated: a new reference, and JSON null if it is absent. */
static mb_waits json_t *evaluate(struct mb_variable_manager *vars, const struct mb_node *play,
                                 enum mb_keyword keyword, struct mb_error *err)
{
    json_t *written = mb_node_own(play, keyword);
    json_t *value = written ? mb_evaluate_without_host(vars, play, written, err) : json_null();

    if (!value)
        mb_fail_within(err, "in '%s'", mb_keyword_name(keyword));
    return value;
}

static mb_waits int select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                                 struct mb_strv *patterns, struct mb_hosts *hosts,
                                 struct mb_error *err)
{
    struct mb_inventory *inventory = vars->project->options.inventory;
    json_auto_t *written = evaluate(vars, play, MB_KW_HOSTS, err);
    json_auto_t *order = written ? evaluate(vars, play, MB_KW_ORDER, err) : NULL;

    if (!order)
        return -1;
    mb_read_names(written, patterns);
    if (mb_strv_check(patterns, err) < 0 ||
        mb_inventory_select_list(inventory, patterns, hosts, err) < 0)
        return -1;
    return json_is_null(order) ? 0 : mb_order_hosts(hosts, order, err);
}

mb_waits json_t *mb_play_select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                                      struct mb_hosts *hosts, struct mb_error *err)
{
    mb_auto_strv struct mb_strv patterns = {0};
    mb_auto_buf struct mb_buf text = {0};

    if (mb_project_enter(vars->project, play->play->dir, err) < 0 ||
        select_hosts(vars, play, &patterns, hosts, err) < 0) {
        mb_node_blame(play, err);
        return NULL;
    }

    /* A name that cannot be evaluated is shown as written. */
    json_auto_t *evaluated = evaluate(vars, play, MB_KW_NAME, err);
    const json_t *name = evaluated ? evaluated : mb_node_own(play, MB_KW_NAME);
    if (mb_json_truthy(name))
        mb_json_add_str(&text, name);
    else
        mb_strv_join(&patterns, ",", &text);

    json_t *result = mb_json_from_buf(&text);
    if (!result)
        mb_fail_memory(err);
    return result;
}

void mb_run_abort(struct mb_run *run, const struct mb_error *cause)
{
    if (!run->stop.raised)
        run->error = *cause;
    run->stop.raised = true;
    mb_wake_all(&run->stop.sleepers);
}

static void reset_batch_state(struct mb_host_state *state, size_t position)
{
    json_decref(state->in_batch.roles);
    state->in_batch = (struct mb_batch_state){.position = position, .unwinding = state->failed};
}

static void release_tree(void *tree)
{
    mb_node_release(tree);
}

static mb_waits int run_batch(struct mb_run *run, struct mb_node *play,
                              const struct mb_hosts *hosts, struct mb_error *err)
{
    const struct mb_play_hosts *play_hosts = &run->vars->play_hosts;

    run->failed = run->unreachable = 0;
    for (size_t i = 0; i < play_hosts->batch.count; i++) {
        reset_batch_state(play_hosts->batch.items[i], i);
        play_hosts->batch.items[i]->in_batch.before_start = run->first_task != NULL;
    }
    mb_run_emit(run, play, json_string_value(play_hosts->play_name), hosts);
    if (mb_handlers_add_play(&run->handlers, run->vars, play, err) < 0)
        mb_run_abort(run, err);
    else
        run->strategy->run_batch(run, play);
    run->first_task = NULL;
    mb_handlers_free(&run->handlers);
    mb_table_free(&run->included, release_tree);
    free(mb_take(&run->heading));
    mb_failure_close_batch(run);
    for (size_t i = 0; i < play_hosts->batch.count; i++)
        reset_batch_state(play_hosts->batch.items[i], 0);
    if (!run->stop.raised)
        return 0;
    *err = run->error;
    return -1;
}

static void release_hosts(const struct mb_run *run)
{
    const struct mb_host_set *batch = &run->vars->play_hosts.batch;

    for (size_t i = 0; i < batch->count && !run->keeps_links; i++)
        if (run->is_last || batch->items[i]->failed || batch->items[i]->unreachable)
            mb_runtime_release_host(run->options->runtime, batch->items[i]->name);
}

static mb_waits int run_batches(struct mb_run *run, struct mb_node *play,
                                const struct mb_hosts *hosts, struct mb_error *err)
{
    struct mb_play_hosts *play_hosts = &run->vars->play_hosts;
    json_auto_t *serial = evaluate(run->vars, play, MB_KW_SERIAL, err);
    size_t size;

    if (!serial)
        return mb_node_blame(play, err);
    for (size_t index = 0, start = 0; start < hosts->count; index++, start += size) {
        if (run->halt || run->play_ended || mb_run_cancelled(run))
            break;
        if (mb_batch_size(serial, index, hosts->count, &size, err) < 0)
            return mb_node_blame(play, err);
        if (size > hosts->count - start)
            size = hosts->count - start;
        play_hosts->batch = (struct mb_host_set){play_hosts->all.items + start, size};
        if (run_batch(run, play, &(struct mb_hosts){hosts->items + start, size}, err) < 0)
            return -1;
        release_hosts(run);
    }
    return 0;
}

static mb_waits int choose_strategy(struct mb_run *run, const struct mb_node *play,
                                    struct mb_error *err)
{
    static const struct mb_strategy *const strategies[] = {&mb_strategy_linear, &mb_strategy_free,
                                                           &mb_strategy_host_pinned};
    json_auto_t *value = evaluate(run->vars, play, MB_KW_STRATEGY, err);
    const char *name = mb_json_is_string(value) ? json_string_value(value)
                       : run->vars->project->is_adhoc
                           ? "linear"
                           : mb_config_string(run->options->config, MB_CFG_STRATEGY);

    if (!value || !(name = mb_strategy_named(name, err)))
        return -1;
    for (size_t i = 0; i < MB_COUNT(strategies); i++)
        if (mb_streq(name, strategies[i]->name))
            run->strategy = strategies[i];
    return 0;
}

static mb_waits int read_failure_limit(struct mb_run *run, const struct mb_node *play,
                                       struct mb_error *err)
{
    json_auto_t *limit = evaluate(run->vars, play, MB_KW_MAX_FAIL_PERCENTAGE, err);
    bool is_percentage;

    run->max_fail_percentage = 100;
    if (!limit || json_is_null(limit))
        return limit ? 0 : -1;
    if (run->strategy->in_step)
        return mb_read_share(limit, "max_fail_percentage", &run->max_fail_percentage,
                             &is_percentage, err);
    mb_log(run->options->log, MB_LOG_WARNING, NULL,
           "%s:%u: 'max_fail_percentage' has no effect under the strategy %s", play->origin.file,
           play->origin.line, run->strategy->name);
    return 0;
}

/* Those whose names are templates are read for each host. */
static mb_waits int read_vars_files(struct mb_run *run, const struct mb_node *play,
                                    struct mb_error *err)
{
    json_t *files = mb_node_own(play, MB_KW_VARS_FILES);

    for (size_t i = 0; i < mb_listed_count(files); i++)
        if (!mb_has_template(mb_listed_get(files, i)) &&
            !mb_vars_file(run->vars->project, play->play, mb_listed_get(files, i), NULL, err))
            return -1;
    return 0;
}

static mb_waits int prepare(struct mb_run *run, const struct mb_node *play,
                            const struct mb_hosts *hosts, struct mb_error *err)
{
    struct mb_variable_manager *vars = run->vars;

    run->play_ended = false;
    if (choose_strategy(run, play, err) < 0 || read_failure_limit(run, play, err) < 0 ||
        read_vars_files(run, play, err) < 0)
        return mb_node_blame(play, err);
    for (size_t i = 0; i < hosts->count; i++) {
        struct mb_host_state *state = mb_host_states_get(&vars->host_states, hosts->items[i], err);

        if (!state || mb_host_set_add(&vars->play_hosts.all, state, err) < 0)
            return -1;
    }
    /* Without it, the lists are only made at each use. */
    vars->play_hosts.lists = json_object();
    return mb_inventory_read_vars(run->options->inventory, hosts, err);
}

mb_waits int mb_run_play(struct mb_run *run, struct mb_node *play, json_t *name,
                         const struct mb_hosts *hosts, struct mb_error *err)
{
    struct mb_play_hosts *play_hosts = &run->vars->play_hosts;
    int selected = hosts->count > 0 ? mb_select_play(run, play, err) : 0;

    run->play = play;
    if (selected < 0)
        return -1;
    if (!selected) {
        mb_run_emit(run, play, json_string_value(name), hosts);
        return 0;
    }
    play_hosts->play_name = name;
    mb_runtime_set_python_tasks(run->options->runtime, play->play->python_tasks);
    mb_templar_begin_preparing(run->options->templar, &play->play->forecast);

    int status = prepare(run, play, hosts, err) < 0 ? -1 : run_batches(run, play, hosts, err);
    mb_templar_end_preparing(run->options->templar, run->is_last ? 0 : PREPARING_GRACE_MS);
    mb_runtime_set_python_tasks(run->options->runtime, NULL);
    mb_host_set_free(&play_hosts->all);
    json_decref(play_hosts->lists);
    *play_hosts = (struct mb_play_hosts){0};
    return status;
}
