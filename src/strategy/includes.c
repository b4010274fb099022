#include "strategy/includes.h"

#include "base/limits.h"
#include "executor/results.h"
#include "playbook/loader.h"
#include "strategy/strategy.h"
#include "strategy/walk.h"
#include "template/templar.h"

/* What some hosts have asked for at one item of the loop. */
struct inclusion {
    struct mb_host_set hosts;
    struct mb_node *tree; /* held; NULL if it did not load */
};

struct inclusions {
    struct inclusion *items;
    size_t count;
};

static mb_waits int fail_hosts(struct mb_dispatch *dispatch, const struct mb_host_set *set,
                               const struct mb_strv *refusals, struct mb_error *err)
{
    const struct mb_node *include = dispatch->plan.task;
    mb_auto_buf struct mb_buf message = {0};
    struct mb_run *run = dispatch->run;

    mb_strv_join(refusals, "\n", &message);

    json_auto_t *value = mb_failed_result(mb_buf_str(&message));
    struct mb_result result = {
        .status = MB_STATUS_FAILED, .value = value, .runner = MB_RUNNER_CONTROLLER};
    struct mb_report report = {.node = include,
                               .task = dispatch->heading.name,
                               .module = include->module,
                               .result = &result,
                               .no_log = dispatch->no_log};
    if (message.failed || mb_json_set(value, "reason", mb_json_from_buf(&message)) < 0)
        return mb_fail_memory(err);
    for (size_t i = 0; i < set->count; i++) {
        report.host = set->items[i]->name;
        if (!run->strategy->in_step)
            mb_dispatch_announce(dispatch);
        mb_run_emit(run, result, &report);
        if (mb_failure_record(run, &dispatch->failures, set->items[i], &result, false, err) < 0)
            return -1;
    }
    return mb_failure_propagate(run, &dispatch->failures, err);
}

/* Before 2.17, Ansible neither showed nor counted a role that was included. */
static bool goes_unreported(const struct mb_run *run, const struct mb_node *include)
{
    return include->kind == MB_NODE_INCLUDE_ROLE &&
           mb_templar_rules(run->options->templar) == MB_RULES_INSTALLED &&
           mb_templar_installed_before(run->options->templar, 17);
}

static mb_waits int report(struct mb_dispatch *dispatch, const struct inclusion *inclusion,
                           struct mb_error *err)
{
    const struct mb_host_set *set = &inclusion->hosts;
    mb_auto_strv struct mb_strv names = {0};

    if (goes_unreported(dispatch->run, dispatch->plan.task))
        return 0;
    for (size_t i = 0; i < set->count; i++) {
        set->items[i]->recap.ok++;
        mb_strv_add(&names, set->items[i]->name);
    }
    if (mb_strv_check(&names, err) < 0)
        return -1;
    if (!dispatch->no_log)
        mb_run_emit(dispatch->run, included, inclusion->tree, &names);
    return 0;
}

/* Sets `*tree` to what `request` asks for, held; or adds why not to `refusals`. */
static mb_waits int load(struct mb_run *run, struct mb_node *include, const char *key,
                         const json_t *request, struct mb_node **tree, struct mb_strv *refusals,
                         struct mb_error *err)
{
    struct mb_loader loader = mb_loader_for(run->vars);
    mb_auto_free char *shared_key = mb_format("%p %s", (void *)include, key);

    if (!shared_key)
        return mb_fail_memory(err);
    if ((*tree = mb_table_get(&run->included, shared_key))) {
        mb_node_hold(*tree);
        return 0;
    }
    *tree = mb_load_include(&loader, include, json_object_get(request, "args"),
                            json_object_get(request, "loop_vars"));
    if (mb_loader_finish(&loader, refusals, err) < 0)
        return -1;
    /* By Ansible's own rules, a file that is wrongly written ends the run. */
    if (refusals->count > 0 && !loader.only_hosts_fail &&
        mb_templar_follows_installed(run->options->templar))
        return mb_fail(err, MB_ERR_INPUT, "%s", refusals->items[0]);
    if (refusals->count > 0 || !*tree)
        return 0;
    if (mb_handlers_add(&run->handlers, run->vars, *tree, err) < 0)
        return -1;
    if (!run->strategy->in_step && !mb_table_get(&run->included, shared_key) &&
        mb_table_set(&run->included, shared_key, *tree, err) == 0)
        mb_node_hold(*tree);
    return 0;
}

