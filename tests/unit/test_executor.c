/* src/executor: one task on one host, over a fake transport. */
#include "unit/fake_play.h"
#include "unit/suites.h"

#define TASKS "- hosts: a\n  gather_facts: false\n  tasks:\n"
#define ON_EACH_ITEM "    environment: {ITEM: '{{ item }}'}\n"

#define READY "{\"ready\": true}"
#define NOT_READY "{\"ready\": false}"

START_PLAY_TEST(a_result_is_counted_by_what_the_module_said)
{
    play_start(TASKS "  - one:\n"
                     "  - two:\n"
                     "  - three:\n"
                     "  - tidy:\n");
    assert_running_and_finish("a:one", OK);
    assert_running_and_finish("a:two", CHANGED);
    assert_running_and_finish("a:three", "{\"skipped\": true}");
    assert_running_and_finish("a:tidy", "not JSON");
    assert_events("a=ok a=changed a=skipped a=failed halted");
    assert_recap("a: ok=2 changed=1 failed=1 skipped=1");
}

START_PLAY_TEST(a_task_that_is_skipped_or_cannot_be_evaluated_needs_no_login)
{
    play_start(TASKS "  - {one: , when: false}\n"
                     "  - {one: , loop: []}\n"
                     "  - {one: , loop: '{{ absent }}', when: false}\n"
                     "  - one: {name: '{{ absent }}'}\n");
    assert_recap("a: failed=1 skipped=3");
    ck_assert_ptr_nonnull(strstr(play_last_result("msg"), "absent"));
    ck_assert_uint_eq(play_transport()->logins, 0);
}

START_PLAY_TEST(conditions_overrule_the_module)
{
    play_start(TASKS "  - {one: , changed_when: false}\n"
                     "  - {two: , failed_when: false}\n"
                     "  - {three: , register: said, failed_when: said.ready}\n");
    assert_running_and_finish("a:one", CHANGED);
    assert_running_and_finish("a:two", FAILED);
    assert_running_and_finish("a:three", READY);
    assert_events("a=ok a=ok a=failed halted");
}

START_PLAY_TEST(what_is_registered_is_data_for_the_next_task)
{
    play_start(TASKS "  - {one: , register: said}\n"
                     "  - {two: , environment: {ITEM: '{{ said.text }}'}}\n");
    assert_running_and_finish("a:one", "{\"text\": \"{{inventory_hostname}}\"}");
    assert_running_and_finish("a:two({{inventory_hostname}})", OK);
    assert_recap("a: ok=2");
}

START_PLAY_TEST(a_delegated_task_runs_there_and_counts_here)
{
    play_start(TASKS "  - one:\n"
                     "    delegate_to: '{{ item }}'\n"
                     "    loop: [c, b]\n");
    assert_running_and_finish("c:one", OK);
    assert_running_and_finish("b:one", CHANGED);
    assert_recap("a: ok=1 changed=1");
}

START_PLAY_TEST(items_run_one_by_one_and_are_reported_as_they_end)
{
    play_start(TASKS "  - one:\n"
                     "    loop: [x, y, z]\n" ON_EACH_ITEM);
    assert_running_and_finish("a:one(x)", OK);
    assert_events("a[x]=ok");
    assert_running_and_finish("a:one(y)", CHANGED);
    assert_running_and_finish("a:one(z)", OK);
    assert_events("a[y]=changed a[z]=ok a=changed");
    assert_recap("a: ok=1 changed=1");
    ck_assert_uint_eq(play_transport()->stream_count, 1);
}

START_PLAY_TEST(a_failed_item_fails_the_task_once_the_others_have_run)
{
    play_start(TASKS "  - one:\n"
                     "    loop: [x, y]\n" ON_EACH_ITEM "  - two:\n");
    assert_running_and_finish("a:one(x)", FAILED);
    assert_running_and_finish("a:one(y)", OK);
    assert_events("a[x]=failed a[y]=ok a=failed halted");
    assert_recap("a: failed=1");
}

START_PLAY_TEST(break_when_ends_a_loop)
{
    play_start(TASKS "  - one:\n"
                     "    loop: [x, y, z]\n"
                     "    register: said\n"
                     "    loop_control: {break_when: said.ready}\n" ON_EACH_ITEM);
    assert_running_and_finish("a:one(x)", NOT_READY);
    assert_running_and_finish("a:one(y)", READY);
    assert_events("a[x]=ok a[y]=ok a=ok");
}

