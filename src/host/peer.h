/* A peer is one way to log in to a host, and the links that share that login. It knows when the
 * login is no longer to be trusted, and then makes another. It lasts as long as it has links.
 */
#ifndef MB_HOST_PEER_H
#define MB_HOST_PEER_H

#include "base/list.h"
#include "host/engine.h"

struct mb_link;
struct mb_peer;

/* Adds itself to `peers`, and must be given a link next. NULL if memory runs out. */
struct mb_peer *mb_peer_new(struct mb_list *peers, struct mb_transports *transports,
                            const struct mb_target *target);
struct mb_peer *mb_peer_find(const struct mb_list *peers, const struct mb_target *target);

void mb_peer_add_link(struct mb_peer *peer, struct mb_link *link);
void mb_peer_remove_link(struct mb_link *link);

size_t mb_peer_link_count(const struct mb_peer *peer);
size_t mb_peer_holder_count(const struct mb_peer *peer);
struct mb_link *mb_peer_spare_link(const struct mb_peer *peer);

/* False if the request must wait. Else `*link` is the idle link for it, or NULL if it needs a new
 * one. With `must_share`, only a link that holds a temp directory will do. */
bool mb_peer_offer(struct mb_peer *peer, struct mb_request *request, bool must_share,
                   struct mb_link **link);

/* Closes the links whose runners have left. Another link must hold the peer. */
void mb_peer_close_departed(struct mb_peer *peer);

/* Later jobs log in again. Spare links close, and the others get no new tasks. */
void mb_peers_log_out(struct mb_list *peers);

/* The rest is for a peer's links. */

/* Borrowed: the login for a new shell. */
struct mb_connection *mb_peer_connection(struct mb_peer *peer, struct mb_error *err);

/* Whether runners should still look for changes that call for a new login. */
bool mb_peer_renews(const struct mb_peer *peer);

/* A new login would differ from that of `link`. The old one is kept until the new one works. */
void mb_peer_went_stale(struct mb_link *link);

/* The host has been reached through `link`. */
void mb_peer_reached(struct mb_link *link);

/* `link` could not log in. True if its request should try again, on the login that went stale. */
bool mb_peer_fall_back(struct mb_link *link, const struct mb_error *cause,
                       const struct mb_log *log);

/* Nothing comes back on `link`, so nothing would on the others. */
void mb_peer_fell_silent(struct mb_link *link);

#endif
