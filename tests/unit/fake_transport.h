/* Hosts that exist only in memory. Each stream acts as a shell, then as a Python runner that keeps
 * to docs/protocol.md and runs nothing: a shell command's output is the command and its input,
 * and that of a payload is {}. The command "hang" lasts until it is cancelled.
 */
#ifndef MB_TESTS_FAKE_TRANSPORT_H
#define MB_TESTS_FAKE_TRANSPORT_H

#include "base/strv.h"
#include "transport/internal.h"

struct fake_transport {
    struct mb_transport_ops ops; /* for mb_engine_settings */

    /* What has happened. */
    unsigned logins, open_streams, pulses;
    struct mb_buf requests; /* "LINK:OP " for each that was carried out; links count from 1 */
    struct mb_buf written;  /* by put requests */

    /* What the hosts are like. */
    unsigned generation; /* a session that began under another is stale */
    bool refuses_logins;
    const char *unreachable; /* the name of a host that alone refuses them, or NULL */
    bool holds_payloads; /* each lasts until fake_transport_finish(), or until it is cancelled */

    struct mb_list streams;
    unsigned stream_count;
    struct mb_connection **connections;
};

void fake_transport_init(struct fake_transport *fake);

/* The logins so far are dead, and nobody has been told. What is sent on them is lost, and brings a
 * reset or else nothing. */
void fake_transport_forget(struct fake_transport *fake, bool resets);

/* Adds "HOST:MODULE" for each payload that is held, and "(TEXT)" if its environment has ITEM. */
void fake_transport_list_held(const struct fake_transport *fake, struct mb_strv *tasks);

/* Ends the payload of that description, which prints `output`. */
void fake_transport_finish(struct fake_transport *fake, const char *task, const char *output);

/* Call after mb_engine_free(). */
void fake_transport_free(struct fake_transport *fake);

#endif
