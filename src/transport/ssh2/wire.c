#include "transport/ssh2/wire.h"

#include <errno.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <stdio.h>

#define TURN_BUDGET (256 * MB_KIB)
#define FULL (128 * MB_KIB)
#define KEPT_BUFFER (8 * MB_KIB)
/* No honest server makes libssh2 hold this much, or makes us queue it. */
#define MAX_HELD (8 * MB_MIB)

static void lose(struct mb_wire *wire, const char *why)
{
    if (!wire->lost[0])
        (void)snprintf(wire->lost, sizeof wire->lost, "%s", why);
}

/* Blocks must be plain malloc's, with no header of ours: libssh2 1.11 gives some to free(). */
static LIBSSH2_ALLOC_FUNC(allocate)
{
    struct mb_wire *wire = *abstract;

    if (count > MAX_HELD || wire->allocated > MAX_HELD) {
        lose(wire, "the server sent more than was asked for");
        return NULL;
    }
    void *block = malloc(count);
    wire->allocated += malloc_usable_size(block);
    return block;
}

/* Passwords, keys and arguments pass through these blocks, so each is wiped. */
static LIBSSH2_FREE_FUNC(deallocate)
{
    struct mb_wire *wire = *abstract;
    size_t size = malloc_usable_size(ptr);

    wire->allocated -= size < wire->allocated ? size : wire->allocated;
    for (size_t i = 0; i < wire->list_count; i++) {
        if (wire->lists[i] == ptr)
            wire->lists[i] = NULL;
    }
    if (ptr)
        explicit_bzero(ptr, size);
    free(ptr);
}

static LIBSSH2_REALLOC_FUNC(reallocate)
{
    void *moved = allocate(count, abstract);

    if (moved && ptr) {
        size_t size = malloc_usable_size(ptr);
        memcpy(moved, ptr, size < count ? size : count);
        deallocate(ptr, abstract);
    }
    return moved;
}

void *mb_wire_copy(struct mb_wire *wire, const void *data, size_t len)
{
    void *self = wire, *copy = allocate(len, &self);

    return copy ? memcpy(copy, data, len) : NULL;
}

static LIBSSH2_SEND_FUNC(queue_bytes)
{
    struct mb_wire *wire = *abstract;

    (void)socket;
    (void)flags;
    if (wire->out.len > MAX_HELD)
        lose(wire, "the server asks for replies that it does not read");
    if (!wire->lost[0])
        mb_buf_add(&wire->out, buffer, length);
    if (wire->out.failed)
        lose(wire, "out of memory");
    return (ssize_t)length;
}

static LIBSSH2_RECV_FUNC(receive_bytes)
{
    struct mb_wire *wire = *abstract;

    if (wire->closing)
        return -ECONNRESET;
    if (wire->readable && wire->received < TURN_BUDGET) {
        ssize_t len = recv(socket, buffer, length, flags);
        wire->readable = len == (ssize_t)length;
        if (len > 0) {
            wire->received += (size_t)len;
            wire->probes = 0;
            return len;
        }
        if (len == 0 || (errno != EAGAIN && errno != EINTR))
            lose(wire, len ? strerror(errno) : "closed by the remote host");
    }
    wire->starved = true;
    return -EAGAIN;
}

static LIBSSH2_DISCONNECT_FUNC(on_disconnect)
{
    struct mb_wire *wire = *abstract;

    (void)session;
    (void)reason;
    (void)language;
    (void)language_len;
    (void)snprintf(wire->lost, sizeof wire->lost, "the server disconnected: %.*s",
                   message && message_len > 0 ? message_len : 0, message ? message : "");
}

static void on_ready(void *owner, int events)
{
    struct mb_wire *wire = owner;

    wire->readable = events & UV_READABLE;
    wire->wake(wire->owner);
}

#if LIBSSH2_VERSION_NUM >= 0x010b01
#define SET_CALLBACK(ssh, type, function)                                                          \
    libssh2_session_callback_set2(ssh, type, (libssh2_cb_generic *)(function))
#else
#define SET_CALLBACK(ssh, type, function) libssh2_session_callback_set(ssh, type, function)
#endif

