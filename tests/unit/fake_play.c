#include "unit/fake_play.h"

#include "action/run_vars.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "inventory/inventory.h"
#include "strategy/playbook_executor.h"

#include <check.h>

/* Nothing in the fake takes time, so these bring all to rest unless a template is with Jinja. */
#define TURNS_TO_SETTLE 50
#define PATIENCE_MS 60000

static struct fixture {
    char dir[32];
    uv_loop_t loop;
    uv_idle_t turning;
    struct mb_wait_queue turned;
    struct fake_transport fake;
    struct mb_config *config;
    struct mb_inventory *inventory;
    struct mb_runtime *runtime;
    struct mb_scheduler *scheduler;
    void (*body)(const void *arg);
    const void *arg;

    const char *playbook;
    struct mb_coroutine_group run;
    struct mb_strv events;
    struct mb_buf recap, seen;
    json_t *last_result;
} the;

static const struct mb_log no_log;

static void on_retry(void *context, const struct mb_report *report, unsigned retries_left)
{
    (void)context;
    mb_strv_adopt(&the.events, mb_format("%s~%u", report->host, retries_left));
}

static void on_item(void *context, const struct mb_report *report)
{
    const char *label = report->label ? json_string_value(report->label) : "";

    (void)context;
    mb_strv_adopt(&the.events, mb_format("%s[%s]=%s", report->host, label,
                                         mb_status_name(report->result->status)));
}

static void on_result(void *context, const struct mb_report *report)
{
    (void)context;
    mb_strv_adopt(&the.events,
                  mb_format("%s=%s", report->host, mb_status_name(report->result->status)));
    json_decref(the.last_result);
    the.last_result = json_deep_copy(report->result->value);
}

static void on_halted(void *context, const char *reason)
{
    (void)context, (void)reason;
    mb_strv_add(&the.events, "halted");
}

static void add_count(const char *name, size_t count)
{
    if (count)
        mb_buf_printf(&the.recap, " %s=%zu", name, count);
}

static void on_recap(void *context, const char *host, const struct mb_recap *tally)
{
    (void)context;
    mb_buf_printf(&the.recap, "%s%s:", the.recap.len ? "; " : "", host);
    add_count("ok", tally->ok);
    add_count("changed", tally->changed);
    add_count("unreachable", tally->unreachable);
    add_count("failed", tally->failed);
    add_count("skipped", tally->skipped);
    add_count("rescued", tally->rescued);
    add_count("ignored", tally->ignored);
}

static mb_waits void load(struct mb_playbook *playbook)
{
    mb_auto_free char *path = mb_path_join(the.dir, "site.yml");
    mb_auto_strv struct mb_strv refusals = {0};
    struct mb_error err;
    int status =
        mb_playbook_load_text(playbook, path, the.playbook, strlen(the.playbook), &refusals, &err);

    ck_assert_msg(status == 0, "%s", err.message);
    ck_assert_msg(!refusals.count, "%s", refusals.count ? refusals.items[0] : "");
}

static mb_waits void run_playbook(void *unused)
{
    static const struct mb_play_events events = {.retry = on_retry,
                                                 .item = on_item,
                                                 .result = on_result,
                                                 .halted = on_halted,
                                                 .recap = on_recap};
    enum mb_play_outcome outcome;
    struct mb_error err;
    json_auto_t *run_vars = mb_run_vars(the.config, &(struct mb_strv){0}, NULL, false, &err);
    struct mb_run_options options = {.config = the.config,
                                     .inventory = the.inventory,
                                     .templar = mb_runtime_templar(the.runtime),
                                     .runtime = the.runtime,
                                     .log = &no_log,
                                     .run_vars = run_vars};
    struct mb_playbook *playbook = mb_playbook_new(&options, &events, unused, &err);

    ck_assert_ptr_nonnull(playbook);
    load(playbook);
    if (mb_playbook_run(playbook, &outcome, &err) < 0)
        mb_strv_adopt(&the.events, mb_format("error: %s", err.message));
    mb_playbook_free(playbook);
}

struct fake_transport *play_transport(void)
{
    return &the.fake;
}

void play_set(enum mb_setting setting, const char *value)
{
    struct mb_error err;

    ck_assert_msg(mb_config_set(the.config, setting, value, &err) == 0, "%s", err.message);
}

void play_start(const char *playbook)
{
    struct mb_error err;

    the.playbook = playbook;
    ck_assert_int_eq(mb_coroutine_start(the.scheduler, &the.run, run_playbook, NULL, &err), 0);
}

void play_cancel(void)
{
    mb_runtime_cancel(the.runtime);
}

static void on_turn(uv_idle_t *turning)
{
    uv_idle_stop(turning);
    mb_wake_all(&the.turned);
}

bool play_turn(void)
{
    uv_idle_start(&the.turning, on_turn);
    mb_wait(the.scheduler, &the.turned);
    return the.run.running > 0;
}

