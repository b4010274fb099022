/* A client for ssh-agent. libssh2's own blocks, so a slow agent would stall every host. */
#ifndef MB_TRANSPORT_SSH2_AGENT_H
#define MB_TRANSPORT_SSH2_AGENT_H

#include "base/list.h"
#include "base/loop.h"
#include "transport/ssh_config/blob.h"

/* One socket, shared by all logins. It is connected only while requests wait. */
struct mb_agent;

struct mb_agent *mb_agent_new(uv_loop_t *loop, const char *path, struct mb_error *err);
void mb_agent_free(void *agent);

/* Set `wake` and `owner`, and zero the rest. After MB_STEP_WAITING, repeat the call once `wake` has
 * been called. */
struct mb_agent_request {
    void (*wake)(void *owner);
    void *owner;
    struct mb_agent *agent; /* set while it is queued */
    struct mb_list node;
    struct mb_buf message; /* the request, and then the reply */
    bool answered;
};

/* Gives the agent's keys, each as a string that holds the key and one that holds a comment. They
 * are fetched once, and last as long as the agent. One that cannot be reached has none. */
enum mb_step mb_agent_keys(struct mb_agent *agent, struct mb_agent_request *request,
                           struct mb_blob *keys);

/* Signs a login request. *signature lasts until mb_agent_forget(). */
enum mb_step mb_agent_sign(struct mb_agent *agent, struct mb_agent_request *request,
                           struct mb_blob key, struct mb_blob data, struct mb_blob *signature);

/* Makes the request ready for another use, or to be freed. */
void mb_agent_forget(struct mb_agent_request *request);

#endif
