/* src/strategy: how hosts move through a play under linear, free and host_pinned. */
#include "unit/fake_play.h"
#include "unit/suites.h"

#define TWO_TASKS "  tasks: [one: , two: ]\n"

#define BLOCK                                                                                      \
    "  tasks:\n"                                                                                   \
    "  - block: [one: , two: ]\n"                                                                  \
    "    rescue: [mend: ]\n"                                                                       \
    "    always: [tidy: ]\n"

#define HANDLERS                                                                                   \
    "  tasks:\n"                                                                                   \
    "  - {one: , notify: restart}\n"                                                               \
    "  - {two: , notify: restart}\n"                                                               \
    "  handlers:\n"                                                                                \
    "  - {name: restart, restart: }\n"

#define ALL_TWICE_OK "a: ok=2; b: ok=2; c: ok=2"

START_PLAY_TEST(linear_waits_for_the_slowest_host)
{
    play_start(PLAY TWO_TASKS);
    assert_running("a:one b:one c:one");
    play_finish("c:one b:one", OK);
    assert_events("c=ok b=ok");
    assert_running_and_finish("a:one", OK);
    assert_running_and_finish("a:two b:two c:two", OK);
    assert_recap(ALL_TWICE_OK);
    ck_assert_uint_eq(play_transport()->logins, 3);
}

START_PLAY_TEST(linear_gives_a_fork_to_the_next_host_as_soon_as_it_is_free)
{
    play_set(MB_CFG_FORKS, "2");
    play_start(PLAY TWO_TASKS);
    assert_running("a:one b:one");
    play_finish("b:one", OK);
    assert_running_and_finish("a:one c:one", OK);
    assert_running_and_finish("a:two b:two", OK);
    assert_running_and_finish("c:two", OK);
    assert_recap(ALL_TWICE_OK);
}

START_PLAY_TEST(linear_goes_on_without_failed_and_unreachable_hosts)
{
    play_transport()->unreachable = "c";
    play_start(PLAY TWO_TASKS PLAY "  tasks: [three: ]\n");
    assert_running("a:one b:one");
    play_finish("a:one", FAILED);
    play_finish("b:one", OK);
    assert_running_and_finish("b:two", OK);
    assert_running_and_finish("b:three", OK);
    assert_recap("a: failed=1; b: ok=3; c: unreachable=1");
}

START_PLAY_TEST(linear_ends_a_batch_before_the_next_and_stops_at_a_lost_one)
{
    play_start(PLAY "  serial: 1\n" TWO_TASKS);
    assert_running_and_finish("a:one", OK);
    assert_running_and_finish("a:two", OK);
    assert_running_and_finish("b:one", FAILED);
    assert_events("a=ok a=ok b=failed halted");
    assert_recap("a: ok=2; b: failed=1");
}

START_PLAY_TEST(linear_heeds_run_once_and_throttle)
{
    play_start(PLAY "  tasks:\n"
                    "  - {one: , run_once: true, register: said}\n"
                    "  - {two: , throttle: 2, environment: {ITEM: '{{ said.text }}'}}\n");
    assert_running_and_finish("a:one", "{\"text\": \"x\"}");
    assert_running_and_finish("a:two(x) b:two(x)", OK);
    assert_running_and_finish("c:two(x)", OK);
    assert_recap("a: ok=2; b: ok=1; c: ok=1");
}

START_PLAY_TEST(linear_lets_a_task_end_everywhere_before_a_fatal_error_stops_all)
{
    play_start(PLAY "  any_errors_fatal: true\n" TWO_TASKS);
    assert_running("a:one b:one c:one");
    play_finish("a:one", FAILED);
    assert_running_and_finish("b:one c:one", OK);
    assert_events("a=failed b=ok c=ok halted");
    assert_recap("a: failed=1; b: ok=1; c: ok=1");
}

START_PLAY_TEST(linear_rescues_in_step)
{
    play_start(PLAY BLOCK "  - three:\n");
    assert_running("a:one b:one c:one");
    play_finish("a:one b:one", FAILED);
    play_finish("c:one", OK);
    assert_running_and_finish("c:two", OK);
    assert_running("a:mend b:mend");
    play_finish("a:mend", OK);
    play_finish("b:mend", FAILED);
    assert_running_and_finish("a:tidy b:tidy c:tidy", OK);
    assert_running_and_finish("a:three c:three", OK);
    assert_recap("a: ok=3 rescued=1; b: ok=1 failed=1 rescued=1; c: ok=4");
}

/* Both a and b notify the handler. Then a does so again, and b fails. */
static void notify_and_fail(void)
{
    assert_running("a:one b:one c:one");
    play_finish("a:one b:one", CHANGED);
    play_finish("c:one", OK);
    assert_running("a:two b:two c:two");
    play_finish("a:two", CHANGED);
    play_finish("b:two", FAILED);
    play_finish("c:two", OK);
}

