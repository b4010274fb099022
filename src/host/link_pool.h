/* All the open links: which one a request gets, and which one closes when there are too many. */
#ifndef MB_HOST_LINK_POOL_H
#define MB_HOST_LINK_POOL_H

#include "host/engine.h"

struct mb_bytecode;
struct mb_link;
struct mb_link_pool;

/* All borrowed. */
struct mb_link_pool_setup {
    const struct mb_engine_settings *settings;
    struct mb_transports *transports;
    struct mb_bytecode *bytecode;
    void (*wake)(void *owner); /* a request that had to wait may fare better now */
    void *owner;
};

struct mb_link_pool *mb_link_pool_new(const struct mb_link_pool_setup *setup, struct mb_error *err);

/* Sets `*link` to an idle link or, if `may_open`, a new one; or to NULL if the request must wait.
 */
int mb_link_pool_find(struct mb_link_pool *pool, struct mb_request *request, bool may_open,
                      struct mb_link **link, struct mb_error *err);

/* Gives up the logins to the host of this name. Links in use get no new tasks. */
void mb_link_pool_release(struct mb_link_pool *pool, const char *name);

/* Closes the links, none of which may have a request. May be called with NULL. */
void mb_link_pool_free(struct mb_link_pool *pool);

#endif