static unsigned depth_of(const struct mb_node *include)
{
    unsigned depth = 0;

    while ((include = include->parent))
        depth += mb_node_is_include(include);
    return depth;
}

static mb_waits int load_request(struct mb_dispatch *dispatch, struct mb_node *include,
                                 const char *key, const json_t *request,
                                 struct inclusion *inclusion, struct mb_error *err)
{
    const json_t *indexes = json_object_get(request, "hosts");
    struct mb_host_set *set = &inclusion->hosts;
    mb_auto_strv struct mb_strv refusals = {0};

    for (size_t i = 0; i < json_array_size(indexes); i++) {
        struct mb_host_state *state =
            dispatch->hosts->items[json_integer_value(json_array_get(indexes, i))];

        if (mb_host_active(state) && mb_host_set_add(set, state, err) < 0)
            return -1;
    }
    if (set->count == 0 || mb_run_stopping(dispatch->run))
        return 0;
    /* This ends the run, since a rescue could include the same again, at every level. */
    if (depth_of(include) >= MB_MAX_INCLUDE_DEPTH) {
        mb_fail(err, MB_ERR_LIMIT,
                "includes are nested more than %d deep; does one lead back to itself?",
                MB_MAX_INCLUDE_DEPTH);
        return mb_node_blame(include, err);
    }
    if (load(dispatch->run, include, key, request, &inclusion->tree, &refusals, err) < 0)
        return -1;
    if (inclusion->tree && refusals.count == 0)
        return report(dispatch, inclusion, err);
    mb_node_release(mb_take(&inclusion->tree));
    return fail_hosts(dispatch, set, &refusals, err);
}

/* Adds to `groups` what each host asks for at this item of the loop, under its text, with the
 * indexes of all that ask the same as "hosts". Returns whether any host's loop is that long, or -1.
 */
static int group_requests(const struct mb_dispatch *dispatch, size_t item, json_t *groups,
                          struct mb_error *err)
{
    bool any = false;

    for (size_t host = 0; host < dispatch->hosts->count; host++) {
        json_t *request = json_array_get(json_array_get(dispatch->requests, host), item);
        mb_auto_buf struct mb_buf key = {0};

        any |= request != NULL;
        if (!json_is_object(request))
            continue;
        mb_json_write(&key, request, 0);
        if (key.failed || (!json_object_get(groups, key.data) &&
                           (mb_json_set(request, "hosts", json_array()) < 0 ||
                            mb_json_set(groups, key.data, json_incref(request)) < 0)))
            return mb_fail_memory(err);

        json_t *hosts = json_object_get(json_object_get(groups, key.data), "hosts");
        if (json_array_append_new(hosts, json_integer((json_int_t)host)) < 0)
            return mb_fail_memory(err);
    }
    return any;
}

static mb_waits int load_all(struct mb_dispatch *dispatch, struct mb_node *include,
                             struct inclusions *all, struct mb_error *err)
{
    for (size_t item = 0;; item++) {
        json_auto_t *groups = json_object();
        int any = group_requests(dispatch, item, groups, err);
        const char *key;
        json_t *request;

        if (any <= 0)
            return any;
        json_object_foreach(groups, key, request) {
            if (!mb_grow(&all->items, all->count, sizeof *all->items))
                return mb_fail_memory(err);
            all->items[all->count] = (struct inclusion){0};
            if (load_request(dispatch, include, key, request, &all->items[all->count++], err) < 0)
                return -1;
        }
    }
}

/* As in Ansible, what every item brings is loaded and reported before any of it runs. */
mb_waits int mb_includes_walk(struct mb_dispatch *dispatch, struct mb_node *include,
                              struct mb_error *err)
{
    struct inclusions all = {0};
    int status = load_all(dispatch, include, &all, err);

    for (size_t i = 0; i < all.count; i++) {
        struct inclusion *inclusion = &all.items[i];

        if (status == 0 && inclusion->tree)
            status = mb_walk_node(dispatch->run, inclusion->tree, &inclusion->hosts, err);
        mb_node_release(inclusion->tree);
        mb_host_set_free(&inclusion->hosts);
    }
    free(all.items);
    return status;
}
