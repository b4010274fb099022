#include "host/peer.h"

#include "host/become.h"
#include "host/link.h"

struct mb_peer {
    struct mb_list node, links;
    struct mb_transports *transports;
    struct mb_target *login;
    struct mb_connection *connection; /* NULL until a shell needs it */
    struct mb_connection *former;     /* one that went stale, until its successor has worked */
    bool fell_back;                   /* the successor did not, and no more are tried */
};

/* The body may close `link`, as long as another holds the peer. */
#define foreach_link(link, peer)                                                                   \
    mb_list_foreach(node, &(peer)->links)                                                          \
        for (struct mb_link * (link) = MB_CONTAINER(node, struct mb_link, sibling); (link);        \
             (link) = NULL)

struct mb_peer *mb_peer_new(struct mb_list *peers, struct mb_transports *transports,
                            const struct mb_target *target)
{
    mb_auto_free struct mb_peer *peer = calloc(1, sizeof *peer);

    if (!peer || !(peer->login = mb_target_copy(target)))
        return NULL;
    peer->transports = transports;
    mb_list_init(&peer->links);
    mb_list_append(peers, &peer->node);
    return mb_take(&peer);
}

struct mb_peer *mb_peer_find(const struct mb_list *peers, const struct mb_target *target)
{
    mb_list_foreach(node, peers) {
        struct mb_peer *peer = MB_CONTAINER(node, struct mb_peer, node);
        if (mb_same_login(peer->login, target))
            return peer;
    }
    return NULL;
}

void mb_peer_add_link(struct mb_peer *peer, struct mb_link *link)
{
    link->peer = peer;
    link->renews_login = peer->former != NULL;
    mb_list_append(&peer->links, &link->sibling);
}

void mb_peer_remove_link(struct mb_link *link)
{
    struct mb_peer *peer = mb_take(&link->peer);

    mb_list_remove(&link->sibling);
    if (!mb_list_empty(&peer->links))
        return;
    mb_list_remove(&peer->node);
    mb_connection_close(peer->connection);
    mb_connection_close(peer->former);
    mb_target_discard(peer->login);
    free(peer);
}

size_t mb_peer_link_count(const struct mb_peer *peer)
{
    size_t count = 0;

    mb_list_foreach(node, &peer->links)
        count++;
    return count;
}

size_t mb_peer_holder_count(const struct mb_peer *peer)
{
    size_t count = 0;

    foreach_link(link, peer)
        count += mb_link_holds_tempdir(link);
    return count;
}

struct mb_link *mb_peer_spare_link(const struct mb_peer *peer)
{
    foreach_link(link, peer)
        if (mb_link_is_spare(link))
            return link;
    return NULL;
}

static bool is_idle(const struct mb_link *link)
{
    return !link->request && link->state == MB_LINK_READY;
}

