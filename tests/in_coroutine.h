/* For unit tests and fuzz targets of code that may wait. */
#ifndef MB_TESTS_IN_COROUTINE_H
#define MB_TESTS_IN_COROUTINE_H

#include "base/coroutine.h"

struct coroutine_call {
    void (*body)(struct mb_scheduler *scheduler, const void *arg);
    struct mb_scheduler *scheduler;
    const void *arg;
};

static inline int make_coroutine_call(void *arg, struct mb_error *err)
{
    struct coroutine_call *call = arg;

    (void)err;
    call->body(call->scheduler, call->arg);
    return 0;
}

/* Runs `body` on a loop of its own, and aborts if it leaves a handle open there. */
static inline void in_coroutine(void (*body)(struct mb_scheduler *scheduler, const void *arg),
                                const void *arg)
{
    struct coroutine_call call = {.body = body, .arg = arg};
    struct mb_error err;
    uv_loop_t loop;

    if (uv_loop_init(&loop) < 0 || !(call.scheduler = mb_scheduler_new(&loop, &err)) ||
        mb_scheduler_run(call.scheduler, make_coroutine_call, &call, &err) < 0)
        abort();
    mb_scheduler_free(call.scheduler);
    uv_run(&loop, UV_RUN_DEFAULT);
    if (uv_loop_close(&loop) < 0)
        abort();
}

/* Check's START_TEST, for a body that is run in a coroutine and sees `scheduler`. */
#define START_WAITING_TEST(name)                                                                   \
    static void name##_body(struct mb_scheduler *scheduler, const void *unused);                   \
    START_TEST(name)                                                                               \
    {                                                                                              \
        in_coroutine(name##_body, NULL);                                                           \
    }                                                                                              \
    static void name##_body(struct mb_scheduler *scheduler,                                        \
                            __attribute__((unused)) const void *unused)

#endif
