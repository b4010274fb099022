#include "host/link_pool.h"

#include "base/table.h"
#include "host/link.h"
#include "host/peer.h"
#include "host/request.h"
#include "payload/carried.h"

#include <sys/resource.h>

/* sshd allows ten channels a connection, and some may still be closing. */
#define LINKS_PER_PEER 8

/* At worst six for an ssh process and one for a transfer; and what all else may need. */
#define FILES_PER_LINK 7
#define FILES_SPARE 64

/* The logins to one inventory host. It outlasts them, for the sake of `last_use`. */
struct host {
    struct mb_list peers;
    uint64_t last_use;
};

struct mb_link_pool {
    struct mb_link_pool_setup setup;
    struct mb_link_owner owner;
    struct mb_table hosts;
    struct mb_list spare;  /* the links that may be closed, the longest idle first */
    struct mb_list in_use; /* the others */
    size_t link_count, link_limit;
    size_t holder_count; /* of links that hold temp directories */
    uint64_t clock;      /* counts requests as they arrive */
};

static struct mb_pool_entry *entry_at(struct mb_list *node)
{
    return MB_CONTAINER(node, struct mb_pool_entry, node);
}

static void on_link_changed(struct mb_link_owner *owner, struct mb_link *link)
{
    struct mb_link_pool *pool = MB_CONTAINER(owner, struct mb_link_pool, owner);
    struct mb_pool_entry *entry = mb_link_pool_entry(link);
    bool holds = mb_link_holds_tempdir(link);

    pool->holder_count = pool->holder_count - entry->counted_as_holder + holds;
    entry->counted_as_holder = holds;
    mb_list_remove(&entry->node);
    if (mb_link_state(link) == MB_LINK_CLOSED) {
        pool->link_count--;
        mb_peer_remove_link(link);
    } else {
        mb_list_append(mb_link_is_spare(link) ? &pool->spare : &pool->in_use, &entry->node);
    }
    if (!mb_link_has_request(link) && !mb_link_is_probing(link))
        pool->setup.wake(pool->setup.owner);
}

static void read_link_limit(struct mb_link_pool *pool, bool raise)
{
    struct rlimit files = {.rlim_cur = 1024};

    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && raise && files.rlim_cur < files.rlim_max) {
        struct rlimit more = files;
        more.rlim_cur = files.rlim_cur < files.rlim_max / 2 ? files.rlim_cur * 2 : files.rlim_max;
        if (setrlimit(RLIMIT_NOFILE, &more) == 0)
            files = more;
    }
    pool->link_limit = files.rlim_cur < FILES_SPARE + FILES_PER_LINK
                           ? 1
                           : (files.rlim_cur - FILES_SPARE) / FILES_PER_LINK;
}

struct mb_link_pool *mb_link_pool_new(const struct mb_link_pool_setup *setup, struct mb_error *err)
{
    struct mb_link_pool *pool = calloc(1, sizeof *pool);

    if (!pool)
        return mb_fail_memory_null(err);
    pool->setup = *setup;
    pool->owner = (struct mb_link_owner){
        .settings = setup->settings, .bytecode = setup->bytecode, .changed = on_link_changed};
    mb_list_init(&pool->spare);
    mb_list_init(&pool->in_use);
    read_link_limit(pool, false);
    return pool;
}

static struct host *host_named(struct mb_link_pool *pool, const char *name, struct mb_error *err)
{
    struct host *host = mb_table_get(&pool->hosts, name);

    if (!host && (host = mb_table_adopt(&pool->hosts, name, calloc(1, sizeof *host), free, err)))
        mb_list_init(&host->peers);
    return host;
}

/* Hosts are visited in a cycle, so the link that was used last is the one needed last. But a link
 * that has lain idle while `host` came round again has left the cycle, with its batch or play. */
static struct mb_link *choose_to_close(const struct mb_link_pool *pool, const struct host *host)
{
    if (mb_list_empty(&pool->spare))
        return NULL;
    const struct mb_pool_entry *oldest = entry_at(pool->spare.next);
    return oldest->last_use < host->last_use ? oldest->link : entry_at(pool->spare.prev)->link;
}

/* False if the request must wait. Else `*spare` is the link to close for the new one, if any. */
static bool find_room(struct mb_link_pool *pool, const struct host *host,
                      const struct mb_peer *peer, struct mb_link **spare)
{
    if (pool->link_count >= pool->link_limit)
        read_link_limit(pool, pool->setup.settings->raise_file_limit);
    if (peer && mb_peer_link_count(peer) >= LINKS_PER_PEER)
        *spare = mb_peer_spare_link(peer);
    else if (pool->link_count >= pool->link_limit && pool->link_count > pool->holder_count)
        *spare = choose_to_close(pool, host);
    else
        return true;
    return *spare != NULL;
}

/* A task that has a temp directory may need a second link before it lets go of the first. So there
 * must always be one that holds none. */
static bool may_add_holder(const struct mb_link_pool *pool, const struct mb_peer *peer)
{
    return (!pool->holder_count || pool->holder_count + 1 < pool->link_limit) &&
           (!peer || mb_peer_holder_count(peer) + 1 < LINKS_PER_PEER);
}

static int open_link(struct mb_link_pool *pool, struct host *host, struct mb_peer *peer,
                     const struct mb_job *job, struct mb_link **link, struct mb_error *err)
{
    struct mb_link *spare = NULL;

    if (!find_room(pool, host, peer, &spare))
        return 0;
    if (!(*link = mb_link_new(&pool->owner, job)))
        return mb_fail_memory(err);
    if (!peer && !(peer = mb_peer_new(&host->peers, pool->setup.transports, job->target))) {
        mb_link_discard(mb_take(link));
        return mb_fail_memory(err);
    }
    mb_peer_add_link(peer, *link);
    pool->link_count++;
    if (spare)
        mb_link_close(spare); /* only now, since it may be all that keeps this very login */
    return 0;
}

int mb_link_pool_find(struct mb_link_pool *pool, struct mb_request *request, bool may_open,
                      struct mb_link **link, struct mb_error *err)
{
    const struct mb_job *job = &request->job;
    struct host *host = host_named(pool, job->target->endpoint.name, err);

    *link = NULL;
    if (!host)
        return -1;
    if (!request->arrival)
        request->arrival = ++pool->clock;
    struct mb_peer *peer = mb_peer_find(&host->peers, job->target);
    bool must_share = job->kind == MB_JOB_MKTEMP && !may_add_holder(pool, peer);
    if (peer && !mb_peer_offer(peer, request, must_share, link))
        return 0;
    if (!*link && may_open && !must_share && open_link(pool, host, peer, job, link, err) < 0)
        return -1;
    if (*link) {
        host->last_use = mb_link_pool_entry(*link)->last_use = request->arrival;
        mb_peer_close_departed(mb_link_peer_entry(*link)->peer);
    }
    return 0;
}

void mb_link_pool_release(struct mb_link_pool *pool, const char *name)
{
    struct host *host = mb_table_get(&pool->hosts, name);

    if (host)
        mb_peers_log_out(&host->peers);
}

void mb_link_pool_free(struct mb_link_pool *pool)
{
    if (!pool)
        return;
    mb_list_foreach(node, &pool->in_use)
        mb_link_close(entry_at(node)->link);
    mb_list_foreach(node, &pool->spare)
        mb_link_close(entry_at(node)->link);
    mb_table_free(&pool->hosts, free);
    mb_carried_forget(&pool->owner.carried);
    free(pool);
}