START_PLAY_TEST(a_handler_runs_once_where_a_host_changed_and_did_not_fail)
{
    play_start(PLAY HANDLERS);
    notify_and_fail();
    assert_running_and_finish("a:restart", OK);
    assert_recap("a: ok=3 changed=2; b: ok=1 changed=1 failed=1; c: ok=2");
}

START_PLAY_TEST(force_handlers_includes_failed_hosts)
{
    play_start(PLAY "  force_handlers: true\n" HANDLERS);
    notify_and_fail();
    assert_running_and_finish("a:restart b:restart", OK);
    assert_recap("a: ok=3 changed=2; b: ok=2 changed=1 failed=1; c: ok=2");
}

START_PLAY_TEST(handlers_are_flushed_in_the_order_that_they_are_written)
{
    play_start(PLAY "  tasks:\n"
                    "  - {one: , notify: [tidy, restart]}\n"
                    "  - meta: flush_handlers\n"
                    "  - two:\n"
                    "  handlers: [{name: restart, restart: }, {name: tidy, tidy: }]\n");
    assert_running_and_finish("a:one b:one c:one", CHANGED);
    assert_running_and_finish("a:restart b:restart c:restart", OK);
    assert_running_and_finish("a:tidy b:tidy c:tidy", OK);
    assert_running_and_finish("a:two b:two c:two", OK);
    assert_recap("a: ok=4 changed=1; b: ok=4 changed=1; c: ok=4 changed=1");
}

#define FREE PLAY "  strategy: free\n"

START_PLAY_TEST(free_leaves_a_slow_host_behind_until_the_play_ends)
{
    play_start(FREE TWO_TASKS PLAY "  tasks: [three: ]\n");
    assert_running("a:one b:one c:one");
    play_finish("b:one c:one", OK);
    assert_running("a:one b:two c:two");
    play_finish("b:two c:two", OK);
    assert_running_and_finish("a:one", OK);
    assert_running_and_finish("a:two", OK);
    assert_running_and_finish("a:three b:three c:three", OK);
    assert_recap("a: ok=3; b: ok=3; c: ok=3");
}

START_PLAY_TEST(free_has_hosts_take_turns_at_the_forks)
{
    play_set(MB_CFG_FORKS, "2");
    play_start(FREE TWO_TASKS);
    assert_running("a:one b:one");
    play_finish("b:one", OK);
    assert_running("a:one c:one");
    play_finish("c:one", OK);
    assert_running_and_finish("a:one b:two", OK);
    assert_running_and_finish("a:two c:two", OK);
    assert_recap(ALL_TWICE_OK);
}

START_PLAY_TEST(free_throttles_hosts_that_come_to_a_task_at_different_times)
{
    play_start(FREE "  tasks: [one: , {two: , throttle: 1}]\n");
    assert_running("a:one b:one c:one");
    play_finish("c:one", OK);
    assert_running("a:one b:one c:two");
    play_finish("b:one", OK);
    assert_running("a:one c:two");
    play_finish("c:two", OK);
    assert_running_and_finish("a:one b:two", OK);
    assert_running_and_finish("a:two", OK);
    assert_recap(ALL_TWICE_OK);
}

START_PLAY_TEST(free_rescues_one_host_while_the_others_go_on)
{
    play_start(FREE BLOCK);
    assert_running("a:one b:one c:one");
    play_finish("a:one", FAILED);
    play_finish("b:one", OK);
    assert_running_and_finish("a:mend b:two c:one", OK);
    assert_running_and_finish("a:tidy b:tidy c:two", OK);
    assert_running_and_finish("c:tidy", OK);
    assert_recap("a: ok=2 rescued=1; b: ok=3; c: ok=3");
}

START_PLAY_TEST(free_runs_a_hosts_handlers_without_waiting_for_the_others)
{
    play_start(FREE HANDLERS);
    assert_running("a:one b:one c:one");
    play_finish("a:one", CHANGED);
    assert_running("a:two b:one c:one");
    play_finish("a:two b:one", CHANGED);
    assert_running_and_finish("a:restart b:two c:one", OK);
    assert_running_and_finish("b:restart c:two", OK);
    assert_recap("a: ok=3 changed=2; b: ok=3 changed=1; c: ok=2");
}

#define PINNED PLAY "  strategy: host_pinned\n"

START_PLAY_TEST(host_pinned_starts_a_host_only_when_another_has_ended_the_play)
{
    play_set(MB_CFG_FORKS, "2");
    play_start(PINNED HANDLERS);
    assert_running("a:one b:one");
    play_finish("b:one", CHANGED);
    assert_running("a:one b:two");
    play_finish("b:two", OK);
    assert_running("a:one b:restart");
    play_finish("b:restart", OK);
    assert_running_and_finish("a:one c:one", OK);
    assert_running_and_finish("a:two c:two", OK);
    assert_recap("a: ok=2; b: ok=3 changed=1; c: ok=2");
}

