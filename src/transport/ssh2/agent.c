#include "transport/ssh2/agent.h"

#include "base/file.h"

#include <errno.h>
#include <sys/un.h>

#define MAX_REPLY (256 * MB_KIB)

enum {
    REQUEST_KEYS = 11,
    KEYS_ANSWER = 12,
    SIGN_REQUEST = 13,
    SIGN_RESPONSE = 14,
};

enum {
    RSA_SHA2_256 = 2,
    RSA_SHA2_512 = 4,
};

struct mb_agent {
    uv_loop_t *loop;
    struct sockaddr_un address;
    struct mb_watch watch;
    struct mb_list requests;
    struct mb_agent_request *current; /* whose reply is coming */
    struct mb_buf reply, keys;
    bool listed;
};

struct mb_agent *mb_agent_new(uv_loop_t *loop, const char *path, struct mb_error *err)
{
    struct mb_agent *agent = calloc(1, sizeof *agent);

    if (!agent)
        return mb_fail_memory_null(err);
    agent->loop = loop;
    agent->address.sun_family = AF_UNIX;
    if (strlen(path) < sizeof agent->address.sun_path)
        memcpy(agent->address.sun_path, path, strlen(path) + 1);
    mb_list_init(&agent->requests);
    return agent;
}

void mb_agent_free(void *agent)
{
    if (agent)
        mb_buf_free(&((struct mb_agent *)agent)->keys);
    free(agent);
}

static void hang_up(struct mb_agent *agent)
{
    agent->current = NULL;
    mb_watch_close(&agent->watch);
    mb_buf_free(&agent->reply);
}

static void on_ready(void *owner, int events);

static bool connect_agent(struct mb_agent *agent)
{
    struct mb_error ignored;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || !agent->address.sun_path[0] ||
        connect(fd, (struct sockaddr *)&agent->address, sizeof agent->address) < 0) {
        mb_close(&fd);
        return false;
    }
    return mb_watch_open(&agent->watch, agent->loop, fd, on_ready, agent, &ignored) == 0;
}

/* An empty reply stands for a failure. */
static void settle(struct mb_agent_request *request, struct mb_blob reply)
{
    mb_list_remove(&request->node);
    request->agent = NULL;
    request->answered = true;
    mb_buf_truncate(&request->message, 0);
    mb_buf_add(&request->message, reply.data, reply.len);
}

static struct mb_agent_request *first_request(struct mb_agent *agent)
{
    return MB_CONTAINER(agent->requests.next, struct mb_agent_request, node);
}

/* Requests go out from the loop, so that nobody is woken from within a call of their own. */
static void carry_on(struct mb_agent *agent)
{
    if (mb_list_empty(&agent->requests))
        hang_up(agent);
    else
        mb_watch_for(&agent->watch, agent->current ? UV_READABLE : UV_WRITABLE);
}

static void fail_all(struct mb_agent *agent)
{
    struct mb_list failed;

    hang_up(agent);
    /* Those who are woken may queue new requests. */
    mb_list_init(&failed);
    mb_list_append(&agent->requests, &failed);
    mb_list_remove(&agent->requests);
    while (!mb_list_empty(&failed)) {
        struct mb_agent_request *request = MB_CONTAINER(failed.next, struct mb_agent_request, node);
        settle(request, (struct mb_blob){0});
        request->wake(request->owner);
    }
}

static bool send_first(struct mb_agent *agent)
{
    const struct mb_buf *message = &first_request(agent)->message;

    agent->current = first_request(agent);
    return send(agent->watch.fd, message->data, message->len, MSG_NOSIGNAL) ==
           (ssize_t)message->len;
}

static bool receive(struct mb_agent *agent)
{
    char data[4 * MB_KIB];
    ssize_t len = recv(agent->watch.fd, data, sizeof data, 0);

    if (len <= 0)
        return len < 0 && (errno == EAGAIN || errno == EINTR);
    mb_buf_add(&agent->reply, data, (size_t)len);
    return !agent->reply.failed && agent->reply.len <= MAX_REPLY;
}

