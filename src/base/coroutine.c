#include "base/coroutine.h"

#include "base/list.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/stack.h"

#include <fcntl.h>
#include <math.h>

/* How long coroutines may keep the loop from turning. */
#define TIME_SLICE_MS 10

struct mb_coroutine {
    struct mb_stack stack;
    struct mb_scheduler *scheduler;
    struct mb_list node;         /* among the scheduler's running or spare ones */
    struct mb_wait_queue *queue; /* that it is in, or NULL */
    struct mb_coroutine *previous, *next;
    struct mb_alarm alarm;

    struct mb_coroutine_group *group;
    void (*body)(void *arg);
    void *arg, *local;
};

struct mb_scheduler {
    uv_loop_t *loop;
    struct mb_stack home; /* of mb_scheduler_run()'s caller */
    struct mb_coroutine *current;
    struct mb_wait_queue ready;
    struct mb_list running, spare;
    double slice_ends_ms;
    bool polling, cancelled;

    /* What the current coroutine wants called from `home`. */
    void (*call_out)(void *arg);
    void *call_out_arg;
};

static void leave_queue(struct mb_coroutine *coroutine)
{
    struct mb_wait_queue *queue = mb_take(&coroutine->queue);

    if (!queue)
        return;
    *(coroutine->previous ? &coroutine->previous->next : &queue->first) = coroutine->next;
    *(coroutine->next ? &coroutine->next->previous : &queue->last) = coroutine->previous;
}

static void join_queue(struct mb_coroutine *coroutine, struct mb_wait_queue *queue)
{
    leave_queue(coroutine);
    coroutine->queue = queue;
    coroutine->previous = queue->last;
    coroutine->next = NULL;
    *(queue->last ? &queue->last->next : &queue->first) = coroutine;
    queue->last = coroutine;
}

static void wake(void *sleeper)
{
    struct mb_coroutine *coroutine = sleeper;
    struct mb_scheduler *scheduler = coroutine->scheduler;

    if (coroutine == scheduler->current || coroutine->queue == &scheduler->ready)
        return;
    join_queue(coroutine, &scheduler->ready);
    /* After a timer, the loop would otherwise go on to wait for I/O. */
    if (scheduler->polling)
        uv_stop(scheduler->loop);
}

static void wake_one(struct mb_wait_queue *queue)
{
    if (queue->first)
        wake(queue->first);
}

void mb_wake_all(struct mb_wait_queue *queue)
{
    while (queue->first)
        wake(queue->first);
}

mb_waits void mb_wait(struct mb_scheduler *scheduler, struct mb_wait_queue *queue)
{
    join_queue(scheduler->current, queue);
    mb_stack_switch(&scheduler->current->stack, &scheduler->home);
}

mb_waits bool mb_wait_until(struct mb_scheduler *scheduler, struct mb_wait_queue *queue,
                            double deadline_ms)
{
    struct mb_alarm *alarm = &scheduler->current->alarm;
    double left = deadline_ms - mb_now_ms();

    if (left <= 0)
        return false;
    mb_alarm_set(alarm, (uint64_t)ceil(fmin(left, UINT32_MAX)), wake);
    mb_wait(scheduler, queue);
    mb_alarm_stop(alarm);
    return true;
}

static void on_readable(void *queue, int events)
{
    (void)events;
    mb_wake_all(queue);
}

mb_waits int mb_wait_readable(struct mb_scheduler *scheduler, int fd, int timeout_ms,
                              struct mb_error *err)
{
    __attribute__((cleanup(mb_watch_close))) struct mb_watch watch = {0};
    struct mb_wait_queue readable = {0};
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

    if (copy < 0)
        return mb_fail_errno(err, "cannot watch a descriptor");
    if (mb_watch_open(&watch, scheduler->loop, copy, on_readable, &readable, err) < 0)
        return -1;
    mb_watch_for(&watch, UV_READABLE);
    mb_wait_until(scheduler, &readable, timeout_ms < 0 ? INFINITY : mb_now_ms() + timeout_ms);
    return 0;
}

mb_waits bool mb_sleep(struct mb_scheduler *scheduler, double ms)
{
    struct mb_wait_queue nothing = {0};
    double deadline_ms = mb_now_ms() + ms;

    while (!scheduler->cancelled && mb_wait_until(scheduler, &nothing, deadline_ms))
        ;
    return !scheduler->cancelled;
}

