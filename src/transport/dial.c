#include "transport/dial.h"

#include "base/file.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>

#define MAX_ADDRESSES 32
#define LOOKUP_STACK (512 * MB_KIB)

struct addresses {
    int status; /* getaddrinfo's */
    size_t count;
    struct {
        struct sockaddr_storage address;
        socklen_t len;
    } items[MAX_ADDRESSES];
};

struct lookup {
    int reply_fd, family;
    unsigned port;
    char name[];
};

struct mb_dial {
    uv_loop_t *loop;
    const struct mb_ssh_settings *settings;
    void (*wake)(void *owner);
    void *owner;
    struct mb_watch watch; /* the lookup's reply, and then a socket */
    struct mb_alarm alarm;
    bool ready, expired, resolved;
    struct addresses addresses;
    size_t next;
    int failure; /* the errno of the last address */
};

static void resolve(const char *name, unsigned port, int family, int flags, struct addresses *found)
{
    struct addrinfo hints = {.ai_family = family, .ai_socktype = SOCK_STREAM, .ai_flags = flags};
    struct addrinfo *list;
    char service[16];

    (void)snprintf(service, sizeof service, "%u", port);
    if ((found->status = getaddrinfo(name, service, &hints, &list)) != 0)
        return;
    for (struct addrinfo *at = list; at && found->count < MAX_ADDRESSES; at = at->ai_next) {
        memcpy(&found->items[found->count].address, at->ai_addr, at->ai_addrlen);
        found->items[found->count++].len = at->ai_addrlen;
    }
    freeaddrinfo(list);
}

/* A thread of its own, which shares nothing, can be abandoned. On libuv's pool, two slow lookups
 * would hold up all others, and the loop could not end before they did. */
static void *run_lookup(void *argument)
{
    struct lookup *lookup = argument;
    struct addresses found = {0};
    mb_auto_fd int reply_fd = lookup->reply_fd;

    resolve(lookup->name, lookup->port, lookup->family, 0, &found);
    free(lookup);
    (void)send(reply_fd, &found, sizeof found, MSG_NOSIGNAL);
    return NULL;
}

static int start_thread(struct lookup *lookup)
{
    pthread_attr_t attributes;
    pthread_t thread;
    int status = pthread_attr_init(&attributes);

    if (status != 0)
        return status;
    (void)pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    (void)pthread_attr_setstacksize(&attributes, LOOKUP_STACK);
    status = pthread_create(&thread, &attributes, run_lookup, lookup);
    (void)pthread_attr_destroy(&attributes);
    return status;
}

static void on_ready(void *owner, int events)
{
    struct mb_dial *dial = owner;

    (void)events;
    dial->ready = true;
    dial->wake(dial->owner);
}

static void on_expired(void *owner)
{
    struct mb_dial *dial = owner;

    dial->expired = true;
    dial->wake(dial->owner);
}

static enum mb_step wait_for(struct mb_dial *dial, int fd, int events, struct mb_error *err)
{
    if (mb_watch_open(&dial->watch, dial->loop, fd, on_ready, dial, err) < 0)
        return MB_STEP_FAILED;
    dial->ready = dial->expired = false;
    mb_watch_for(&dial->watch, events);
    mb_alarm_set(&dial->alarm, dial->settings->timeout * UINT64_C(1000), on_expired);
    return MB_STEP_WAITING;
}

static enum mb_step start_lookup(struct mb_dial *dial, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = dial->settings;
    size_t size = strlen(settings->hostname) + 1;
    mb_auto_free struct lookup *lookup = malloc(sizeof *lookup + size);
    int ends[2];

    if (!lookup || socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) < 0)
        return mb_fail_errno(err, "cannot look %s up", settings->hostname);
    *lookup =
        (struct lookup){.reply_fd = ends[1], .family = settings->family, .port = settings->port};
    memcpy(lookup->name, settings->hostname, size);
    if ((errno = start_thread(lookup)) != 0) {
        mb_close(&ends[0]);
        mb_close(&ends[1]);
        return mb_fail_errno(err, "cannot look %s up", settings->hostname);
    }
    mb_take(&lookup);
    return wait_for(dial, ends[0], UV_READABLE, err);
}

static enum mb_step find_addresses(struct mb_dial *dial, struct mb_error *err)
{
    const struct mb_ssh_settings *settings = dial->settings;
    struct addresses *found = &dial->addresses;

    if (!dial->watch.handle) {
        resolve(settings->hostname, settings->port, settings->family, AI_NUMERICHOST, found);
        return found->status == 0 ? MB_STEP_DONE : start_lookup(dial, err);
    }
    if (recv(dial->watch.fd, found, sizeof *found, 0) != sizeof *found) {
        if (!dial->expired)
            return MB_STEP_WAITING;
        return mb_fail(err, MB_ERR_UNREACHABLE, "cannot resolve %s: timed out after %u s",
                       settings->hostname, settings->timeout);
    }
    mb_watch_close(&dial->watch);
    if (found->status == 0)
        return MB_STEP_DONE;
    return mb_fail(err, MB_ERR_UNREACHABLE, "cannot resolve %s: %s", settings->hostname,
                   gai_strerror(found->status));
}

/* Returns a socket that is connecting, or -1 with errno. */
static int connect_next(struct mb_dial *dial)
{
    const struct sockaddr *address = (struct sockaddr *)&dial->addresses.items[dial->next].address;
    socklen_t len = dial->addresses.items[dial->next++].len;
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1;

    if (fd < 0)
        return -1;
    /* Without this, each exchange of small packets waits 40 ms for a delayed ACK. */
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    if (connect(fd, address, len) < 0 && errno != EINPROGRESS)
        mb_close(&fd);
    return fd;
}

enum mb_step mb_dial_step(struct mb_dial *dial, int *fd, struct mb_error *err)
{
    if (!dial->resolved) {
        enum mb_step step = find_addresses(dial, err);
        if (step != MB_STEP_DONE)
            return step;
        dial->resolved = true;
    } else if (dial->ready) {
        socklen_t len = sizeof dial->failure;
        if (getsockopt(dial->watch.fd, SOL_SOCKET, SO_ERROR, &dial->failure, &len) < 0)
            dial->failure = errno;
        if (!dial->failure) {
            *fd = mb_watch_release(&dial->watch);
            return MB_STEP_DONE;
        }
    } else if (dial->expired) {
        dial->failure = ETIMEDOUT;
    } else {
        return MB_STEP_WAITING;
    }
    mb_watch_close(&dial->watch);
    while (dial->next < dial->addresses.count) {
        int connecting = connect_next(dial);
        if (connecting >= 0)
            return wait_for(dial, connecting, UV_WRITABLE, err);
        dial->failure = errno;
    }
    return mb_fail(err, MB_ERR_UNREACHABLE, "cannot connect to %s port %u: %s",
                   dial->settings->hostname, dial->settings->port, strerror(dial->failure));
}

struct mb_dial *mb_dial_new(uv_loop_t *loop, const struct mb_ssh_settings *settings,
                            void (*wake)(void *owner), void *owner, struct mb_error *err)
{
    struct mb_dial *dial = malloc(sizeof *dial);

    if (!dial)
        return mb_fail_memory_null(err);
    *dial = (struct mb_dial){.loop = loop, .settings = settings, .wake = wake, .owner = owner};
    if (mb_alarm_open(&dial->alarm, loop, dial, err) == 0)
        return dial;
    free(dial);
    return NULL;
}

void mb_dial_free(struct mb_dial *dial)
{
    if (!dial)
        return;
    mb_watch_close(&dial->watch);
    mb_alarm_close(&dial->alarm);
    free(dial);
}
