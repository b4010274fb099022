/* The queues of requests, and the turn of the loop in which they move on. */
#include "host/engine.h"

#include "host/link.h"
#include "host/link_pool.h"
#include "host/request.h"
#include "payload/bytecode.h"

struct mb_engine {
    struct mb_engine_settings settings;
    struct mb_transports *transports;
    struct mb_bytecode *bytecode;
    struct mb_link_pool *pool;
    uv_idle_t pump; /* active while `waiting` or `finished` may have something to do */
    struct mb_list waiting, running, finished;
    bool cancelled;
};

static void on_pump(uv_idle_t *pump);

static void wake(void *owner)
{
    struct mb_engine *engine = owner;

    if (!uv_is_closing((uv_handle_t *)&engine->pump))
        uv_idle_start(&engine->pump, on_pump);
}

static void move(struct mb_request *request, struct mb_list *queue)
{
    mb_list_remove(&request->node);
    mb_list_append(queue, &request->node);
}

static void enqueue(struct mb_request *request)
{
    move(request, &request->engine->waiting);
    wake(request->engine);
}

void mb_engine_finish(struct mb_request *request)
{
    if (request->outcome.runner)
        request->outcome.elapsed_ms = mb_now_ms() - request->started_ms;
    move(request, &request->engine->finished);
    wake(request->engine);
}

void mb_engine_retry(struct mb_request *request)
{
    mb_request_rewind(request);
    request->retries++;
    enqueue(request);
}

static void fail_unstarted(struct mb_request *request)
{
    mb_request_fail(request, MB_ERR_HOST, "the task was cancelled before it started");
}

/* False if the request has failed already, or there is nothing left for it to do. */
static bool needs_link(struct mb_request *request)
{
    const struct mb_link *home = mb_request_home(request);

    if (request->engine->cancelled)
        fail_unstarted(request);
    if (home && request->job.kind == MB_JOB_RMTEMP)
        request->job.target = mb_link_target(home);
    if (home || !request->job.tempdir)
        return !request->outcome.error;
    if (request->job.kind != MB_JOB_RMTEMP)
        mb_request_fail(request, MB_ERR_HOST,
                        "the task's temp directory has gone with the link that held it");
    return false;
}

static void place(struct mb_engine *engine, struct mb_request *request, bool may_open)
{
    struct mb_link *link = NULL;
    struct mb_error err;

    if (!needs_link(request)) {
        mb_engine_finish(request);
    } else if (mb_link_pool_find(engine->pool, request, may_open, &link, &err) < 0) {
        mb_request_fail(request, err.code, "%s", err.message);
        mb_engine_finish(request);
    } else if (link) {
        move(request, &engine->running);
        mb_link_start(link, request);
    }
}

static void deliver(struct mb_request *request)
{
    struct mb_outcome *outcome = &request->outcome;

    mb_list_remove(&request->node);
    if (outcome->out.failed || outcome->err.failed)
        mb_request_fail(request, MB_ERR_MEMORY, "out of memory");
    outcome->root = request->root;
    outcome->report = request->report;
    if (request->job.kind == MB_JOB_MKTEMP && !outcome->error)
        outcome->tempdir = request->dir;
    if (request->job.events)
        request->job.events->done(request->job.owner, outcome);
    else
        mb_request_free(request);
}

static void on_pump(uv_idle_t *pump)
{
    struct mb_engine *engine = pump->data;

    uv_idle_stop(pump);
    mb_list_foreach(node, &engine->finished)
        deliver(MB_CONTAINER(node, struct mb_request, node));
    /* Open links are given out first, so that none is closed for room while it is wanted. */
    mb_list_foreach(node, &engine->waiting)
        place(engine, MB_CONTAINER(node, struct mb_request, node), false);
    mb_list_foreach(node, &engine->waiting)
        place(engine, MB_CONTAINER(node, struct mb_request, node), true);
}

static int open_parts(struct mb_engine *engine, struct mb_error *err)
{
    const struct mb_engine_settings *settings = &engine->settings;

    engine->transports = mb_transports_new(settings->loop, settings->log, settings->prompter, err);
    if (!engine->transports)
        return -1;
    mb_transports_replace(engine->transports, settings->transport);
    if (!(engine->bytecode = mb_bytecode_new(settings->loop, settings->log, err)))
        return -1;
    struct mb_link_pool_setup setup = {settings, engine->transports, engine->bytecode, wake,
                                       engine};
    return (engine->pool = mb_link_pool_new(&setup, err)) ? 0 : -1;
}

struct mb_engine *mb_engine_new(const struct mb_engine_settings *settings, struct mb_error *err)
{
    struct mb_engine *engine = calloc(1, sizeof *engine);

    if (!engine)
        return mb_fail_memory_null(err);
    engine->settings = *settings;
    mb_list_init(&engine->waiting);
    mb_list_init(&engine->running);
    mb_list_init(&engine->finished);
    uv_idle_init(settings->loop, &engine->pump);
    engine->pump.data = engine;
    if (open_parts(engine, err) == 0)
        return engine;
    mb_engine_free(engine);
    return NULL;
}

struct mb_request *mb_engine_submit(struct mb_engine *engine, const struct mb_job *job,
                                    struct mb_error *err)
{
    struct mb_request *request = malloc(sizeof *request);

    if (!request)
        return mb_fail_memory_null(err);
    *request = (struct mb_request){.engine = engine, .job = *job, .upload_fd = -1};
    mb_list_init(&request->node);
    mb_list_init(&request->held);
    enqueue(request);
    return request;
}

/* The request that made a temp directory becomes one to remove it, which nobody waits for. */
static void remove_tempdir(struct mb_request *request)
{
    mb_request_rewind(request);
    request->job = (struct mb_job){.kind = MB_JOB_RMTEMP, .tempdir = request};
    enqueue(request);
}

void mb_request_free(struct mb_request *request)
{
    if (!request)
        return;
    if (request->holder && request->job.kind == MB_JOB_MKTEMP) {
        remove_tempdir(request);
        return;
    }
    mb_link_drop_tempdir(request);
    mb_request_rewind(request);
    mb_strv_free(&request->full_roots);
    free(request->dir);
    free(request);
}

void mb_request_cancel(struct mb_request *request)
{
    if (request->link) {
        mb_link_cancel(request->link);
    } else if (!request->outcome.runner && !mb_list_empty(&request->node)) {
        fail_unstarted(request);
        wake(request->engine);
    }
}

void mb_engine_cancel(struct mb_engine *engine)
{
    if (engine->cancelled)
        return;
    engine->cancelled = true;
    if (!mb_list_empty(&engine->running))
        mb_bytecode_cancel(engine->bytecode);
    mb_list_foreach(node, &engine->running)
        mb_request_cancel(MB_CONTAINER(node, struct mb_request, node));
    wake(engine);
}

void mb_engine_release(struct mb_engine *engine, const char *name)
{
    mb_link_pool_release(engine->pool, name);
}

void mb_engine_free(struct mb_engine *engine)
{
    if (!engine)
        return;
    mb_engine_cancel(engine);
    while (!mb_list_empty(&engine->running) || !mb_list_empty(&engine->waiting) ||
           !mb_list_empty(&engine->finished))
        uv_run(engine->settings.loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&engine->pump, NULL);
    mb_link_pool_free(engine->pool);
    if (engine->bytecode)
        mb_bytecode_close(engine->bytecode);
    uv_run(engine->settings.loop, UV_RUN_DEFAULT);
    mb_transports_free(engine->transports);
    free(engine);
}
