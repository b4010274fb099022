/* Whether a link's host is still there: pulses at intervals, and a probe after a quiet spell. */
#include "host/link_internal.h"

#include "host/peer.h"

#include <time.h>

/* A link is given up after this many pulses, which span the heartbeat, with nothing heard. */
#define BEATS 4

/* A power cycle, or a NAT that forgets, takes longer than this. */
#define QUIET_MS 500
#define PROBE_SECONDS 10 /* unless the login has a limit of its own */

/* Unlike the loop's clock, this one goes on while the machine sleeps. */
static double uptime_ms(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void mb_link_note_alive(struct mb_link *link)
{
    link->proven_ms = uptime_ms();
}

static void send_pulse(struct mb_link *link)
{
    const char pulse[MB_FRAME_HEADER] = {MB_FRAME_PULSE};

    link->unanswered_pulses++;
    mb_shell_write(link->shell, pulse, sizeof pulse);
}

bool mb_link_is_quiet(const struct mb_link *link)
{
    return uptime_ms() - link->proven_ms > QUIET_MS;
}

static void on_probe_overdue(uv_timer_t *timer)
{
    struct mb_link *link = timer->data;

    mb_peer_fell_silent(link);
    mb_link_fail(link, MB_ERR_UNREACHABLE, "the host did not answer");
}

void mb_link_probe(struct mb_link *link)
{
    const struct mb_endpoint *endpoint = &link->target->endpoint;

    if (link->probing)
        return;
    link->probing = true;
    send_pulse(link);
    if (endpoint->kind != MB_TRANSPORT_LOCAL) {
        uv_update_time(link->owner->settings->loop);
        uv_timer_start(&link->deadline, on_probe_overdue,
                       (endpoint->timeout ? endpoint->timeout : PROBE_SECONDS) * 1000ULL, 0);
    }
    mb_link_tell_owner(link);
}

/* The answer to an earlier pulse may have lain here unread, so only the last ends a probe. */
void mb_link_on_pulse(struct mb_link *link, const struct mb_frame *frame)
{
    if (frame->len && !link->in_peer.stale && mb_peer_renews(link->in_peer.peer)) {
        mb_link_trace(link, "STALE %.*s has changed", (int)(frame->len < 200 ? frame->len : 200),
                      frame->body);
        mb_peer_went_stale(link);
    }
    if (!link->unanswered_pulses || --link->unanswered_pulses || !link->probing)
        return;
    uv_timer_stop(&link->deadline);
    link->probing = false;
    mb_link_note_alive(link);
    mb_link_tell_owner(link);
}

/* Counting beats, not time, keeps a controller that was itself held up from blaming the host. */
static void on_beat(uv_timer_t *timer)
{
    struct mb_link *link = timer->data;

    if (++link->silent_beats > BEATS) {
        mb_peer_fell_silent(link);
        mb_link_fail(link, MB_ERR_UNREACHABLE, "the host %s for %u s",
                     link->state == MB_LINK_READY ? "has been silent" : "has not started a runner",
                     mb_target_heartbeat(link->target));
    } else if (link->state == MB_LINK_READY) {
        send_pulse(link);
    }
}

void mb_link_start_heartbeat(struct mb_link *link)
{
    uint64_t interval = mb_target_heartbeat(link->target) * 1000ULL / BEATS;

    link->silent_beats = 0;
    uv_timer_start(&link->heartbeat, on_beat, interval, interval);
}
