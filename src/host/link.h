/* A link is a shell, and then the runner that it starts. It serves one request at a time. This is
 * what the engine, the pool and a peer see of it; its own parts share link_internal.h.
 */
#ifndef MB_HOST_LINK_H
#define MB_HOST_LINK_H

#include "base/list.h"
#include "base/table.h"
#include "host/engine.h"

struct mb_bytecode;
struct mb_link;
struct mb_peer;

struct mb_link_owner {
    const struct mb_engine_settings *settings;
    struct mb_bytecode *bytecode;
    struct mb_table carried; /* the Pythons to carry that have been surveyed */
    /* The link has taken on work, is rid of some, or has closed. */
    void (*changed)(struct mb_link_owner *owner, struct mb_link *link);
};

enum mb_link_state {
    MB_LINK_STARTING,
    MB_LINK_GREETING, /* the runner has started, and its ready is awaited */
    MB_LINK_READY,
    MB_LINK_LEAVING, /* the runner has been told to end */
    MB_LINK_LEFT,    /* and has; the link only keeps its peer logged in, until the next one opens */
    MB_LINK_CLOSED,
};

/* The records that the pool and the peer keep of a link. They last as long as it does. */
struct mb_pool_entry {
    struct mb_link *link;
    struct mb_list node;
    uint64_t last_use;
    bool counted_as_holder;
};

struct mb_peer_entry {
    struct mb_link *link;
    struct mb_list node;
    struct mb_peer *peer;
    bool stale;        /* its login has been given up, so it gets no new tasks */
    bool renews_login; /* it was opened in the place of such a link */
};

/* A link that has no peer yet is discarded, and any other is closed. */
struct mb_link *mb_link_new(struct mb_link_owner *owner, const struct mb_job *job);
void mb_link_discard(struct mb_link *link);
void mb_link_close(struct mb_link *link);

struct mb_pool_entry *mb_link_pool_entry(struct mb_link *link);
struct mb_peer_entry *mb_link_peer_entry(struct mb_link *link);
enum mb_link_state mb_link_state(const struct mb_link *link);
const struct mb_target *mb_link_target(const struct mb_link *link);

/* Whether it has the user and the runner that `job` needs. */
bool mb_link_suits(const struct mb_link *link, const struct mb_job *job);

void mb_link_start(struct mb_link *link, struct mb_request *request);
void mb_link_cancel(struct mb_link *link);
bool mb_link_has_request(const struct mb_link *link);

/* Ends an idle link's runner. */
void mb_link_dismiss(struct mb_link *link);

/* Whether an idle link has been so for long enough to have died unnoticed. */
bool mb_link_is_quiet(const struct mb_link *link);

/* Has an idle link show that it is alive. It closes if it cannot. */
void mb_link_probe(struct mb_link *link);
bool mb_link_is_probing(const struct mb_link *link);

/* Whether nothing would be lost by closing it. */
bool mb_link_is_spare(const struct mb_link *link);
bool mb_link_holds_tempdir(const struct mb_link *link);

/* The directory that `tempdir` made, if it did, no longer keeps its link open. */
void mb_link_drop_tempdir(struct mb_request *tempdir);

#endif