static void on_ready(void *owner, int events)
{
    struct mb_agent *agent = owner;

    (void)events;
    if (!(agent->current ? receive(agent) : send_first(agent))) {
        fail_all(agent);
        return;
    }
    struct mb_blob received = mb_blob_of(&agent->reply), reply = mb_blob_string(&received);
    struct mb_agent_request *request = reply.bad ? NULL : mb_take(&agent->current);
    if (request) {
        settle(request, reply);
        mb_buf_truncate(&agent->reply, 0);
    }
    carry_on(agent);
    if (request)
        request->wake(request->owner);
}

/* Returns whether the request has its reply. */
static bool exchange(struct mb_agent *agent, struct mb_agent_request *request,
                     const struct mb_buf *body)
{
    if (request->answered || request->agent)
        return request->answered;
    mb_blob_add_string(&request->message, mb_blob_of(body));
    request->agent = agent;
    mb_list_append(&agent->requests, &request->node);
    if (body->failed || request->message.failed || (!agent->watch.handle && !connect_agent(agent)))
        settle(request, (struct mb_blob){0});
    carry_on(agent);
    return request->answered;
}

/* What follows the type byte of the reply; bad if it is of another type. */
static struct mb_blob reply_of(const struct mb_buf *message, char type)
{
    struct mb_blob reply = mb_blob_of(message);

    reply.bad = reply.data[0] != type;
    mb_blob_bytes(&reply, 1);
    return reply;
}

enum mb_step mb_agent_keys(struct mb_agent *agent, struct mb_agent_request *request,
                           struct mb_blob *keys)
{
    if (!agent->listed) {
        mb_auto_buf struct mb_buf body = {0};
        mb_buf_add_char(&body, REQUEST_KEYS);
        if (!exchange(agent, request, &body))
            return MB_STEP_WAITING;
        mb_buf_add(&agent->keys, request->message.data, request->message.len);
        agent->listed = true;
    }
    mb_agent_forget(request);
    *keys = reply_of(&agent->keys, KEYS_ANSWER);
    mb_blob_u32(keys);
    return MB_STEP_DONE;
}

/* An RSA key can sign in several ways. The login request says which was agreed. */
static uint32_t signing_flags(struct mb_blob data)
{
    mb_blob_string(&data); /* the session */
    mb_blob_bytes(&data, 1);
    for (int i = 0; i < 3; i++)
        mb_blob_string(&data); /* user, service and method */
    mb_blob_bytes(&data, 1);
    struct mb_blob algorithm = mb_blob_string(&data);
    if (mb_blob_is(algorithm, "rsa-sha2-512"))
        return RSA_SHA2_512;
    return mb_blob_is(algorithm, "rsa-sha2-256") ? RSA_SHA2_256 : 0;
}

enum mb_step mb_agent_sign(struct mb_agent *agent, struct mb_agent_request *request,
                           struct mb_blob key, struct mb_blob data, struct mb_blob *signature)
{
    mb_auto_buf struct mb_buf body = {0};

    mb_buf_add_char(&body, SIGN_REQUEST);
    mb_blob_add_string(&body, key);
    mb_blob_add_string(&body, data);
    mb_blob_add_u32(&body, signing_flags(data));
    if (!exchange(agent, request, &body))
        return MB_STEP_WAITING;
    struct mb_blob reply = reply_of(&request->message, SIGN_RESPONSE);
    struct mb_blob wrapped = mb_blob_string(&reply);
    mb_blob_string(&wrapped); /* the algorithm, which libssh2 adds again */
    *signature = mb_blob_string(&wrapped);
    return signature->bad ? MB_STEP_FAILED : MB_STEP_DONE;
}

void mb_agent_forget(struct mb_agent_request *request)
{
    struct mb_agent *agent = mb_take(&request->agent);

    request->answered = false;
    mb_buf_free(&request->message);
    if (!agent)
        return;
    mb_list_remove(&request->node);
    /* Its reply may be long in coming, so the others start afresh. If that fails, they time out. */
    if (agent->current == request) {
        hang_up(agent);
        if (!mb_list_empty(&agent->requests))
            (void)connect_agent(agent);
    }
    carry_on(agent);
}