void play_finish(const char *tasks, const char *output)
{
    mb_auto_strv struct mb_strv each = {0};

    mb_strv_split(&each, tasks, " ");
    for (size_t i = 0; i < each.count; i++)
        fake_transport_finish(&the.fake, each.items[i], output);
}

static const char *joined(const struct mb_strv *words)
{
    mb_buf_truncate(&the.seen, 0);
    mb_strv_join(words, " ", &the.seen);
    return mb_buf_str(&the.seen);
}

static const char *see_tasks(void)
{
    mb_auto_strv struct mb_strv tasks = {0};

    fake_transport_list_held(&the.fake, &tasks);
    mb_strv_sort(&tasks);
    return joined(&tasks);
}

static const char *see_events(void)
{
    return joined(&the.events);
}

static const char *see_run(void)
{
    return the.run.running ? "running" : "ended";
}

static mb_waits const char *await(const char *(*see)(void), const char *wanted)
{
    double deadline_ms = mb_now_ms() + PATIENCE_MS;
    struct mb_wait_queue nothing = {0};

    while (!mb_streq(see(), wanted) && the.run.running && mb_now_ms() < deadline_ms)
        mb_wait_until(the.scheduler, &nothing, mb_now_ms() + 1);
    for (int turn = 0; turn < TURNS_TO_SETTLE && play_turn(); turn++)
        ;
    return see();
}

const char *play_await_tasks(const char *tasks)
{
    return await(see_tasks, tasks);
}

const char *play_await_events(const char *events)
{
    const char *seen = await(see_events, events);

    mb_strv_free(&the.events);
    return seen;
}

const char *play_await_recap(void)
{
    await(see_run, "ended");
    ck_assert_msg(!the.run.running, "the run goes on, with \"%s\"", see_tasks());
    return mb_buf_str(&the.recap);
}

const char *play_last_result(const char *key)
{
    const json_t *value = json_object_get(the.last_result, key);

    mb_buf_truncate(&the.seen, 0);
    if (value)
        mb_json_add_str(&the.seen, value);
    return mb_buf_str(&the.seen);
}

/* Scripts, since those can be packed where there is no Ansible. */
static void write_modules(void)
{
    static const char *const names[] = {"one", "two", "three", "mend", "tidy", "restart"};
    static const char script[] = "#!/bin/sh\n# WANT_JSON\n";
    struct mb_error err;

    ck_assert_ptr_nonnull(mkdtemp(the.dir));
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        mb_auto_free char *path = mb_path_join(the.dir, names[i]);

        ck_assert_int_eq(mb_write_file(path, script, sizeof script - 1, 0600, &err), 0);
    }
    play_set(MB_CFG_LIBRARY, the.dir);
}

static void set_up(void)
{
    struct mb_runtime_hooks hooks = {.log = &no_log, .transport = &the.fake.ops};
    mb_auto_strv struct mb_strv sources = {0};
    struct mb_error err;

    ck_assert_int_eq(uv_loop_init(&the.loop), 0);
    uv_idle_init(&the.loop, &the.turning);
    fake_transport_init(&the.fake);
    the.fake.holds_payloads = true;
    ck_assert_ptr_nonnull(the.config = mb_config_new(&err));
    write_modules();
    mb_strv_add(&sources, "a,b,c");
    the.inventory = mb_inventory_load(
        the.config, &(struct mb_inventory_options){.sources = &sources, .log = &no_log}, &err);
    ck_assert_ptr_nonnull(the.inventory);
    ck_assert_ptr_nonnull(the.runtime = mb_runtime_new(&the.loop, the.config, &hooks, &err));
    the.scheduler = mb_runtime_scheduler(the.runtime);
}

static void tear_down(void)
{
    struct mb_error err;

    uv_close((uv_handle_t *)&the.turning, NULL);
    mb_runtime_free(the.runtime);
    uv_run(&the.loop, UV_RUN_DEFAULT);
    fake_transport_free(&the.fake);
    ck_assert_int_eq(uv_loop_close(&the.loop), 0);
    mb_inventory_free(the.inventory);
    mb_config_free(the.config);
    mb_strv_free(&the.events);
    mb_buf_free(&the.recap);
    mb_buf_free(&the.seen);
    json_decref(the.last_result);
    ck_assert_int_eq(mb_remove_tree(the.dir, &err), 0);
    the = (struct fixture){0}; /* what it points to would not count as leaked */
}

static mb_waits int run_body(void *unused, struct mb_error *err)
{
    (void)unused, (void)err;
    the.body(the.arg);
    play_await_recap();
    return 0;
}

void with_fake_hosts(void (*body)(const void *arg), const void *arg)
{
    struct mb_error err;

    the = (struct fixture){.dir = "/tmp/modball-test-XXXXXX", .body = body, .arg = arg};
    set_up();
    ck_assert_int_eq(mb_scheduler_run(the.scheduler, run_body, NULL, &err), 0);
    tear_down();
}
