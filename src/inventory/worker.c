#include "inventory/worker.h"

#include "config/config.h"
#include "inventory/tagged.h"
#include "plugin/worker.h"

struct mb_inventory_worker {
    struct mb_inventory *inventory;
    uv_loop_t loop;
    struct mb_scheduler *scheduler;
    struct mb_plugins *plugins;
    struct mb_worker *process;
    size_t copied_size; /* see size_of(); 0 if it has no copy */
    json_t *request, *reply;
};

/* An inventory only grows, and does so with each source that changes it. */
static size_t size_of(const struct mb_inventory *inventory)
{
    size_t size = inventory->entries + inventory->groups.count;

    for (const struct mb_inventory_source *source = inventory->sources; source;
         source = source->next)
        size++;
    return size;
}

static json_t *describe_host(const struct mb_host *host)
{
    json_auto_t *variables = json_copy(host->source->variables);

    if ((host->port && mb_json_set(variables, "ansible_port", json_integer(host->port)) < 0) ||
        (host->variables.mapping && json_object_update(variables, host->variables.mapping) < 0))
        return NULL;
    return mb_tagged_encode(variables);
}

static json_t *describe_group(const struct mb_group *group)
{
    json_t *hosts = json_array(), *children = json_array();
    json_t *variables = group->variables.mapping;
    json_auto_t *description = json_pack(
        "{so so so sI}", "hosts", hosts, "children", children, "vars",
        variables ? mb_tagged_encode(variables) : json_object(), "priority", group->priority);
    int failed = !description;

    for (size_t i = 0; !failed && i < group->hosts.count; i++)
        failed = json_array_append(hosts, group->hosts.items[i]->name);
    for (size_t i = 0; !failed && i < group->children.count; i++)
        failed = json_array_append_new(children, mb_json_string(group->children.items[i]->name));
    return failed ? NULL : mb_take(&description);
}

static json_t *request_copy(const struct mb_inventory *inventory)
{
    json_t *hosts = json_object(), *groups = json_object(), *sources = json_array();
    json_auto_t *request = json_pack("[sooo]", "copy", hosts, groups, sources);
    int failed = !request;

    for (size_t i = 0; !failed && i < inventory->hosts.count; i++) {
        const struct mb_host *host = inventory->hosts.items[i];
        if (host->source)
            failed = mb_json_set(hosts, mb_host_name(host), describe_host(host));
    }
    for (size_t i = 0; !failed && i < inventory->groups.count; i++)
        failed = mb_json_set(groups, inventory->groups.items[i]->name,
                             describe_group(inventory->groups.items[i]));
    for (const struct mb_inventory_source *at = inventory->sources; !failed && at; at = at->next)
        failed = json_array_insert(sources, 0, json_object_get(at->variables, "inventory_file"));
    return failed ? NULL : mb_take(&request);
}

/* Ansible reads its settings by itself, but not those that a caller of the library has set. */
static json_t *request_configuration(const struct mb_inventory *inventory)
{
    const struct mb_config *config = inventory->config;
    json_t *extra_vars = inventory->options.extra_vars;

    return json_pack("[sooooo]", "configure",
                     mb_json_from_strv(mb_config_list(config, MB_CFG_INVENTORY_PLUGINS)),
                     mb_json_from_strv(mb_config_list(config, MB_CFG_VARS_PLUGINS)),
                     mb_json_from_strv(mb_config_list(config, MB_CFG_VARS_ENABLED)),
                     mb_json_string(mb_config_string(config, MB_CFG_RUN_VARS_PLUGINS)),
                     extra_vars ? mb_tagged_encode(extra_vars) : json_object());
}

static mb_waits int tell(struct mb_inventory_worker *worker, json_t *request, struct mb_error *err)
{
    json_auto_t *reply = mb_worker_call(worker->process, request, err);

    return reply ? 0 : -1;
}

static mb_waits int start_process(struct mb_inventory_worker *worker, struct mb_error *err)
{
    struct mb_inventory *inventory = worker->inventory;
    const struct mb_worker_options options = {
        .program = "mb_inventory",
        .name = "the inventory or vars plugin",
        .dirs = &inventory->plugin_dirs,
    };

    mb_inventory_retire_worker(inventory);
    if (!(worker->process = mb_worker_start(worker->plugins, &options, err)))
        return -1;
    if (tell(worker, request_configuration(inventory), err) == 0)
        return 0;
    mb_inventory_retire_worker(inventory);
    return -1;
}

static mb_waits int converse(void *arg, struct mb_error *err)
{
    struct mb_inventory_worker *worker = arg;
    size_t size = size_of(worker->inventory);

    if ((!worker->process || !mb_worker_is_alive(worker->process)) &&
        start_process(worker, err) < 0)
        return -1;
    if (worker->copied_size != size && tell(worker, request_copy(worker->inventory), err) < 0)
        return -1;
    worker->copied_size = size;
    worker->reply = mb_worker_call(worker->process, mb_take(&worker->request), err);
    return worker->reply ? 0 : -1;
}

static struct mb_inventory_worker *open_worker(struct mb_inventory *inventory, struct mb_error *err)
{
    struct mb_inventory_worker *worker = calloc(1, sizeof *worker);
    int status = worker ? uv_loop_init(&worker->loop) : UV_ENOMEM;

    if (status < 0) {
        free(worker);
        return mb_fail_null(err, MB_ERR_SYSTEM, "cannot start an event loop: %s",
                            uv_strerror(status));
    }
    worker->inventory = inventory;

    const struct mb_helper_options helper = {
        .scheduler = worker->scheduler = mb_scheduler_new(&worker->loop, err),
        .locate = inventory->options.locate_python,
        .context = (void *)inventory->config,
        .log = inventory->log,
    };
    if (worker->scheduler && (worker->plugins = mb_plugins_new(&helper, inventory->config)))
        return worker;
    mb_inventory_worker_free(worker);
    return mb_fail_memory_null(err);
}

json_t *mb_inventory_call(struct mb_inventory *inventory, json_t *request, struct mb_error *err)
{
    json_auto_t *owned = request;

    if (!inventory->worker && !(inventory->worker = open_worker(inventory, err)))
        return NULL;

    struct mb_inventory_worker *worker = inventory->worker;
    struct mb_scheduler *outer = inventory->options.scheduler;

    worker->request = mb_take(&owned);
    uv_update_time(&worker->loop);
    if (outer)
        mb_scheduler_run_within(worker->scheduler, outer, converse, worker, err);
    else
        mb_scheduler_run(worker->scheduler, converse, worker, err);
    json_decref(mb_take(&worker->request));

    json_t *reply = mb_take(&worker->reply);
    /* Cancelling is for good, but a library's inventory serves the next run too. */
    if (mb_scheduler_cancelled(worker->scheduler))
        mb_inventory_worker_free(mb_take(&inventory->worker));
    return reply;
}

void mb_inventory_set_scheduler(struct mb_inventory *inventory, struct mb_scheduler *scheduler)
{
    inventory->options.scheduler = scheduler;
}

void mb_inventory_retire_worker(struct mb_inventory *inventory)
{
    if (!inventory->worker)
        return;
    mb_worker_free(mb_take(&inventory->worker->process));
    inventory->worker->copied_size = 0;
}

void mb_inventory_worker_free(struct mb_inventory_worker *worker)
{
    if (!worker)
        return;
    mb_worker_free(worker->process);
    mb_plugins_free(worker->plugins);
    mb_scheduler_free(worker->scheduler);
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    uv_loop_close(&worker->loop);
    free(worker);
}
