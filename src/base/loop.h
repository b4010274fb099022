/* Descriptors and timers on the loop. libuv frees a handle only later, so these keep theirs apart:
 * the struct that embeds one may be freed as soon as it is closed, even from its own callback.
 * `{0}` is valid and closed.
 */
#ifndef MB_BASE_LOOP_H
#define MB_BASE_LOOP_H

#include "base/error.h"

#include <uv.h>

/* How far some work has got. A failing step can `return mb_fail(...)`. */
enum mb_step {
    MB_STEP_FAILED = -1,
    MB_STEP_DONE,
    MB_STEP_WAITING,
};

struct mb_watch {
    uv_poll_t *handle; /* NULL while closed */
    int fd;
    int events;
    void (*ready)(void *owner, int events);
    void *owner;
};

/* Takes over `fd`, even on failure, and makes it non-blocking. An error or a hang-up on it is
 * reported as readiness, for the next read or write to find. */
int mb_watch_open(struct mb_watch *watch, uv_loop_t *loop, int fd,
                  void (*ready)(void *owner, int events), void *owner, struct mb_error *err);

/* `events` holds UV_READABLE, UV_WRITABLE, both or neither. Harmless on a closed watch. */
void mb_watch_for(struct mb_watch *watch, int events);
void mb_watch_close(struct mb_watch *watch);

/* Closes the watch, but hands its descriptor to the caller. */
int mb_watch_release(struct mb_watch *watch);

struct mb_alarm {
    uv_timer_t *handle; /* NULL while closed */
    void (*ring)(void *owner);
    void *owner;
};

int mb_alarm_open(struct mb_alarm *alarm, uv_loop_t *loop, void *owner, struct mb_error *err);

/* Replaces any earlier setting. */
void mb_alarm_set(struct mb_alarm *alarm, uint64_t ms, void (*ring)(void *owner));
void mb_alarm_stop(struct mb_alarm *alarm);
void mb_alarm_close(struct mb_alarm *alarm);

#endif