mb_waits void mb_yield_if_due(struct mb_scheduler *scheduler)
{
    if (mb_now_ms() >= scheduler->slice_ends_ms)
        mb_wait(scheduler, &scheduler->ready);
}

/* A coroutine that has ended is kept, with its stack, for the next body. */
static void run_bodies(struct mb_stack *stack)
{
    struct mb_coroutine *self = MB_CONTAINER(stack, struct mb_coroutine, stack);

    for (;;) {
        self->body(self->arg);
        self->group->running--;
        mb_wake_all(&self->group->ended);
        mb_list_remove(&self->node);
        mb_list_append(&self->scheduler->spare, &self->node);
        mb_stack_switch(stack, &self->scheduler->home);
    }
}

static void free_coroutine(struct mb_coroutine *coroutine)
{
    mb_list_remove(&coroutine->node);
    mb_alarm_close(&coroutine->alarm);
    mb_stack_close(&coroutine->stack);
    free(coroutine);
}

static struct mb_coroutine *new_coroutine(struct mb_scheduler *scheduler, struct mb_error *err)
{
    struct mb_coroutine *coroutine = calloc(1, sizeof *coroutine);

    if (!coroutine)
        return mb_fail_memory_null(err);
    coroutine->scheduler = scheduler;
    mb_list_init(&coroutine->node);
    if (mb_stack_open(&coroutine->stack, run_bodies, err) < 0 ||
        mb_alarm_open(&coroutine->alarm, scheduler->loop, coroutine, err) < 0)
        free_coroutine(mb_take(&coroutine));
    return coroutine;
}

int mb_coroutine_start(struct mb_scheduler *scheduler, struct mb_coroutine_group *group,
                       void (*body)(void *arg), void *arg, struct mb_error *err)
{
    struct mb_coroutine *coroutine =
        mb_list_empty(&scheduler->spare)
            ? new_coroutine(scheduler, err)
            : MB_CONTAINER(scheduler->spare.prev, struct mb_coroutine, node);

    if (!coroutine)
        return -1;
    coroutine->group = group;
    coroutine->body = body;
    coroutine->arg = arg;
    coroutine->local = NULL;
    group->running++;
    mb_list_remove(&coroutine->node);
    mb_list_append(&scheduler->running, &coroutine->node);
    wake(coroutine);
    return 0;
}

mb_waits void mb_coroutine_join(struct mb_scheduler *scheduler, struct mb_coroutine_group *group)
{
    while (group->running > 0)
        mb_wait(scheduler, &group->ended);
}

mb_waits void mb_semaphore_acquire(struct mb_scheduler *scheduler, struct mb_semaphore *semaphore)
{
    if (semaphore->free > 0) {
        semaphore->free--;
        return;
    }
    semaphore->waiting++;
    do
        mb_wait(scheduler, &semaphore->queue);
    while (semaphore->granted == 0);
    semaphore->granted--;
    semaphore->waiting--;
}

/* A place goes straight to a waiter, or the one that left it could take it back first. */
void mb_semaphore_release(struct mb_semaphore *semaphore)
{
    if (semaphore->waiting == semaphore->granted) {
        semaphore->free++;
        return;
    }
    semaphore->granted++;
    wake_one(&semaphore->queue);
}

struct work_list {
    size_t next, count;
    void (*body)(void *arg, size_t index);
    void *arg;
};

static mb_waits void work_through(void *arg)
{
    struct work_list *work = arg;

    while (work->next < work->count)
        work->body(work->arg, work->next++);
}

mb_waits void mb_for_each_index(struct mb_scheduler *scheduler, size_t count, size_t width,
                                void (*body)(void *arg, size_t index), void *arg)
{
    struct work_list work = {0, count, body, arg};
    struct mb_coroutine_group others = {0};
    struct mb_error ignored;

    while (others.running + 1 < (width < count ? width : count) &&
           mb_coroutine_start(scheduler, &others, work_through, &work, &ignored) == 0)
        ;
    work_through(&work);
    mb_coroutine_join(scheduler, &others);
}

void **mb_coroutine_local(struct mb_scheduler *scheduler)
{
    return &scheduler->current->local;
}

void mb_scheduler_call_out(struct mb_scheduler *scheduler, void (*function)(void *arg), void *arg)
{
    if (!scheduler->current) {
        function(arg);
        return;
    }
    scheduler->call_out = function;
    scheduler->call_out_arg = arg;
    mb_stack_switch(&scheduler->current->stack, &scheduler->home);
}

