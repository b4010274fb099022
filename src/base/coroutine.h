/* Coroutines over one event loop, so that code which waits reads from top to bottom.
 *
 * A coroutine runs until it waits, so only a call marked `mb_waits` lets anything else change.
 * Event handlers never run one: they wake it, and it goes on once the loop has finished its turn.
 */
#ifndef MB_BASE_COROUTINE_H
#define MB_BASE_COROUTINE_H

#include "base/error.h"

#include <uv.h>

/* Marks a function that may wait, and so must be called from a coroutine. */
#define mb_waits

struct mb_coroutine;
struct mb_scheduler;

/* Coroutines that wait for one thing, oldest first. `{0}` is valid and empty. */
struct mb_wait_queue {
    struct mb_coroutine *first, *last;
};

/* Coroutines that are waited for together. `{0}` is valid and empty. */
struct mb_coroutine_group {
    size_t running;
    struct mb_wait_queue ended; /* woken as each one ends */
};

/* Admits a number of coroutines at once, and the others in the order that they came. */
struct mb_semaphore {
    size_t free; /* set this, and leave the rest zero */
    size_t waiting, granted;
    struct mb_wait_queue queue;
};

/* `loop` is borrowed, and must turn once more after the scheduler is freed. */
struct mb_scheduler *mb_scheduler_new(uv_loop_t *loop, struct mb_error *err);
void mb_scheduler_free(struct mb_scheduler *scheduler);

uv_loop_t *mb_scheduler_loop(const struct mb_scheduler *scheduler);

/* From outside any coroutine: runs `body` as one, turns the loop until it and all that it started
 * have ended, and returns what it did. */
int mb_scheduler_run(struct mb_scheduler *scheduler, int (*body)(void *arg, struct mb_error *err),
                     void *arg, struct mb_error *err);

/* The same from a coroutine of `outer`, whose loop goes on turning meanwhile. If `outer` is
 * cancelled, so is `scheduler`. */
mb_waits int mb_scheduler_run_within(struct mb_scheduler *scheduler, struct mb_scheduler *outer,
                                     int (*body)(void *arg, struct mb_error *err), void *arg,
                                     struct mb_error *err);

/* Asks all work to stop, for good, and wakes every coroutine to see that. Each unwinds by itself.
 */
void mb_scheduler_cancel(struct mb_scheduler *scheduler);
bool mb_scheduler_cancelled(const struct mb_scheduler *scheduler);

/* Calls `function` on the stack of mb_scheduler_run()'s caller, with nothing else run in between.
 * For other people's code, which may expect a thread's own stack. From anywhere. */
void mb_scheduler_call_out(struct mb_scheduler *scheduler, void (*function)(void *arg), void *arg);

/* `body` starts when the caller next waits. Join the group before it goes out of scope. */
int mb_coroutine_start(struct mb_scheduler *scheduler, struct mb_coroutine_group *group,
                       void (*body)(void *arg), void *arg, struct mb_error *err);
mb_waits void mb_coroutine_join(struct mb_scheduler *scheduler, struct mb_coroutine_group *group);

/* One pointer that belongs to the running coroutine, at first NULL. Templates keep their state
 * here. */
void **mb_coroutine_local(struct mb_scheduler *scheduler);

/* Both may return early, so wait in a loop that tests for the thing itself. The second returns
 * false once the time is up. */
mb_waits void mb_wait(struct mb_scheduler *scheduler, struct mb_wait_queue *queue);
mb_waits bool mb_wait_until(struct mb_scheduler *scheduler, struct mb_wait_queue *queue,
                            double deadline_ms); /* on the clock of mb_now_ms() */

/* Makes `fd` non-blocking, and waits until it can be read or `timeout_ms` have passed, unless that
 * is negative. It too may return early. */
mb_waits int mb_wait_readable(struct mb_scheduler *scheduler, int fd, int timeout_ms,
                              struct mb_error *err);

void mb_wake_all(struct mb_wait_queue *queue);

mb_waits void mb_semaphore_acquire(struct mb_scheduler *scheduler, struct mb_semaphore *semaphore);
void mb_semaphore_release(struct mb_semaphore *semaphore);

/* Calls `body` for each index below `count`, in order, at most `width` at once, and returns when
 * all have. The caller does its share, so a want of memory for more coroutines only makes it
 * slower. */
mb_waits void mb_for_each_index(struct mb_scheduler *scheduler, size_t count, size_t width,
                                void (*body)(void *arg, size_t index), void *arg);

/* False if the scheduler was cancelled first. */
mb_waits bool mb_sleep(struct mb_scheduler *scheduler, double ms);

/* For long computations: lets the loop and the other coroutines run if they have waited a while. */
mb_waits void mb_yield_if_due(struct mb_scheduler *scheduler);

#endif
