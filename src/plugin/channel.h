/* JSON values, one on each line, to and from another process over a socket. */
#ifndef MB_PLUGIN_CHANNEL_H
#define MB_PLUGIN_CHANNEL_H

#include "base/coroutine.h"
#include "base/loop.h"
#include "data/json.h"

/* For one coroutine at a time. `{0}` is valid and closed; an open one must not be moved. */
struct mb_channel {
    double deadline_ms; /* the caller's to set: when waits fail, by mb_now_ms(); 0 for never */
    size_t last_size;   /* of the line last received */

    struct mb_scheduler *scheduler;
    const char *peer;
    struct mb_watch watch;
    struct mb_wait_queue waiter;
    struct mb_buf input;
};

/* Takes over `fd`, even on failure. `peer` is borrowed, and is for messages: "the Jinja helper". */
int mb_channel_open(struct mb_channel *channel, struct mb_scheduler *scheduler, int fd,
                    const char *peer, struct mb_error *err);
void mb_channel_close(struct mb_channel *channel);
bool mb_channel_is_open(const struct mb_channel *channel);

/* Both fail once the scheduler is cancelled, and with MB_ERR_TIMEOUT at the deadline. Any failure
 * closes the channel, since the conversation is then out of step. A NULL `message` counts as a
 * failed allocation. */
mb_waits int mb_channel_send(struct mb_channel *channel, const json_t *message,
                             struct mb_error *err);
mb_waits json_t *mb_channel_receive(struct mb_channel *channel, struct mb_error *err);

#endif