int mb_wire_open(struct mb_wire *wire, uv_loop_t *loop, int fd, void (*wake)(void *owner),
                 void *owner, struct mb_error *err)
{
    *wire = (struct mb_wire){.wake = wake, .owner = owner};
    if (mb_watch_open(&wire->watch, loop, fd, on_ready, wire, err) < 0)
        return -1;
    if (!(wire->ssh = libssh2_session_init_ex(allocate, deallocate, reallocate, wire)))
        return mb_fail_memory(err);
    libssh2_session_set_blocking(wire->ssh, 0);
    SET_CALLBACK(wire->ssh, LIBSSH2_CALLBACK_SEND, queue_bytes);
    SET_CALLBACK(wire->ssh, LIBSSH2_CALLBACK_RECV, receive_bytes);
    SET_CALLBACK(wire->ssh, LIBSSH2_CALLBACK_DISCONNECT, on_disconnect);
    return 0;
}

int mb_wire_shake_hands(struct mb_wire *wire)
{
    int result = libssh2_session_handshake(wire->ssh, wire->watch.fd);

    wire->shaking_hands = result == LIBSSH2_ERROR_EAGAIN;
    return result;
}

const char *mb_wire_list_methods(struct mb_wire *wire, const char *user)
{
    char *methods = libssh2_userauth_list(wire->ssh, user, (unsigned)strlen(user));

    if (methods && mb_grow(&wire->lists, wire->list_count, sizeof *wire->lists))
        wire->lists[wire->list_count++] = methods;
    return methods;
}

static void flush(struct mb_wire *wire)
{
    if (!wire->out.len)
        return;
    ssize_t len = send(wire->watch.fd, wire->out.data, wire->out.len, MSG_NOSIGNAL);
    if (len >= 0)
        mb_buf_drop_front(&wire->out, (size_t)len);
    /* Reading finds the failure too, after whatever the server sent before it. */
    else if (errno != EAGAIN && errno != EINTR)
        mb_buf_truncate(&wire->out, 0);
}

bool mb_wire_is_full(struct mb_wire *wire)
{
    return wire->out.len >= FULL;
}

void mb_wire_probe(struct mb_wire *wire, unsigned allowed)
{
    if (wire->probes++ == allowed) {
        lose(wire, "the server has stopped answering");
        return;
    }
    /* libssh2 sends at most one in this many seconds, and takes no fewer than two. */
    libssh2_keepalive_config(wire->ssh, true, 2);
    (void)libssh2_keepalive_send(wire->ssh, NULL);
}

void mb_wire_end_turn(struct mb_wire *wire)
{
    /* Channels that were held back have more to write, even if all of this goes at once. */
    bool was_full = mb_wire_is_full(wire);

    flush(wire);
#ifdef TCP_QUICKACK
    /* sshd leaves Nagle's algorithm on at first, so its next packet waits for our ACK. */
    if (wire->received)
        (void)setsockopt(wire->watch.fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
#endif
    if (!wire->out.len && !was_full && wire->out.capacity > KEPT_BUFFER)
        mb_buf_free(&wire->out);
    mb_watch_for(&wire->watch,
                 (wire->starved ? UV_READABLE : 0) | (wire->out.len || was_full ? UV_WRITABLE : 0));
    wire->received = 0;
    wire->starved = false;
}

const char *mb_wire_error(struct mb_wire *wire)
{
    char *message = NULL;

    if (wire->lost[0])
        return wire->lost;
    (void)libssh2_session_last_error(wire->ssh, &message, NULL, 0);
    return message ? message : "unknown error";
}

void mb_wire_close(struct mb_wire *wire)
{
    if (wire->ssh) {
        /* With every read failing, libssh2 waits for nothing. */
        wire->closing = true;
        /* A handshake frees its keys when it fails, but not when it is abandoned. */
        if (wire->shaking_hands)
            (void)mb_wire_shake_hands(wire);
        (void)libssh2_session_free(wire->ssh);
    }
    for (size_t i = 0; i < wire->list_count; i++)
        free(wire->lists[i]);
    free(wire->lists);
    mb_watch_close(&wire->watch);
    mb_buf_free(&wire->out);
    *wire = (struct mb_wire){0};
}
