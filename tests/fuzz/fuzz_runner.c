/* The stub's runner, from its loop to each request's handler, among them the listing and the stream
 * of files that copy a tree. The input is frames, as lines. Each request must get one answer.
 *
 * The code that starts processes is not linked in: here a task ends at once, having done nothing.
 */
#include "fuzz/lines.h"
#include "fuzz/sandbox.h"

#include "action/compare.h"
#include "runner/runner.c" /* NOLINT(bugprone-suspicious-include): for take_turn() */

#include <limits.h>
#include <sys/mman.h>

int process_start(struct process *process, const struct process_plan *plan)
{
    REQUIRE(plan->dir && !plan->payload != !plan->command);
    *process = (struct process){.plan = *plan};
    return 0;
}

double process_watch(const struct process *process, const struct link *link,
                     struct pollfd watched[PIPE_COUNT])
{
    (void)process, (void)link, (void)watched;
    return mb_now_ms();
}

/* It ends in its second turn, so that one frame can come while it runs. */
bool process_serve(struct process *process, struct link *link,
                   const struct pollfd watched[PIPE_COUNT])
{
    bool had_a_turn = process->exited;

    (void)link, (void)watched;
    process->exited = true;
    return had_a_turn;
}

void process_cut(struct process *process, const char *why)
{
    process->cut = why;
}

int process_finish(struct process *process, struct link *link, json_t *done)
{
    (void)process, (void)link;
    return mb_json_set(done, "rc", json_integer(0));
}

void signals_stop_ignoring(void)
{
    abort();
}

int signals_watch(void)
{
    abort();
}

bool signals_take(void)
{
    abort();
}

/* As if a job's supervisor had started, and died. */
pid_t signals_fork_session(void)
{
    return 1;
}

/* The real one would need /proc to give a file its name. This makes an empty one. */
int link_unnamed(int from_dir, const char *from, int dir, const char *name,
                 int flags) __asm__("__wrap_linkat");
int link_unnamed(int from_dir, const char *from, int dir, const char *name, int flags)
{
    (void)from_dir, (void)from, (void)flags;
    return mknodat(dir, name, S_IFREG | 0644, 0);
}

static void furnish_host(void)
{
    static const char passwd[] = "root:x:0:0::/root:/bin/sh\n", group[] = "root:x:0:root\n";
    static const char job[] = "O\0\0\0\2hiZ\0\0\0\10{\"rc\":0}";

    sandbox_write("/etc/passwd", passwd, sizeof passwd - 1);
    sandbox_write("/etc/group", group, sizeof group - 1);
    sandbox_write("/t/modball-job-0123456789abcdef", job, sizeof job - 1);
    sandbox_write("/d/file", "abc", 3);
    REQUIRE(symlink("file", "/d/link") == 0 && mkfifo("/d/fifo", 0600) == 0);
}

static bool has_work(const struct runner *runner)
{
    return runner->request.phase == REQUEST_COMPARING || has_file_to_send(runner);
}

/* Returns how many requests were opened. */
static size_t converse(struct runner *runner, int to_runner, const char *text, const char *end)
{
    size_t requests = 0;

    for (struct mb_frame frame; !runner->link.ended && next_frame(&text, end, &frame);) {
        mb_auto_buf struct mb_buf bytes = {0};

        mb_frame_add(&bytes, frame.type, frame.body, frame.len);
        if (bytes.len > PIPE_BUF)
            continue;
        REQUIRE(mb_write_all(to_runner, bytes.data, bytes.len) == 0);
        do
            take_turn(runner);
        while (has_work(runner));
        requests += frame.type == MB_FRAME_REQUEST && !runner->link.ended;
    }
    return requests;
}

/* Reads what the runner sent, as the controller would. */
static size_t count_answers(int fd)
{
    mb_auto_buf struct mb_buf sent = {0};
    struct mb_error err;
    struct mb_frame frame;
    size_t answers = 0;

    REQUIRE(lseek(fd, 0, SEEK_SET) == 0 && mb_read_fd(fd, "frames", SIZE_MAX, &sent, &err) == 0);
    for (size_t at = 0; at < sent.len; at += MB_FRAME_HEADER + frame.len) {
        REQUIRE(mb_frame_parse(sent.data + at, sent.len - at, &frame, &err) > 0);
        if (frame.type != MB_FRAME_DONE)
            continue;
        json_auto_t *done = mb_frame_object(&frame, &err);
        struct mb_comparison comparison = {0};

        REQUIRE(done &&
                mb_comparison_accept(&comparison, json_object_get(done, "found"), &err) == 0);
        answers++;
    }
    return answers;
}

static void serve(const char *text, size_t size)
{
    struct runner runner = {.signals = -1};
    mb_auto_fd int out = memfd_create("frames", MFD_CLOEXEC);
    int in[2];

    furnish_host();
    REQUIRE(out >= 0 && pipe2(in, O_CLOEXEC) == 0);
    link_open(&runner.link, in[0], out);
    size_t requests = converse(&runner, in[1], text, text + size);
    size_t open_requests = runner.request.phase != REQUEST_NONE, answers = count_answers(out);
    REQUIRE(runner.link.ended ? answers <= requests : answers + open_requests == requests);

    close(in[1]);
    while (runner.request.phase != REQUEST_NONE)
        take_turn(&runner);
    tempdirs_remove_all(&runner.tempdirs);
    link_close(&runner.link);
    close(in[0]);
    free_runner(&runner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sandbox_run(serve, data, size);
    return 0;
}
