/* A libssh2 session on a socket, with its input, output and memory in our hands.
 *
 * - A send never fails or blocks: it is queued. libssh2 cannot cope with other calls while a packet
 *   is half sent, and even its reads send packets.
 * - Each turn may receive only so much, so that a flooding host delays no other.
 * - The end of the connection is hidden from libssh2, which would drop the data that it still
 * holds.
 */
#ifndef MB_TRANSPORT_SSH2_WIRE_H
#define MB_TRANSPORT_SSH2_WIRE_H

#include "base/buf.h"
#include "base/loop.h"

#include <libssh2.h>

/* `{0}` is valid and closed. */
struct mb_wire {
    LIBSSH2_SESSION *ssh;
    void *owner;
    void (*wake)(void *owner);
    struct mb_watch watch;
    struct mb_buf out;
    size_t allocated; /* by libssh2 */
    size_t received;  /* in this turn */
    unsigned probes;  /* sent since anything was received */
    void **lists;     /* the blocks of mb_wire_list_methods() that libssh2 has not freed */
    size_t list_count;
    bool readable;
    bool starved;       /* libssh2 asked for more in this turn */
    bool shaking_hands; /* the handshake has begun, and has neither ended nor failed */
    bool closing;
    char lost[200]; /* why the connection has ended; empty while it lasts */
};

/* Takes over `fd`. `wake` is to take a turn: call libssh2, and then mb_wire_end_turn(). */
int mb_wire_open(struct mb_wire *wire, uv_loop_t *loop, int fd, void (*wake)(void *owner),
                 void *owner, struct mb_error *err);

/* Goes on with the handshake, and returns libssh2's result. */
int mb_wire_shake_hands(struct mb_wire *wire);

/* libssh2_userauth_list(), which forgets to free each answer but the last. */
const char *mb_wire_list_methods(struct mb_wire *wire, const char *user);

/* Sends what it can, and watches for whatever would let the next turn get further. */
void mb_wire_end_turn(struct mb_wire *wire);

/* Whether enough is queued already that channels should not write more. */
bool mb_wire_is_full(struct mb_wire *wire);

/* Asks the server for a sign of life, or gives the connection up once `allowed` requests have had
 * none. A turn is due afterwards. */
void mb_wire_probe(struct mb_wire *wire, unsigned allowed);

/* A copy that libssh2 can free, or NULL. */
void *mb_wire_copy(struct mb_wire *wire, const void *data, size_t len);

/* Why the last call failed. */
const char *mb_wire_error(struct mb_wire *wire);

/* Sends nothing more, and frees the session with its channels. */
void mb_wire_close(struct mb_wire *wire);

#endif
