#include "host/peer.h"

#include "host/become.h"
#include "host/link.h"
#include "host/request.h"
#include "host/target.h"

struct mb_peer {
    struct mb_list node, links;
    struct mb_transports *transports;
    struct mb_target *login;
    struct mb_connection *connection; /* NULL until a shell needs it */
    struct mb_connection *former;     /* one that went stale, until its successor has worked */
    bool fell_back;                   /* the successor did not, and no more are tried */
};

static struct mb_link *link_at(struct mb_list *node)
{
    return MB_CONTAINER(node, struct mb_peer_entry, node)->link;
}

static struct mb_peer *peer_of(struct mb_link *link)
{
    return mb_link_peer_entry(link)->peer;
}

static bool is_stale(struct mb_link *link)
{
    return mb_link_peer_entry(link)->stale;
}

/* The body may close `link`, as long as another holds the peer. */
#define foreach_link(link, peer)                                                                   \
    mb_list_foreach(node, &(peer)->links)                                                          \
        for (struct mb_link * (link) = link_at(node); (link); (link) = NULL)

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
    struct mb_peer_entry *entry = mb_link_peer_entry(link);

    entry->peer = peer;
    entry->renews_login = peer->former != NULL;
    mb_list_append(&peer->links, &entry->node);
}

void mb_peer_remove_link(struct mb_link *link)
{
    struct mb_peer_entry *entry = mb_link_peer_entry(link);
    struct mb_peer *peer = mb_take(&entry->peer);

    mb_list_remove(&entry->node);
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
    return !mb_link_has_request(link) && mb_link_state(link) == MB_LINK_READY;
}

/* The link that holds the job's temp directory, unless the job needs another user or runner. */
static struct mb_link *home_link(const struct mb_peer *peer, const struct mb_request *request)
{
    const struct mb_job *job = &request->job;
    struct mb_link *home = mb_request_home(request);

    if (!home || job->kind == MB_JOB_RMTEMP)
        return home;
    if (peer_of(home) != peer || job->kind == MB_JOB_RAW ||
        !mb_same_link(mb_link_target(home), job->target))
        return NULL;
    return job->kind != MB_JOB_RUN || mb_link_suits(home, job) ? home : NULL;
}

/* With no `job`, any will do. */
static struct mb_link *idle_link(const struct mb_peer *peer, const struct mb_job *job,
                                 bool must_share)
{
    foreach_link(link, peer)
        if (is_idle(link) && !is_stale(link) && (!must_share || mb_link_holds_tempdir(link)) &&
            (!job || mb_link_suits(link, job)))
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
    return !mb_link_is_probing(link);
}

/* A session keeps the groups and limits that it began with, and makes usermod and userdel fail. So
 * an ordinary user's idle runners end before a job of anyone else's. False until they have. */
static bool clear_other_users(struct mb_peer *peer, const struct mb_job *job)
{
    const char *own = mb_become_ordinary_user(&job->target->become);
    bool clear = true;

    foreach_link(link, peer) {
        const char *user = mb_become_ordinary_user(&mb_link_target(link)->become);
        if (mb_link_has_request(link) || mb_link_holds_tempdir(link) || !user ||
            mb_streq(user, own))
            continue;
        if (mb_link_state(link) == MB_LINK_READY && !mb_link_is_probing(link))
            mb_link_dismiss(link);
        clear &= mb_link_state(link) == MB_LINK_LEFT;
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
        if (mb_link_state(link) == MB_LINK_LEFT)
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
        mb_link_peer_entry(link)->stale = stale;
}

static void close_stale_links(struct mb_link *keeper)
{
    foreach_link(link, peer_of(keeper))
        if (link != keeper && is_stale(link) && mb_link_is_spare(link))
            mb_link_close(link);
}

/* A connection that is closed lasts as long as its streams. */
static void give_up_login(struct mb_link *keeper)
{
    struct mb_peer *peer = peer_of(keeper);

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
        struct mb_link *first = link_at(peer->links.next);
        give_up_login(first);
        if (mb_link_is_spare(first))
            mb_link_close(first);
    }
}

void mb_peer_went_stale(struct mb_link *link)
{
    struct mb_peer *peer = peer_of(link);

    if (is_stale(link) || peer->fell_back)
        return;
    mb_connection_close(peer->former);
    peer->former = mb_take(&peer->connection);
    mark_links(peer, true);
}

void mb_peer_reached(struct mb_link *link)
{
    if (is_stale(link))
        return;
    mb_connection_close(mb_take(&peer_of(link)->former));
    close_stale_links(link);
}

/* A play may shut the door behind it: Ansible's own connection would then still be open. */
bool mb_peer_fall_back(struct mb_link *link, const struct mb_error *cause, const struct mb_log *log)
{
    struct mb_peer *peer = peer_of(link);
    bool renews_login = mb_link_peer_entry(link)->renews_login;

    if (renews_login && peer->former) {
        mb_log(log, MB_LOG_WARNING, peer->login->endpoint.name,
               "what a login reads has changed, but a new one failed (%s); going on with the old "
               "one, in which tasks will not see such changes",
               cause->message);
        mb_connection_close(peer->connection);
        peer->connection = mb_take(&peer->former);
        peer->fell_back = true;
        mark_links(peer, false);
    }
    return renews_login && peer->fell_back;
}

void mb_peer_fell_silent(struct mb_link *link)
{
    if (!is_stale(link))
        give_up_login(link);
}
