/* A play: its hosts, and their batches. */
#include "strategy/play.h"

#include "playbook/batches.h"
#include "strategy/failure.h"
#include "template/template.h"

/* A play's own keyword, evaluated: a new reference, and JSON null if it is absent. */
static json_t *evaluate(struct mb_variable_manager *vars, const struct mb_node *play,
                        enum mb_keyword keyword, struct mb_error *err)
{
    json_t *written = mb_node_own(play, keyword);
    json_t *value = written ? mb_evaluate_without_host(vars, play, written, err) : json_null();

    if (!value)
        mb_fail_within(err, "in '%s'", mb_keyword_name(keyword));
    return value;
}

static int select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                        struct mb_strv *patterns, struct mb_hosts *hosts, struct mb_error *err)
{
    struct mb_inventory *inventory = vars->options.inventory;
    json_auto_t *written = evaluate(vars, play, MB_KW_HOSTS, err);
    json_auto_t *order = written ? evaluate(vars, play, MB_KW_ORDER, err) : NULL;

    if (!order)
        return -1;
    mb_read_names(written, patterns);
    if (mb_strv_check(patterns, err) < 0)
        return -1;
    if (!mb_has_template(mb_node_own(play, MB_KW_HOSTS))) {
        *hosts = play->play->hosts;
        play->play->hosts = (struct mb_hosts){0};
    } else if (mb_inventory_select_list(inventory, patterns, hosts, err) < 0) {
        return -1;
    }
    return json_is_null(order) ? 0 : mb_order_hosts(hosts, order, err);
}

json_t *mb_play_select_hosts(struct mb_variable_manager *vars, const struct mb_node *play,
                             struct mb_hosts *hosts, struct mb_error *err)
{
    mb_auto_strv struct mb_strv patterns = {0};
    mb_auto_buf struct mb_buf text = {0};

    if (mb_variable_manager_enter(vars, play->play->dir, err) < 0 ||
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

static void position(struct mb_host_state *state, size_t index)
{
    json_decref(state->in_batch.roles);
    state->in_batch = (struct mb_batch_state){.position = index, .unwinding = state->failed};
}

static int run_batch(struct mb_run *run, struct mb_node *play, const struct mb_hosts *hosts,
                     struct mb_error *err)
{
    const struct mb_play_hosts *play_hosts = &run->vars->play_hosts;

    run->failed = run->unreachable = 0;
    for (size_t i = 0; i < play_hosts->batch.count; i++)
        position(play_hosts->batch.items[i], i);
    run->events->play(run->context, json_string_value(play_hosts->play_name), hosts);

    int status = mb_handlers_add_play(&run->handlers, run->vars, play, err);
    if (status == 0)
        status = mb_run_node(run, play, &play_hosts->batch, err);
    mb_handlers_free(&run->handlers);
    mb_failure_close_batch(run);
    for (size_t i = 0; i < play_hosts->batch.count; i++)
        position(play_hosts->batch.items[i], 0);
    return status;
}

static void release_hosts(const struct mb_run *run, bool all)
{
    const struct mb_host_set *batch = &run->vars->play_hosts.batch;

    for (size_t i = 0; i < batch->count; i++)
        if (all || batch->items[i]->failed || batch->items[i]->unreachable)
            mb_runtime_release_host(run->vars->options.runtime, batch->items[i]->name);
}

static int run_batches(struct mb_run *run, struct mb_node *play, const struct mb_hosts *hosts,
                       bool is_last, struct mb_error *err)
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
        release_hosts(run, is_last);
    }
    return 0;
}

static int prepare(struct mb_run *run, const struct mb_node *play, const struct mb_hosts *hosts,
                   struct mb_error *err)
{
    struct mb_variable_manager *vars = run->vars;
    json_auto_t *limit = evaluate(vars, play, MB_KW_MAX_FAIL_PERCENTAGE, err);
    bool is_percentage;

    run->play_ended = false;
    run->max_fail_percentage = 100;
    if (!limit ||
        (!json_is_null(limit) && mb_read_share(limit, "max_fail_percentage",
                                               &run->max_fail_percentage, &is_percentage, err) < 0))
        return mb_node_blame(play, err);
    for (size_t i = 0; i < hosts->count; i++) {
        struct mb_host_state *state = mb_host_states_get(&vars->host_states, hosts->items[i], err);

        if (!state || mb_host_set_add(&vars->play_hosts.all, state, err) < 0)
            return -1;
    }
    return mb_inventory_read_vars(vars->options.inventory, hosts, err);
}

int mb_run_play(struct mb_run *run, struct mb_node *play, bool is_last, struct mb_error *err)
{
    struct mb_play_hosts *play_hosts = &run->vars->play_hosts;
    mb_auto_hosts struct mb_hosts hosts = {0};
    json_auto_t *name = mb_play_select_hosts(run->vars, play, &hosts, err);

    if (!name)
        return -1;
    if (hosts.count == 0) {
        run->events->play(run->context, json_string_value(name), &hosts);
        return 0;
    }
    play_hosts->play_name = name;

    int status = prepare(run, play, &hosts, err);
    if (status == 0)
        status = run_batches(run, play, &hosts, is_last, err);
    mb_host_set_free(&play_hosts->all);
    *play_hosts = (struct mb_play_hosts){0};
    return status;
}