static bool suits(const struct mb_link *link, const struct mb_job *job)
{
    enum mb_runner_preference preference = mb_runner_preference_for(job->target, job->preference);

    if (job->kind == MB_JOB_RAW || !mb_same_link(link->target, job->target))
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

/* The link that holds the job's temp directory, unless the job needs another user or runner. */
static struct mb_link *home_link(const struct mb_peer *peer, const struct mb_request *request)
{
    const struct mb_job *job = &request->job;
    struct mb_link *home = mb_request_home(request);

    if (!home || job->kind == MB_JOB_RMTEMP)
        return home;
    if (home->peer != peer || job->kind == MB_JOB_RAW || !mb_same_link(home->target, job->target))
        return NULL;
    return job->kind != MB_JOB_RUN || suits(home, job) ? home : NULL;
}

/* With no `job`, any will do. */
static struct mb_link *idle_link(const struct mb_peer *peer, const struct mb_job *job,
                                 bool must_share)
{
    foreach_link(link, peer)
        if (is_idle(link) && !link->stale && (!must_share || mb_link_holds_tempdir(link)) &&
            (!job || suits(link, job)))
            return link;
    return NULL;
}

/* A request that is lost with its link cannot be told from one that ran. So a link that has been
 * quiet must first answer a pulse; and before a new link shares the login, an open one must. */
static bool has_answered(struct mb_peer *peer, struct mb_request *request, struct mb_link *chosen)
{
    bool shares_login = peer->login->endpoint.kind != MB_TRANSPORT_LOCAL;
    struct mb_link *link = chosen ? chosen : shares_login ? idle_link(peer, NULL, false) : NULL;

    if (!link)
        return true;
    if (chosen ? request->probed != link && mb_link_is_quiet(link) : !request->probed) {
        request->probed = link;
        mb_link_probe(link);
        return false;
    }
    return !link->probing;
}

/* A session keeps the groups and limits that it began with, and makes usermod and userdel fail. So
 * an ordinary user's idle runners end before a job of anyone else's. False until they have. */
static bool clear_other_users(struct mb_peer *peer, const struct mb_job *job)
{
    const char *own = mb_become_ordinary_user(&job->target->become);
    bool clear = true;

    foreach_link(link, peer) {
        const char *user = mb_become_ordinary_user(&link->target->become);
        if (link->request || mb_link_holds_tempdir(link) || !user || mb_streq(user, own))
            continue;
        if (link->state == MB_LINK_READY && !link->probing)
            mb_link_dismiss(link);
        clear &= link->state == MB_LINK_LEFT;
    }
    return clear;
}

bool mb_peer_offer(struct mb_peer *peer, struct mb_request *request, bool must_share,
                   struct mb_link **link)
{
    struct mb_link *chosen = home_link(peer, request);

    if (!chosen)
        chosen = idle_link(peer, &request->job, must_share);
    if ((chosen && !is_idle(chosen)) || !has_answered(peer, request, chosen) ||
        !clear_other_users(peer, &request->job))
        return false;
    *link = chosen;
    return true;
}

void mb_peer_close_departed(struct mb_peer *peer)
{
    foreach_link(link, peer)
        if (link->state == MB_LINK_LEFT)
            mb_link_close(link);
}

struct mb_connection *mb_peer_connection(struct mb_peer *peer, struct mb_error *err)
{
    if (!peer->connection)
        peer->connection = mb_connection_new(peer->transports, &peer->login->endpoint, err);
    return peer->connection;
}

bool mb_peer_renews(const struct mb_peer *peer)
{
    return !peer->fell_back;
}

static void mark_links(struct mb_peer *peer, bool stale)
{
    foreach_link(link, peer)
        link->stale = stale;
}

static void close_stale_links(const struct mb_link *keeper)
{
    foreach_link(link, keeper->peer)
        if (link != keeper && link->stale && mb_link_is_spare(link))
            mb_link_close(link);
}

/* A connection that is closed lasts as long as its streams. */
static void give_up_login(struct mb_link *keeper)
{
    struct mb_peer *peer = keeper->peer;

    mb_connection_close(mb_take(&peer->connection));
    mb_connection_close(mb_take(&peer->former));
    peer->fell_back = false;
    mark_links(peer, true);
    close_stale_links(keeper);
}

void mb_peers_log_out(struct mb_list *peers)
{
    mb_list_foreach(node, peers) {
        struct mb_peer *peer = MB_CONTAINER(node, struct mb_peer, node);
        struct mb_link *first = MB_CONTAINER(peer->links.next, struct mb_link, sibling);
        give_up_login(first);
        if (mb_link_is_spare(first))
            mb_link_close(first);
    }
}

void mb_peer_went_stale(struct mb_link *link)
{
    struct mb_peer *peer = link->peer;

    if (link->stale || peer->fell_back)
        return;
    mb_connection_close(peer->former);
    peer->former = mb_take(&peer->connection);
    mark_links(peer, true);
}

void mb_peer_reached(struct mb_link *link)
{
    if (link->stale)
        return;
    mb_connection_close(mb_take(&link->peer->former));
    close_stale_links(link);
}

/* A play may shut the door behind it: Ansible's own connection would then still be open. */
bool mb_peer_fall_back(struct mb_link *link, const struct mb_error *cause)
{
    struct mb_peer *peer = link->peer;

    if (link->renews_login && peer->former) {
        mb_log(link->owner->settings->log, MB_LOG_WARNING, peer->login->endpoint.name,
               "what a login reads has changed, but a new one failed (%s); going on with the old "
               "one, in which tasks will not see such changes",
               cause->message);
        mb_connection_close(peer->connection);
        peer->connection = mb_take(&peer->former);
        peer->fell_back = true;
        mark_links(peer, false);
    }
    return link->renews_login && peer->fell_back;
}

void mb_peer_fell_silent(struct mb_link *link)
{
    if (!link->stale)
        give_up_login(link);
}
