#include "host/link.h"

#include "host/become.h"

#include <sys/resource.h>
#include <zlib.h>

/* sshd allows ten channels a connection, and some may still be closing. */
#define LINKS_PER_PEER 8

/* At worst six for an ssh process and one for a transfer; and what all else may need. */
#define FILES_PER_LINK 7
#define FILES_SPARE 64

static struct mb_list *bucket_of(struct mb_engine *engine, const char *name)
{
    return &engine->peers[crc32_z(0, (const Bytef *)name, strlen(name)) % MB_PEER_BUCKETS];
}

static struct mb_peer *find_peer(struct mb_engine *engine, const struct mb_target *target)
{
    mb_list_foreach(node, bucket_of(engine, target->endpoint.name)) {
        struct mb_peer *peer = MB_CONTAINER(node, struct mb_peer, node);
        if (mb_same_login(peer->login, target))
            return peer;
    }
    return NULL;
}

static void drop_peer_if_unused(struct mb_peer *peer)
{
    if (peer->link_count)
        return;
    mb_list_remove(&peer->node);
    if (peer->connection)
        mb_connection_close(peer->connection);
    mb_target_discard(peer->login);
    free(peer);
}

static struct mb_peer *add_peer(struct mb_engine *engine, const struct mb_target *target,
                                struct mb_error *err)
{
    struct mb_peer *peer = calloc(1, sizeof *peer);

    mb_fail_memory(err);
    if (!peer)
        return NULL;
    mb_list_init(&peer->links);
    mb_list_append(bucket_of(engine, target->endpoint.name), &peer->node);
    if ((peer->login = mb_target_copy(target)) &&
        (peer->connection = mb_connection_new(engine->transports, &target->endpoint, err)))
        return peer;
    drop_peer_if_unused(peer);
    return NULL;
}

static bool serves(const struct mb_link *link, const struct mb_job *job)
{
    enum mb_runner_preference preference = mb_runner_preference_for(job->target, job->preference);

    if (link->request || link->state != MB_LINK_READY || job->kind == MB_JOB_RAW ||
        !mb_same_link(link->target, job->target))
        return false;
    if (link->stub && !link->stub->full && job->needs_full_stub)
        return false;
    if (link->bootstrap.carried && preference == MB_PREFER_PYTHON)
        return false;
    /* If a link that was opened with the same preference has the other runner, no better is to be
     * had. */
    return preference == MB_PREFER_OPEN || mb_prefers_stub(preference) == link->runner.is_stub ||
           preference == link->preference;
}

static struct mb_link *find_idle(struct mb_peer *peer, const struct mb_job *job)
{
    mb_list_foreach(node, &peer->links) {
        struct mb_link *link = MB_CONTAINER(node, struct mb_link, sibling);
        if (job ? serves(link, job) : !link->request)
            return link;
    }
    return NULL;
}

/* A session keeps the groups and limits that it began with, and makes usermod and userdel fail. So
 * an ordinary user's idle runners end before a job of anyone else's. False until they have. */
static bool clear_other_users(struct mb_peer *peer, const struct mb_job *job)
{
    const char *own = mb_become_ordinary_user(&job->target->become);
    bool clear = true;

    mb_list_foreach(node, &peer->links) {
        struct mb_link *link = MB_CONTAINER(node, struct mb_link, sibling);
        const char *user = mb_become_ordinary_user(&link->target->become);
        if (link->request || !user || mb_streq(user, own))
            continue;
        if (link->state == MB_LINK_READY)
            mb_link_dismiss(link);
        clear &= link->state == MB_LINK_LEFT;
    }
    return clear;
}

/* `keeper` must hold the peer meanwhile. */
static void close_departed(const struct mb_link *keeper)
{
    mb_list_foreach(node, &keeper->peer->links) {
        struct mb_link *link = MB_CONTAINER(node, struct mb_link, sibling);
        if (link->state == MB_LINK_LEFT)
            mb_link_close(link);
    }
}

