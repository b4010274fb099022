/* dispatch->includes has a mapping for each index of the loop. Its values are requests,
 * {"args", "loop_vars", "positions"}, and its keys are the first two as text. */
#include "strategy/includes.h"

#include "base/limits.h"
#include "executor/results.h"

static json_t *requests_at(struct mb_dispatch *dispatch, size_t index)
{
    if (!dispatch->includes)
        dispatch->includes = json_array();
    while (json_array_size(dispatch->includes) <= index)
        if (json_array_append_new(dispatch->includes, json_object()) < 0)
            return NULL;
    return json_array_get(dispatch->includes, index);
}

int mb_includes_add(struct mb_dispatch *dispatch, const struct mb_host_state *state, size_t index,
                    json_t *args, json_t *loop_vars, struct mb_error *err)
{
    json_t *requests = requests_at(dispatch, index);
    mb_auto_buf struct mb_buf key = {0};

    mb_json_write(&key, args, 0);
    if (loop_vars)
        mb_json_write(&key, loop_vars, 0);
    if (mb_buf_check(&key, err) < 0)
        return -1;
    if (!json_object_get(requests, key.data) &&
        mb_json_set(requests, key.data,
                    json_pack("{sO sO* s[]}", "args", args, "loop_vars", loop_vars, "positions")) <
            0)
        return mb_fail_memory(err);

    json_t *positions = json_object_get(json_object_get(requests, key.data), "positions");
    if (json_array_append_new(positions, json_integer((json_int_t)state->in_batch.position)) < 0)
        return mb_fail_memory(err);
    return 0;
}

static int find_hosts(const struct mb_run *run, const json_t *request, struct mb_host_set *set,
                      struct mb_error *err)
{
    const json_t *positions = json_object_get(request, "positions");

    for (size_t i = 0; i < json_array_size(positions); i++) {
        struct mb_host_state *state =
            run->vars->play_hosts.batch.items[json_integer_value(json_array_get(positions, i))];

        if (mb_host_active(state) && mb_host_set_add(set, state, err) < 0)
            return -1;
    }
    return 0;
}

static int fail_hosts(struct mb_dispatch *dispatch, const struct mb_host_set *set,
                      const struct mb_strv *refusals, struct mb_error *err)
{
    struct mb_run *run = dispatch->run;
    mb_auto_buf struct mb_buf message = {0};
    mb_auto_buf struct mb_buf name = {0};

    mb_strv_join(refusals, "\n", &message);
    mb_node_add_name(dispatch->task, &name);

    json_auto_t *value = mb_failed_result(mb_buf_str(&message));
    struct mb_result result = {.status = MB_STATUS_FAILED, .value = value, .runner = "controller"};
    struct mb_report report = {
        .task = mb_buf_str(&name),
        .module = dispatch->task->module,
        .result = &result,
        .no_log = dispatch->no_log,
    };
    if (!value || message.failed || name.failed)
        return mb_fail_memory(err);
    for (size_t i = 0; i < set->count; i++) {
        report.host = set->items[i]->name;
        run->events->result(run->context, &report);
        if (mb_failure_record(run, &dispatch->failures, set->items[i], &result, false, err) < 0)
            return -1;
    }
    return mb_failure_settle(run, &dispatch->failures, err);
}

static int walk_tree(struct mb_run *run, struct mb_node *tree, const char *what,
                     const struct mb_host_set *set, struct mb_error *err)
{
    mb_auto_strv struct mb_strv names = {0};

    for (size_t i = 0; i < set->count; i++) {
        set->items[i]->recap.ok++;
        mb_strv_add(&names, set->items[i]->name);
    }
    if (mb_strv_check(&names, err) < 0 || mb_handlers_add(&run->handlers, run->vars, tree, err) < 0)
        return -1;
    if (what)
        run->events->included(run->context, what, &names);
    run->include_depth++;

    int status = mb_run_node(run, tree, set, err);
    run->include_depth--;
    return status;
}

static int walk_request(struct mb_dispatch *dispatch, struct mb_node *include,
                        const json_t *request, struct mb_error *err)
{
    struct mb_run *run = dispatch->run;
    mb_auto_host_set struct mb_host_set set = {0};
    mb_auto_strv struct mb_strv refusals = {0};
    mb_auto_buf struct mb_buf what = {0};

    if (find_hosts(run, request, &set, err) < 0)
        return -1;
    if (set.count == 0 || mb_run_cancelled(run))
        return 0;
    /* This ends the run, since a rescue could include the same again, at every level. */
    if (run->include_depth >= MB_MAX_INCLUDE_DEPTH) {
        mb_fail(err, MB_ERR_LIMIT,
                "includes are nested more than %d deep; does one lead back to itself?",
                MB_MAX_INCLUDE_DEPTH);
        return mb_node_blame(include, err);
    }

    struct mb_node *tree = mb_load_include(run->loader, include, json_object_get(request, "args"),
                                           json_object_get(request, "loop_vars"), &what);
    int status = mb_loader_finish(run->loader, &refusals, err);
    if (status == 0 && (refusals.count > 0 || !tree))
        status = fail_hosts(dispatch, &set, &refusals, err);
    else if (status == 0)
        status = walk_tree(run, tree, dispatch->no_log ? NULL : mb_buf_str(&what), &set, err);
    mb_node_release(tree);
    return status;
}

int mb_includes_walk(struct mb_dispatch *dispatch, struct mb_node *include, struct mb_error *err)
{
    size_t index;
    json_t *requests;

    json_array_foreach(dispatch->includes, index, requests)
        for (void *at = json_object_iter(requests); at; at = json_object_iter_next(requests, at))
            if (walk_request(dispatch, include, json_object_iter_value(at), err) < 0)
                return -1;
    return 0;
}