/* Runs a coroutine until it waits or ends. */
static void resume(struct mb_scheduler *scheduler, struct mb_coroutine *coroutine)
{
    for (;;) {
        leave_queue(coroutine);
        scheduler->current = coroutine;
        mb_stack_switch(&scheduler->home, &coroutine->stack);
        scheduler->current = NULL;

        void (*function)(void *arg) = scheduler->call_out;
        if (!function)
            return;
        scheduler->call_out = NULL;
        function(scheduler->call_out_arg);
    }
}

static void run_slice(struct mb_scheduler *scheduler)
{
    scheduler->slice_ends_ms = mb_now_ms() + TIME_SLICE_MS;
    while (scheduler->ready.first && mb_now_ms() < scheduler->slice_ends_ms)
        resume(scheduler, scheduler->ready.first);
}

struct first_call {
    int (*body)(void *arg, struct mb_error *err);
    void *arg;
    struct mb_error *err;
    int status;
};

static void make_first_call(void *arg)
{
    struct first_call *call = arg;

    call->status = call->body(call->arg, call->err);
}

/* Waits in `outer` for what the loop would wait for itself. */
static mb_waits void wait_within(struct mb_scheduler *scheduler, struct mb_scheduler *outer)
{
    uv_loop_t *loop = scheduler->loop;
    struct mb_error ignored;

    if (outer->cancelled && !scheduler->cancelled)
        mb_scheduler_cancel(scheduler);
    else if (mb_wait_readable(outer, uv_backend_fd(loop), uv_backend_timeout(loop), &ignored) < 0)
        mb_sleep(outer, TIME_SLICE_MS);
}

static void turn_loop(struct mb_scheduler *scheduler, struct mb_scheduler *outer)
{
    scheduler->polling = true;
    uv_run(scheduler->loop, scheduler->ready.first || outer ? UV_RUN_NOWAIT : UV_RUN_ONCE);
    scheduler->polling = false;
    if (outer && !scheduler->ready.first)
        wait_within(scheduler, outer);
}

static int run(struct mb_scheduler *scheduler, struct mb_scheduler *outer,
               int (*body)(void *arg, struct mb_error *err), void *arg, struct mb_error *err)
{
    struct first_call call = {body, arg, err, -1};
    struct mb_coroutine_group group = {0};
    __attribute__((cleanup(mb_alarm_close))) struct mb_alarm never = {0};

    if (mb_alarm_open(&never, scheduler->loop, NULL, err) < 0 ||
        mb_coroutine_start(scheduler, &group, make_first_call, &call, err) < 0)
        return -1;
    /* libuv does not turn a loop that has nothing active, not even to hear a signal. */
    mb_alarm_set(&never, UINT64_MAX, NULL);
    while (!mb_list_empty(&scheduler->running)) {
        turn_loop(scheduler, outer);
        run_slice(scheduler);
    }
    mb_list_foreach(node, &scheduler->spare)
        free_coroutine(MB_CONTAINER(node, struct mb_coroutine, node));
    return call.status;
}

int mb_scheduler_run(struct mb_scheduler *scheduler, int (*body)(void *arg, struct mb_error *err),
                     void *arg, struct mb_error *err)
{
    return run(scheduler, NULL, body, arg, err);
}

mb_waits int mb_scheduler_run_within(struct mb_scheduler *scheduler, struct mb_scheduler *outer,
                                     int (*body)(void *arg, struct mb_error *err), void *arg,
                                     struct mb_error *err)
{
    return run(scheduler, outer, body, arg, err);
}

void mb_scheduler_cancel(struct mb_scheduler *scheduler)
{
    scheduler->cancelled = true;
    mb_list_foreach(node, &scheduler->running)
        wake(MB_CONTAINER(node, struct mb_coroutine, node));
}

bool mb_scheduler_cancelled(const struct mb_scheduler *scheduler)
{
    return scheduler->cancelled;
}

struct mb_scheduler *mb_scheduler_new(uv_loop_t *loop, struct mb_error *err)
{
    struct mb_scheduler *scheduler = calloc(1, sizeof *scheduler);

    if (!scheduler)
        return mb_fail_memory_null(err);
    scheduler->loop = loop;
    mb_list_init(&scheduler->running);
    mb_list_init(&scheduler->spare);
    return scheduler;
}

void mb_scheduler_free(struct mb_scheduler *scheduler)
{
    free(scheduler);
}

uv_loop_t *mb_scheduler_loop(const struct mb_scheduler *scheduler)
{
    return scheduler->loop;
}