START_PLAY_TEST(host_pinned_passes_on_the_fork_of_a_lost_host)
{
    play_set(MB_CFG_FORKS, "1");
    play_transport()->unreachable = "b";
    play_start(PINNED TWO_TASKS);
    assert_running_and_finish("a:one", FAILED);
    assert_running_and_finish("c:one", OK);
    assert_running_and_finish("c:two", OK);
    assert_recap("a: failed=1; b: unreachable=1; c: ok=2");
}

static const char *const strategies[] = {"linear", "free", "host_pinned"};

static void cancel_in_a_block(const void *strategy)
{
    play_set(MB_CFG_STRATEGY, strategy);
    play_set(MB_CFG_FORKS, "2");
    play_start(PLAY BLOCK);
    assert_running("a:one b:one");
    play_cancel();
    assert_recap("a: failed=1; b: failed=1");
    ck_assert_uint_eq(play_transport()->logins, 2);
}

START_TEST(cancelling_starts_no_waiting_host_and_no_rescue)
{
    for (size_t i = 0; i < MB_COUNT(strategies); i++)
        with_fake_hosts(cancel_in_a_block, strategies[i]);
}

struct cancellation {
    const char *strategy;
    unsigned turn;
    bool *came_too_late;
};

/* The module `two` fails, and the others change something. */
static void finish_what_is_running(void)
{
    mb_auto_strv struct mb_strv tasks = {0};

    fake_transport_list_held(play_transport(), &tasks);
    for (size_t i = 0; i < tasks.count; i++)
        play_finish(tasks.items[i], strstr(tasks.items[i], ":two") ? FAILED : CHANGED);
}

static void cancel_at_a_turn(const void *arg)
{
    const struct cancellation *cancellation = arg;

    play_set(MB_CFG_STRATEGY, cancellation->strategy);
    play_set(MB_CFG_FORKS, "2");
    play_start(PLAY "  tasks:\n"
                    "  - {one: , loop: [x, y], register: said, notify: restart}\n"
                    "  - block: [{two: , retries: 1, delay: 0, throttle: 1}]\n"
                    "    rescue: [{mend: , delegate_to: a}]\n"
                    "    always: [tidy: ]\n"
                    "  handlers: [{name: restart, restart: }]\n");
    for (unsigned turn = 0; turn < cancellation->turn; turn++) {
        finish_what_is_running();
        if ((*cancellation->came_too_late = !play_turn())) {
            assert_recap("a: ok=4 changed=4 rescued=1; b: ok=4 changed=4 rescued=1; "
                         "c: ok=4 changed=4 rescued=1");
            return;
        }
    }
    play_cancel();
    play_await_recap();
    assert_running("");
}

START_TEST(a_run_that_is_cancelled_at_any_turn_of_the_loop_leaves_nothing)
{
    for (size_t i = 0; i < MB_COUNT(strategies); i++) {
        bool too_late = false;

        for (unsigned turn = 0; !too_late; turn++)
            with_fake_hosts(cancel_at_a_turn,
                            &(struct cancellation){strategies[i], turn, &too_late});
    }
}

Suite *strategy_suite(void)
{
    return suite_of("strategy",
                    (const TTest *const[]){
                        linear_waits_for_the_slowest_host,
                        linear_gives_a_fork_to_the_next_host_as_soon_as_it_is_free,
                        linear_goes_on_without_failed_and_unreachable_hosts,
                        linear_ends_a_batch_before_the_next_and_stops_at_a_lost_one,
                        linear_heeds_run_once_and_throttle,
                        linear_lets_a_task_end_everywhere_before_a_fatal_error_stops_all,
                        linear_rescues_in_step,
                        a_handler_runs_once_where_a_host_changed_and_did_not_fail,
                        force_handlers_includes_failed_hosts,
                        handlers_are_flushed_in_the_order_that_they_are_written,
                        free_leaves_a_slow_host_behind_until_the_play_ends,
                        free_has_hosts_take_turns_at_the_forks,
                        free_throttles_hosts_that_come_to_a_task_at_different_times,
                        free_rescues_one_host_while_the_others_go_on,
                        free_runs_a_hosts_handlers_without_waiting_for_the_others,
                        host_pinned_starts_a_host_only_when_another_has_ended_the_play,
                        host_pinned_passes_on_the_fork_of_a_lost_host,
                        cancelling_starts_no_waiting_host_and_no_rescue,
                        a_run_that_is_cancelled_at_any_turn_of_the_loop_leaves_nothing,
                        NULL,
                    });
}