static void read_link_limit(struct mb_engine *engine, bool raise)
{
    struct rlimit files = {.rlim_cur = 1024};

    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && raise && files.rlim_cur < files.rlim_max) {
        struct rlimit more = files;
        more.rlim_cur = files.rlim_cur < files.rlim_max / 2 ? files.rlim_cur * 2 : files.rlim_max;
        if (setrlimit(RLIMIT_NOFILE, &more) == 0)
            files = more;
    }
    engine->link_limit = files.rlim_cur < FILES_SPARE + FILES_PER_LINK
                             ? 1
                             : (files.rlim_cur - FILES_SPARE) / FILES_PER_LINK;
}

/* Closes an idle link if that is what it takes. False if the request must wait. */
static bool make_room(struct mb_engine *engine, struct mb_peer *peer)
{
    struct mb_link *spare = NULL;

    if (engine->link_count >= engine->link_limit)
        read_link_limit(engine, engine->settings.raise_file_limit);
    if (peer && peer->link_count >= LINKS_PER_PEER)
        spare = find_idle(peer, NULL);
    else if (engine->link_count < engine->link_limit)
        return true;
    else if (!mb_list_empty(&engine->idle))
        spare = MB_CONTAINER(engine->idle.next, struct mb_link, node);
    if (spare)
        mb_link_close(spare);
    return spare != NULL;
}

static struct mb_link *add_link(struct mb_engine *engine, const struct mb_job *job,
                                struct mb_error *err)
{
    struct mb_peer *peer = find_peer(engine, job->target);

    if (!peer && !(peer = add_peer(engine, job->target, err)))
        return NULL;
    struct mb_link *link = mb_link_new(engine, peer, job);
    if (!link) {
        drop_peer_if_unused(peer);
        mb_fail_memory(err);
        return NULL;
    }
    mb_list_append(&peer->links, &link->sibling);
    peer->link_count++;
    engine->link_count++;
    return link;
}

