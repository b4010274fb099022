#include "base/loop.h"

#include "base/file.h"

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_poll(uv_poll_t *handle, int status, int events)
{
    struct mb_watch *watch = handle->data;

    if (status < 0) {
        events = UV_READABLE | UV_WRITABLE;
        watch->events = 0; /* libuv has stopped the handle */
    }
    watch->ready(watch->owner, events);
}

int mb_watch_open(struct mb_watch *watch, uv_loop_t *loop, int fd,
                  void (*ready)(void *owner, int events), void *owner, struct mb_error *err)
{
    uv_poll_t *handle = malloc(sizeof *handle);
    int status = handle ? uv_poll_init(loop, handle, fd) : UV_ENOMEM;

    if (status < 0) {
        free(handle);
        mb_close(&fd);
        return mb_fail(err, MB_ERR_SYSTEM, "cannot watch a descriptor: %s", uv_strerror(status));
    }
    *watch = (struct mb_watch){.handle = handle, .fd = fd, .ready = ready, .owner = owner};
    handle->data = watch;
    return 0;
}

void mb_watch_for(struct mb_watch *watch, int events)
{
    if (!watch->handle || watch->events == events)
        return;
    watch->events = events;
    /* This fails only for a descriptor that another handle watches. */
    (void)uv_poll_start(watch->handle, events, on_poll);
}

int mb_watch_release(struct mb_watch *watch)
{
    if (!watch->handle)
        return -1;
    uv_close(mb_take(&watch->handle), free_handle);
    return watch->fd;
}

void mb_watch_close(struct mb_watch *watch)
{
    int fd = mb_watch_release(watch);

    mb_close(&fd);
}

int mb_alarm_open(struct mb_alarm *alarm, uv_loop_t *loop, void *owner, struct mb_error *err)
{
    *alarm = (struct mb_alarm){.handle = malloc(sizeof *alarm->handle), .owner = owner};
    if (!alarm->handle)
        return mb_fail_memory(err);
    (void)uv_timer_init(loop, alarm->handle);
    alarm->handle->data = alarm;
    return 0;
}

static void on_timer(uv_timer_t *handle)
{
    struct mb_alarm *alarm = handle->data;

    alarm->ring(alarm->owner);
}

void mb_alarm_set(struct mb_alarm *alarm, uint64_t ms, void (*ring)(void *owner))
{
    alarm->ring = ring;
    /* After a busy turn the loop's clock is behind, and would cut the wait short. */
    uv_update_time(alarm->handle->loop);
    (void)uv_timer_start(alarm->handle, on_timer, ms, 0);
}

void mb_alarm_stop(struct mb_alarm *alarm)
{
    (void)uv_timer_stop(alarm->handle);
}

void mb_alarm_close(struct mb_alarm *alarm)
{
    if (alarm->handle)
        uv_close(mb_take(&alarm->handle), free_handle);
}
