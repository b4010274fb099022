#include "action/fanout.h"

#include "action/runtime.h"
#include "action/target.h"
#include "template/template.h"

struct progress {
    const struct mb_fanout *fanout;
    struct mb_tally tally;
};

/* One host's task, and what it points to. */
struct slot {
    struct progress *progress;
    struct mb_task task;
    struct mb_target *target;
};

static void count(struct progress *progress, const char *host, const struct mb_result *result)
{
    progress->tally.done++;
    progress->tally.failed += result->status == MB_STATUS_FAILED;
    progress->tally.unreachable += result->status == MB_STATUS_UNREACHABLE;
    progress->fanout->report(progress->fanout->context, host, result);
}

static void free_slot(struct slot *slot)
{
    if (!slot)
        return;
    json_decref(slot->task.args);
    mb_scope_free(slot->task.scope);
    mb_target_free(slot->target);
    free(slot);
}

static void on_done(void *owner, const struct mb_result *result)
{
    struct slot *slot = owner;

    slot->progress->tally.running--;
    if (!slot->progress->fanout->keep_links)
        mb_runtime_release_host(slot->progress->fanout->runtime, slot->task.host);
    count(slot->progress, slot->task.host, result);
    free_slot(slot);
}

static json_t *template_args(const struct mb_task *task, json_t *written, struct mb_error *err)
{
    const char *name = mb_task_expression_argument(task->module);
    json_t *expression = name ? json_object_get(written, name) : NULL;

    if (!expression)
        return mb_template(task->scope, written, err);
    json_auto_t *args = json_object();
    json_auto_t *rest = json_copy(written);
    if (!rest || mb_json_set(args, name, json_incref(expression)) < 0) {
        mb_fail_memory(err);
        return NULL;
    }
    json_object_del(rest, name);
    json_auto_t *templated = mb_template(task->scope, rest, err);
    if (templated && json_object_update(args, templated) == 0)
        return json_incref(args);
    if (templated)
        mb_fail_memory(err);
    return NULL;
}

static int start(struct slot *slot, struct mb_host *host, struct mb_error *err)
{
    const struct mb_fanout *fanout = slot->progress->fanout;
    struct mb_runtime *runtime = fanout->runtime;
    struct mb_task *task = &slot->task;
    json_t *args = fanout->task.args;

    *task = fanout->task;
    task->host = mb_host_name(host);
    task->args = NULL;
    if (!(task->scope = fanout->open_scope(fanout->context, host, err)))
        return -1;
    mb_scope_set_search_path(task->scope, task->search.file_dirs);
    if (args &&
        !(task->args = fanout->templated ? template_args(task, args, err) : json_incref(args)))
        return -1;
    task->target = slot->target =
        mb_target_resolve(runtime->config, task->host, NULL, task->scope, err);
    if (!task->target)
        return -1;
    return (task->module ? mb_task_start : mb_clean_start)(runtime, task, on_done, slot, err);
}

static void start_host(struct progress *progress, struct mb_host *host)
{
    struct slot *slot = calloc(1, sizeof *slot);
    struct mb_error err;

    if (!slot) {
        mb_fail_memory(&err);
    } else {
        slot->progress = progress;
        if (start(slot, host, &err) == 0) {
            progress->tally.running++;
            return;
        }
    }
    json_auto_t *value = mb_result_from_error(&err);
    count(progress, mb_host_name(host),
          &(struct mb_result){.status = MB_STATUS_FAILED, .value = value});
    free_slot(slot);
}

struct mb_tally mb_fanout_run(const struct mb_fanout *fanout)
{
    struct mb_runtime *runtime = fanout->runtime;
    struct progress progress = {.fanout = fanout, .tally.total = fanout->hosts->count};
    const struct mb_tally *tally = &progress.tally;
    size_t forks = mb_config_number(runtime->config, MB_CFG_FORKS), next = 0;

    for (;;) {
        while (next < tally->total && tally->running < forks && !mb_runtime_cancelled(runtime))
            start_host(&progress, fanout->hosts->items[next++]);
        if (fanout->progress)
            fanout->progress(fanout->context, tally);
        if (tally->running == 0)
            return *tally;
        uv_run(runtime->loop, UV_RUN_ONCE);
    }
}