START_PLAY_TEST(no_log_hides_an_items_label)
{
    play_start(TASKS "  - {one: , loop: [secret], no_log: true}\n");
    assert_running_and_finish("a:one", OK);
    assert_events("a[]=ok a=ok");
}

#define UNTIL_READY "    register: said\n    until: said.ready\n"

START_PLAY_TEST(a_task_is_tried_until_its_condition_holds)
{
    play_start(TASKS "  - one:\n" UNTIL_READY "    retries: 5\n"
                     "    delay: 0\n");
    assert_running_and_finish("a:one", NOT_READY);
    assert_running_and_finish("a:one", NOT_READY);
    assert_running_and_finish("a:one", READY);
    assert_events("a~5 a~4 a=ok");
    ck_assert_str_eq(play_last_result("attempts"), "3");
}

START_PLAY_TEST(a_task_fails_when_its_retries_are_used_up)
{
    play_start(TASKS "  - one:\n" UNTIL_READY "    retries: 2\n"
                     "    delay: 0\n");
    for (int attempt = 0; attempt < 3; attempt++)
        assert_running_and_finish("a:one", NOT_READY);
    assert_events("a~2 a~1 a=failed halted");
}

START_PLAY_TEST(each_item_has_retries_of_its_own)
{
    play_start(TASKS "  - one:\n"
                     "    loop: [x, y]\n"
                     "    retries: 1\n"
                     "    delay: 0\n" ON_EACH_ITEM);
    assert_running_and_finish("a:one(x)", FAILED);
    assert_running_and_finish("a:one(x)", OK);
    assert_running_and_finish("a:one(y)", FAILED);
    assert_running_and_finish("a:one(y)", OK);
    assert_events("a~1 a[x]=ok a~1 a[y]=ok a=ok");
}

START_PLAY_TEST(ignore_errors_does_not_cover_an_unreachable_host)
{
    play_transport()->unreachable = "b";
    play_start(TASKS "  - {one: , ignore_errors: true}\n"
                     "  - {two: , delegate_to: b, ignore_unreachable: true}\n"
                     "  - {three: , delegate_to: b, ignore_errors: true}\n"
                     "  - tidy:\n");
    assert_running_and_finish("a:one", FAILED);
    assert_recap("a: ok=2 unreachable=1 ignored=2");
}

START_PLAY_TEST(a_cancelled_loop_starts_no_further_item_and_is_not_ignored)
{
    play_start(TASKS "  - one:\n"
                     "    loop: [x, y, z]\n"
                     "    ignore_errors: true\n" ON_EACH_ITEM);
    assert_running_and_finish("a:one(x)", OK);
    assert_running("a:one(y)");
    play_cancel();
    assert_events("a[x]=ok a[y]=failed a=failed");
    assert_recap("a: failed=1");
    ck_assert_str_eq(mb_buf_str(&play_transport()->requests), "1:run 1:run ");
}

START_PLAY_TEST(cancelling_ends_the_delay_before_a_retry)
{
    play_start(TASKS "  - {one: , retries: 1, delay: 3600}\n");
    assert_running_and_finish("a:one", FAILED);
    assert_events("a~1");
    assert_running("");
    play_cancel();
    assert_recap("a: failed=1");
}

START_PLAY_TEST(cancelling_ends_the_pause_between_items)
{
    play_start(TASKS "  - {one: , loop: [x, y], loop_control: {pause: 3600}}\n");
    assert_running_and_finish("a:one", OK);
    assert_events("a[x]=ok");
    assert_running("");
    play_cancel();
    assert_recap("a: failed=1");
}

Suite *executor_suite(void)
{
    return suite_of("executor", (const TTest *const[]){
                                    a_result_is_counted_by_what_the_module_said,
                                    a_task_that_is_skipped_or_cannot_be_evaluated_needs_no_login,
                                    conditions_overrule_the_module,
                                    what_is_registered_is_data_for_the_next_task,
                                    a_delegated_task_runs_there_and_counts_here,
                                    items_run_one_by_one_and_are_reported_as_they_end,
                                    a_failed_item_fails_the_task_once_the_others_have_run,
                                    break_when_ends_a_loop,
                                    no_log_hides_an_items_label,
                                    a_task_is_tried_until_its_condition_holds,
                                    a_task_fails_when_its_retries_are_used_up,
                                    each_item_has_retries_of_its_own,
                                    ignore_errors_does_not_cover_an_unreachable_host,
                                    a_cancelled_loop_starts_no_further_item_and_is_not_ignored,
                                    cancelling_ends_the_delay_before_a_retry,
                                    cancelling_ends_the_pause_between_items,
                                    NULL,
                                });
}