static void place(struct mb_engine *engine, struct mb_request *request)
{
    struct mb_peer *peer = find_peer(engine, request->job.target);
    struct mb_link *link = peer ? find_idle(peer, &request->job) : NULL;
    struct mb_error err;

    if (engine->cancelled) {
        mb_request_fail(request, MB_ERR_HOST, "the task was cancelled before it started");
        mb_engine_finish(engine, request);
    } else if ((peer && !clear_other_users(peer, &request->job)) ||
               (!link && !make_room(engine, peer))) {
        return;
    } else if (!link && !(link = add_link(engine, &request->job, &err))) {
        mb_request_fail(request, err.code, "%s", err.message);
        mb_engine_finish(engine, request);
    } else {
        mb_list_remove(&request->node);
        mb_list_remove(&link->node);
        mb_list_append(&engine->busy, &link->node);
        close_departed(link);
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
    request->job.events->done(request->job.owner, outcome);
}

void mb_request_free(struct mb_request *request)
{
    if (!request)
        return;
    mb_buf_free(&request->outcome.out);
    mb_buf_free(&request->outcome.err);
    mb_close(&request->upload_fd);
    mb_archive_close(&request->upload_entries);
    json_decref(request->report);
    free(request->dir);
    free(request->payload);
    free(request->root);
    free(request);
}

static void on_pump(uv_idle_t *pump)
{
    struct mb_engine *engine = pump->data;

    uv_idle_stop(pump);
    mb_list_foreach(node, &engine->finished)
        deliver(MB_CONTAINER(node, struct mb_request, node));
    mb_list_foreach(node, &engine->waiting)
        place(engine, MB_CONTAINER(node, struct mb_request, node));
}

void mb_engine_wake(struct mb_engine *engine)
{
    if (!uv_is_closing((uv_handle_t *)&engine->pump))
        uv_idle_start(&engine->pump, on_pump);
}

void mb_engine_finish(struct mb_engine *engine, struct mb_request *request)
{
    request->asker = NULL;
    if (request->outcome.runner)
        request->outcome.elapsed_ms = mb_now_ms() - request->started_ms;
    mb_list_remove(&request->node);
    mb_list_append(&engine->finished, &request->node);
    mb_engine_wake(engine);
}

void mb_engine_link_idle(struct mb_link *link)
{
    mb_list_remove(&link->node);
    mb_list_append(&link->engine->idle, &link->node);
}

void mb_engine_link_gone(struct mb_link *link)
{
    mb_list_remove(&link->node);
    mb_list_remove(&link->sibling);
    link->engine->link_count--;
    link->peer->link_count--;
    drop_peer_if_unused(mb_take(&link->peer));
    mb_engine_wake(link->engine);
}

struct mb_engine *mb_engine_new(const struct mb_engine_settings *settings, struct mb_error *err)
{
    mb_auto_free struct mb_engine *engine = calloc(1, sizeof *engine);

    if (!engine) {
        mb_fail_memory(err);
        return NULL;
    }
    engine->settings = *settings;
    engine->transports = mb_transports_new(settings->loop, settings->log, settings->prompter, err);
    if (!engine->transports)
        return NULL;
    if (!(engine->bytecode = mb_bytecode_new(settings->loop, settings->log, err))) {
        mb_transports_free(engine->transports);
        return NULL;
    }
    for (size_t i = 0; i < MB_PEER_BUCKETS; i++)
        mb_list_init(&engine->peers[i]);
    mb_list_init(&engine->waiting);
    mb_list_init(&engine->finished);
    mb_list_init(&engine->idle);
    mb_list_init(&engine->busy);
    uv_idle_init(settings->loop, &engine->pump);
    engine->pump.data = engine;
    read_link_limit(engine, false);
    return mb_take(&engine);
}

struct mb_request *mb_engine_submit(struct mb_engine *engine, const struct mb_job *job,
                                    struct mb_error *err)
{
    struct mb_request *request = calloc(1, sizeof *request);

    if (!request)
        return mb_fail_memory_null(err);
    request->job = *job;
    request->upload_fd = -1;
    mb_list_append(&engine->waiting, &request->node);
    mb_engine_wake(engine);
    return request;
}

void mb_engine_cancel(struct mb_engine *engine)
{
    if (engine->cancelled)
        return;
    engine->cancelled = true;
    if (!mb_list_empty(&engine->busy))
        mb_bytecode_cancel(engine->bytecode);
    mb_list_foreach(node, &engine->busy)
        mb_link_cancel(MB_CONTAINER(node, struct mb_link, node));
    mb_engine_wake(engine);
}

static struct mb_link *find_idle_by_name(struct mb_engine *engine, const char *name)
{
    mb_list_foreach(node, bucket_of(engine, name)) {
        struct mb_peer *peer = MB_CONTAINER(node, struct mb_peer, node);
        struct mb_link *link = find_idle(peer, NULL);
        if (link && mb_streq(peer->login->endpoint.name, name))
            return link;
    }
    return NULL;
}

void mb_engine_release(struct mb_engine *engine, const char *name)
{
    for (struct mb_link *link; (link = find_idle_by_name(engine, name));)
        mb_link_close(link);
}

void mb_engine_free(struct mb_engine *engine)
{
    if (!engine)
        return;
    mb_engine_cancel(engine);
    while (!mb_list_empty(&engine->busy) || !mb_list_empty(&engine->waiting) ||
           !mb_list_empty(&engine->finished))
        uv_run(engine->settings.loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&engine->pump, NULL);
    mb_list_foreach(node, &engine->idle)
        mb_link_close(MB_CONTAINER(node, struct mb_link, node));
    mb_bytecode_close(engine->bytecode);
    uv_run(engine->settings.loop, UV_RUN_DEFAULT);
    mb_transports_free(engine->transports);
    mb_carried_forget(&engine->carried);
    free(engine);
}
