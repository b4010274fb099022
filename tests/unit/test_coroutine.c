#include "suites.h"

#include "base/buf.h"
#include "base/coroutine.h"
#include "base/log.h"

struct fixture {
    struct mb_scheduler *scheduler;
    struct mb_wait_queue queue;
    struct mb_buf trace;
    const char *callers_frame;
    struct mb_semaphore semaphore;
    bool go;
};

static void run(int (*body)(void *arg, struct mb_error *err), const char *expected_trace)
{
    struct mb_error err;
    uv_loop_t loop;

    ck_assert_int_eq(uv_loop_init(&loop), 0);
    struct fixture fixture = {.scheduler = mb_scheduler_new(&loop, &err),
                              .callers_frame = __builtin_frame_address(0)};
    ck_assert_int_eq(mb_scheduler_run(fixture.scheduler, body, &fixture, &err), 0);
    ck_assert_str_eq(mb_buf_str(&fixture.trace), expected_trace);
    mb_buf_free(&fixture.trace);
    mb_scheduler_free(fixture.scheduler);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

static void start(struct fixture *fixture, struct mb_coroutine_group *group, void (*body)(void *))
{
    struct mb_error err;

    ck_assert_int_eq(mb_coroutine_start(fixture->scheduler, group, body, fixture, &err), 0);
}

static void wait_for_go(void *arg)
{
    struct fixture *fixture = arg;
    int own;

    ck_assert_ptr_null(*mb_coroutine_local(fixture->scheduler));
    *mb_coroutine_local(fixture->scheduler) = &own;
    mb_buf_add_str(&fixture->trace, "wait ");
    while (!fixture->go)
        mb_wait(fixture->scheduler, &fixture->queue);
    ck_assert_ptr_eq(*mb_coroutine_local(fixture->scheduler), &own);
    mb_buf_add_str(&fixture->trace, "woke ");
}

static void give_go(void *arg)
{
    struct fixture *fixture = arg;

    ck_assert(mb_sleep(fixture->scheduler, 2));
    fixture->go = true;
    mb_wake_all(&fixture->queue);
    mb_buf_add_str(&fixture->trace, "go ");
}

static int wait_twice(void *arg, struct mb_error *err)
{
    struct fixture *fixture = arg;
    struct mb_coroutine_group group = {0};

    (void)err;
    for (int round = 0; round < 2; round++) {
        fixture->go = false;
        start(fixture, &group, wait_for_go);
        start(fixture, &group, wait_for_go);
        start(fixture, &group, give_go);
        mb_coroutine_join(fixture->scheduler, &group);
    }
    return 0;
}

START_TEST(waiters_go_on_only_after_their_waker)
{
    run(wait_twice, "wait wait go woke woke wait wait go woke woke ");
}
END_TEST

static void sleep_for_a_day(void *arg)
{
    struct fixture *fixture = arg;

    mb_buf_add_str(&fixture->trace, mb_sleep(fixture->scheduler, 86400e3) ? "slept" : "cancelled");
}

static int cancel_a_sleeper(void *arg, struct mb_error *err)
{
    struct fixture *fixture = arg;
    struct mb_coroutine_group group = {0};
    double deadline_ms = mb_now_ms() + 2;

    (void)err;
    start(fixture, &group, sleep_for_a_day);
    while (mb_wait_until(fixture->scheduler, &fixture->queue, deadline_ms))
        ;
    mb_scheduler_cancel(fixture->scheduler);
    mb_coroutine_join(fixture->scheduler, &group);
    return 0;
}

START_TEST(cancelling_ends_a_sleep)
{
    run(cancel_a_sleeper, "cancelled");
}
END_TEST

static int compute_until_go(void *arg, struct mb_error *err)
{
    struct fixture *fixture = arg;
    struct mb_coroutine_group group = {0};

    (void)err;
    start(fixture, &group, give_go);
    while (!fixture->go)
        mb_yield_if_due(fixture->scheduler);
    mb_coroutine_join(fixture->scheduler, &group);
    return 0;
}

START_TEST(a_computation_that_yields_lets_timers_fire)
{
    run(compute_until_go, "go ");
}
END_TEST

static void take_two_turns(void *arg, size_t index)
{
    struct fixture *fixture = arg;

    for (int turn = 0; turn < 2; turn++) {
        mb_semaphore_acquire(fixture->scheduler, &fixture->semaphore);
        mb_buf_printf(&fixture->trace, "%zu", index);
        mb_sleep(fixture->scheduler, 1);
        mb_semaphore_release(&fixture->semaphore);
    }
}

static int share_one_place(void *arg, struct mb_error *err)
{
    struct fixture *fixture = arg;

    (void)err;
    fixture->semaphore.free = 1;
    mb_for_each_index(fixture->scheduler, 3, 3, take_two_turns, fixture);
    mb_for_each_index(fixture->scheduler, 3, 1, take_two_turns, fixture);
    return 0;
}

START_TEST(a_semaphore_admits_in_order_of_arrival)
{
    run(share_one_place, "012012001122");
}
END_TEST

static void note_stack(void *arg)
{
    struct fixture *fixture = arg;
    intptr_t distance = (intptr_t)fixture->callers_frame - (intptr_t)__builtin_frame_address(0);

    mb_buf_add_str(&fixture->trace, distance > 0 && distance < 65536 ? "home " : "away ");
}

static int call_in_and_out(void *arg, struct mb_error *err)
{
    struct fixture *fixture = arg;

    (void)err;
    note_stack(fixture);
    mb_scheduler_call_out(fixture->scheduler, note_stack, fixture);
    note_stack(fixture);
    return 0;
}

START_TEST(a_call_out_runs_on_the_callers_stack)
{
    run(call_in_and_out, "away home away ");
}
END_TEST

Suite *coroutine_suite(void)
{
    return suite_of("coroutine",
                    (const TTest *[]){waiters_go_on_only_after_their_waker, cancelling_ends_a_sleep,
                                      a_computation_that_yields_lets_timers_fire,
                                      a_semaphore_admits_in_order_of_arrival,
                                      a_call_out_runs_on_the_callers_stack, NULL});
}
