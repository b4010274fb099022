/* src/host, mostly over a fake transport. */
#include "host/engine.h"
#include "unit/fake_transport.h"
#include "unit/suites.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define HOSTS 24
#define LONG_ENOUGH_TO_DIE_MS 600

static uv_loop_t loop;
static struct fake_transport fake;
static struct mb_engine *engine;
static struct mb_target hosts[HOSTS], as_root, as_frank;
static unsigned warnings;

struct task {
    struct mb_request *request;
    const struct mb_outcome *outcome;
};

static void on_done(void *owner, const struct mb_outcome *outcome)
{
    struct task *task = owner;

    ck_assert_ptr_null(task->outcome);
    task->outcome = outcome;
}

static void count_warning(void *context, enum mb_log_level level, const char *host,
                          const char *line)
{
    (void)context, (void)level, (void)host, (void)line;
    warnings++;
}

static void start_over(const struct mb_transport_ops *transport, unsigned room_for_links)
{
    static const struct mb_log log = {.write = count_warning};
    static char names[HOSTS][16];
    struct rlimit files;
    struct mb_error err;

    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = 64 + 7 * room_for_links;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &files), 0);
    for (int i = 0; i < HOSTS; i++) {
        snprintf(names[i], sizeof names[i], "h%d", i);
        hosts[i] = (struct mb_target){.endpoint = {.name = names[i], .timeout = 1}};
    }
    as_root = as_frank = hosts[0];
    as_root.become = (struct mb_become){.method = MB_BECOME_SUDO};
    as_frank.become = (struct mb_become){.method = MB_BECOME_SUDO, .user = "frank"};
    warnings = 0;
    uv_loop_init(&loop);
    fake_transport_init(&fake);
    engine = mb_engine_new(
        &(struct mb_engine_settings){.loop = &loop, .log = &log, .transport = transport}, &err);
    ck_assert_ptr_nonnull(engine);
}

static void start(unsigned room_for_links)
{
    start_over(&fake.ops, room_for_links);
}

