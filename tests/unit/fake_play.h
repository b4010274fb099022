/* Runs a playbook on the fake hosts a, b and c, in step with a test. A module lasts until the test
 * says what it returns, so the test alone decides which host is slow, and nothing depends on time.
 *
 * The modules are named one, two, three, mend, tidy and restart. A task that is running on a host
 * is written "a:one", or "a:one(x)" if its environment has ITEM=x. Lists of those are sorted, and
 * separated by spaces.
 */
#ifndef MB_TESTS_FAKE_PLAY_H
#define MB_TESTS_FAKE_PLAY_H

#include "config/config.h"
#include "unit/fake_transport.h"

#define PLAY "- hosts: all\n  gather_facts: false\n"

#define OK "{}"
#define CHANGED "{\"changed\": true}"
#define FAILED "{\"failed\": true, \"msg\": \"broken\"}"

/* Calls `body` in a coroutine, from which the functions below may be used. Afterwards no stream or
 * handle may be open, and under LeakSanitizer nothing may be allocated. */
void with_fake_hosts(void (*body)(const void *arg), const void *arg);

/* Check's START_TEST, for such a body. */
#define START_PLAY_TEST(name)                                                                      \
    static void name##_body(const void *unused);                                                   \
    START_TEST(name)                                                                               \
    {                                                                                              \
        with_fake_hosts(name##_body, NULL);                                                        \
    }                                                                                              \
    static void name##_body(__attribute__((unused)) const void *unused)

struct fake_transport *play_transport(void);

/* Settings come before play_start(). */
void play_set(enum mb_setting setting, const char *value);
void play_start(const char *playbook);
void play_cancel(void);

/* Lets the loop turn once. False if the run has ended. */
bool play_turn(void);

/* Ends some of the tasks that are running; each prints `output`. */
void play_finish(const char *tasks, const char *output);

/* Waits until these tasks are running, and sees that no other starts. */
#define assert_running(tasks) ck_assert_str_eq(play_await_tasks(tasks), tasks)

#define assert_running_and_finish(tasks, output)                                                   \
    do {                                                                                           \
        assert_running(tasks);                                                                     \
        play_finish(tasks, output);                                                                \
    } while (0)

/* Waits until the run has told its caller this much since the last such check: "a=ok" for a result,
 * "a[x]=ok" for an item, "a~2" for a retry with two left, "halted", and "error: WHY". */
#define assert_events(events) ck_assert_str_eq(play_await_events(events), events)

/* Waits for the run to end. A recap reads "a: ok=2 changed=1; b: failed=1". */
#define assert_recap(recap) ck_assert_str_eq(play_await_recap(), recap)

/* These give what was last seen, which lasts until the next call. */
const char *play_await_tasks(const char *tasks);
const char *play_await_events(const char *events);
const char *play_await_recap(void);

/* A member of the last result that was reported, as text; or "". */
const char *play_last_result(const char *key);

#endif