static void stop(void)
{
    mb_engine_free(engine);
    fake_transport_free(&fake);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

/* By default the job is a shell command on the first host. */
static void submit(struct task *task, struct mb_job job)
{
    static const struct mb_job_events events = {.done = on_done};
    struct mb_error err;

    job.kind = job.kind ? job.kind : MB_JOB_SHELL;
    job.command = job.command ? job.command : "true";
    job.target = job.target ? job.target : &hosts[0];
    job.events = &events;
    job.owner = task;
    job.max_output = MB_MIB;
    *task = (struct task){.request = mb_engine_submit(engine, &job, &err)};
    ck_assert_ptr_nonnull(task->request);
}

static const char *error_of(struct task *task)
{
    while (!task->outcome)
        uv_run(&loop, UV_RUN_ONCE);
    return task->outcome->error ? task->outcome->error->message : "";
}

static void finish(struct task *task, const char *error)
{
    ck_assert_str_eq(error_of(task), error);
    mb_request_free(task->request);
}

static void run(struct mb_job job)
{
    struct task task;

    submit(&task, job);
    finish(&task, "");
}

static void run_on(const struct mb_target *target)
{
    run((struct mb_job){.target = target});
}

static struct mb_request *make_tempdir(const struct mb_target *target)
{
    static struct task task;

    submit(&task, (struct mb_job){.kind = MB_JOB_MKTEMP, .target = target});
    ck_assert_str_eq(error_of(&task), "");
    ck_assert_ptr_nonnull(strstr(task.outcome->tempdir, "/tmp/modball-task-0-1-"));
    return task.request;
}

/* Nothing in the fake takes time, so a few turns of the loop bring all to rest. */
static void settle(void)
{
    for (int i = 0; i < 50; i++)
        uv_run(&loop, UV_RUN_NOWAIT);
}

static void assert_requests(const char *expected)
{
    settle();
    ck_assert_str_eq(mb_buf_str(&fake.requests), expected);
    mb_buf_truncate(&fake.requests, 0);
}

/* Each task goes to every host, `forks` at a time. */
static void play(int first, int count, int tasks, int forks)
{
    struct task running[HOSTS];

    while (tasks--) {
        for (int i = 0; i < count + forks; i++) {
            if (i >= forks)
                finish(&running[i - forks], "");
            if (i < count)
                submit(&running[i], (struct mb_job){.target = &hosts[first + i]});
        }
    }
}

START_TEST(a_cycle_of_hosts_keeps_most_of_its_links)
{
    static const int forks[] = {1, 5, 12};

    for (size_t i = 0; i < MB_COUNT(forks); i++) {
        start(11);
        play(0, 12, 5, forks[i]);
        ck_assert_uint_le(fake.logins, 12 + 4 * 2); /* two more for each later task */
        settle();
        ck_assert_uint_eq(fake.open_streams, 11);
        stop();
    }
}

START_TEST(the_links_of_past_batches_make_way)
{
    start(11);
    for (int first = 0; first < HOSTS; first += 6)
        play(first, 6, 10, 1);
    ck_assert_uint_le(fake.logins, 2 * HOSTS);
    stop();
}

START_TEST(a_login_has_at_most_eight_links)
{
    struct task tasks[10];

    start(100);
    for (size_t i = 0; i < MB_COUNT(tasks); i++)
        submit(&tasks[i], (struct mb_job){.command = i < 8 ? "hang" : "true"});
    settle();
    ck_assert(fake.logins == 1 && fake.open_streams == 8 && !tasks[8].outcome);

    mb_request_cancel(tasks[9].request);
    finish(&tasks[9], "the task was cancelled before it started");
    mb_request_cancel(tasks[0].request);
    finish(&tasks[0], "the task was cancelled, and its outcome is unknown");
    finish(&tasks[8], "");
    ck_assert(fake.stream_count == 8 && !tasks[1].outcome);
    mb_engine_cancel(engine);
    for (size_t i = 1; i < 8; i++)
        finish(&tasks[i], "the task was cancelled, and its outcome is unknown");
    stop();
}

START_TEST(a_command_gets_its_shell_and_its_input)
{
    mb_auto_buf struct mb_buf input = {0};
    struct task task;

    start(10);
    mb_buf_add_str(&input, " < input");
    submit(&task, (struct mb_job){.command = "a b", .shell = "bash -l", .input = &input});
    ck_assert_str_eq(error_of(&task), "");
    ck_assert_str_eq(mb_buf_str(&task.outcome->out), "bash -l -c 'a b' < input");
    finish(&task, "");
    stop();
}

START_TEST(put_streams_a_file_or_memory)
{
    mb_auto_buf struct mb_buf content = {0};
    struct mb_upload upload = {.path = "/proc/self/exe"};
    struct mb_job put = {.kind = MB_JOB_PUT, .path = "/f", .uploads = &upload, .upload_count = 1};
    struct mb_error err;
    struct task task;

    start(10);
    ck_assert_int_eq(mb_read_file(upload.path, 256 * MB_MIB, &content, &err), 0);
    for (int i = 0; i < 2; i++) {
        run(put);
        ck_assert(fake.written.len == content.len &&
                  memcmp(fake.written.data, content.data, content.len) == 0);
        mb_buf_truncate(&fake.written, 0);
        upload = (struct mb_upload){.content = &content};
    }
    upload.path = "/absent";
    submit(&task, put);
    finish(&task, "cannot open /absent: No such file or directory");
    run_on(&hosts[0]);
    assert_requests("1:put 1:put 1:shell ");
    stop();
}

START_TEST(a_real_runner_serves_the_steps_of_a_plugin)
{
    char root[] = "/tmp/modball-unit-XXXXXX";
    mb_auto_buf struct mb_buf content = {0};
    struct mb_upload upload = {.content = &content, .mode = 0700};
    struct task tempdir, command;

    start_over(NULL, 10);
    hosts[0].endpoint.kind = MB_TRANSPORT_LOCAL;
    hosts[0].interpreter = "python3 -O"; /* for which no bytecode is cached */
    ck_assert_ptr_nonnull(hosts[0].remote_tmp = mkdtemp(root));
    submit(&tempdir, (struct mb_job){.kind = MB_JOB_MKTEMP});
    ck_assert_str_eq(error_of(&tempdir), "");

    mb_auto_free char *path = mb_format("%s/script", tempdir.outcome->tempdir);
    mb_auto_free char *line = mb_format(". %s", path);
    mb_buf_add_str(&content, "cat; exit 3");
    run((struct mb_job){.kind = MB_JOB_PUT,
                        .path = path,
                        .uploads = &upload,
                        .upload_count = 1,
                        .tempdir = tempdir.request});
    submit(&command,
           (struct mb_job){.command = line, .input = &content, .tempdir = tempdir.request});
    ck_assert_str_eq(error_of(&command), "");
    ck_assert_str_eq(mb_buf_str(&command.outcome->out), content.data);
    ck_assert_int_eq(command.outcome->rc, 3);
    finish(&command, "");

    run((struct mb_job){.kind = MB_JOB_RMTEMP, .tempdir = tempdir.request});
    ck_assert_int_eq(rmdir(root), 0);
    finish(&tempdir, "");
    stop();
}

START_TEST(a_temp_directory_keeps_its_link_and_draws_its_jobs)
{
    struct task hanging;

    start(3);
    submit(&hanging, (struct mb_job){.command = "hang"});
    settle();
    struct mb_request *tempdir = make_tempdir(&hosts[0]);
    mb_request_cancel(hanging.request);
    finish(&hanging, "the task was cancelled, and its outcome is unknown");
    run((struct mb_job){.tempdir = tempdir});
    assert_requests("1:shell 2:mktemp 2:shell ");

    play(1, 4, 2, 4);
    mb_engine_release(engine, "h0");
    fake.generation++;
    mb_buf_truncate(&fake.requests, 0);
    run((struct mb_job){.tempdir = tempdir});
    run((struct mb_job){.kind = MB_JOB_RMTEMP, .tempdir = tempdir});
    mb_request_free(tempdir);
    assert_requests("2:shell 2:rmtemp ");
    stop();
}

START_TEST(a_temp_directory_goes_with_its_request_or_its_link)
{
    struct task task;

    start(10);
    mb_request_free(make_tempdir(&hosts[0]));
    assert_requests("1:mktemp 1:rmtemp ");

    struct mb_request *tempdir = make_tempdir(&hosts[0]);
    fake_transport_forget(&fake, true);
    uv_sleep(LONG_ENOUGH_TO_DIE_MS);
    submit(&task, (struct mb_job){.tempdir = tempdir});
    finish(&task, "the task's temp directory has gone with the link that held it");
    run((struct mb_job){.kind = MB_JOB_RMTEMP, .tempdir = tempdir});
    mb_request_free(tempdir);
    assert_requests("1:mktemp ");

    tempdir = make_tempdir(&hosts[0]);
    stop();
    mb_request_free(tempdir);
}

START_TEST(tasks_that_hold_temp_directories_cannot_block_each_other)
{
    static const unsigned rooms[] = {1, 4, 100};
    struct task tasks[12];

    for (size_t i = 0; i < MB_COUNT(rooms); i++) {
        start(rooms[i]);
        for (size_t j = 0; j < MB_COUNT(tasks); j++)
            submit(&tasks[j], (struct mb_job){.kind = MB_JOB_MKTEMP});
        for (size_t j = 0; j < MB_COUNT(tasks); j++)
            ck_assert_str_eq(error_of(&tasks[j]), "");
        for (size_t j = 0; j < MB_COUNT(tasks); j++) {
            run((struct mb_job){.target = &as_root, .tempdir = tasks[j].request});
            finish(&tasks[j], "");
        }
        ck_assert_uint_le(fake.open_streams, rooms[i] == 1 ? 2 : rooms[i] == 4 ? 4 : 8);
        stop();
    }
}

START_TEST(an_ordinary_users_runner_leaves_before_anothers_job)
{
    start(10);
    run_on(&as_frank);
    run_on(&as_root);
    run_on(&as_frank);
    run_on(&as_root);
    assert_requests("1:shell 2:shell 3:shell 2:shell ");
    ck_assert(fake.logins == 1 && fake.open_streams == 1);
    stop();
}

START_TEST(a_stale_session_is_replaced_by_a_new_login)
{
    start(10);
    run_on(&hosts[0]);
    fake.generation++;
    run_on(&hosts[0]);
    fake.generation++;
    run_on(&as_root); /* which has no link yet, but would share the login */
    assert_requests("1:shell 2:shell 3:shell ");
    ck_assert(fake.logins == 3 && fake.open_streams == 1 && warnings == 0);
    stop();
}

START_TEST(the_old_login_serves_if_no_new_one_is_to_be_had)
{
    start(10);
    run_on(&hosts[0]);
    fake.generation++;
    fake.refuses_logins = true;
    run_on(&hosts[0]);
    run_on(&as_root);
    run_on(&hosts[0]);
    assert_requests("1:shell 1:shell 2:shell 1:shell ");
    ck_assert(fake.logins == 1 && warnings == 1);
    stop();
}

START_TEST(a_link_that_died_while_idle_is_made_again)
{
    start(10);
    run_on(&hosts[0]);
    for (int resets = 0; resets < 2; resets++) {
        fake_transport_forget(&fake, resets);
        uv_sleep(LONG_ENOUGH_TO_DIE_MS);
        run_on(&hosts[0]);
    }
    fake_transport_forget(&fake, false);
    run_on(&as_root);
    assert_requests("1:shell 2:shell 3:shell 4:shell ");
    ck_assert_uint_eq(fake.logins, 4);
    stop();
}

START_TEST(a_job_that_may_have_started_is_not_sent_again)
{
    struct task task;

    start(10);
    hosts[0].heartbeat = 1;
    submit(&task, (struct mb_job){.command = "hang"});
    settle();
    fake_transport_forget(&fake, true);
    finish(&task, "Connection reset by peer; the task may have run, and its outcome is unknown");
    assert_requests("1:shell ");
    stop();
}

Suite *engine_suite(void)
{
    return suite_of("engine", (const TTest *const[]){
                                  a_cycle_of_hosts_keeps_most_of_its_links,
                                  the_links_of_past_batches_make_way,
                                  a_login_has_at_most_eight_links,
                                  a_command_gets_its_shell_and_its_input,
                                  put_streams_a_file_or_memory,
                                  a_real_runner_serves_the_steps_of_a_plugin,
                                  a_temp_directory_keeps_its_link_and_draws_its_jobs,
                                  a_temp_directory_goes_with_its_request_or_its_link,
                                  tasks_that_hold_temp_directories_cannot_block_each_other,
                                  an_ordinary_users_runner_leaves_before_anothers_job,
                                  a_stale_session_is_replaced_by_a_new_login,
                                  the_old_login_serves_if_no_new_one_is_to_be_had,
                                  a_link_that_died_while_idle_is_made_again,
                                  a_job_that_may_have_started_is_not_sent_again,
                                  NULL,
                              });
}
