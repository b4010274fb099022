/* The runner's loop: one poll() serves the link, signals, and the task's pipes. */
#include "runner/runner.h"

#include "base/file.h"
#include "base/limits.h"
#include "base/log.h"
#include "runner/signals.h"
#include "runner/state.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_WAIT_MS 3600000
#define STRAY_DESCRIPTORS 256 /* shells and scripts use none above this */

enum {
    WATCH_SIGNALS,
    WATCH_IN,
    WATCH_OUT,
    WATCH_PIPES,
    WATCH_COUNT = WATCH_PIPES + PIPE_COUNT
};

static bool greet(struct runner *runner, const struct mb_frame *frame)
{
    struct mb_error ignored;
    json_auto_t *hello = mb_frame_object(frame, &ignored);
    json_auto_t *ready = json_object();
    const json_t *heartbeat = json_object_get(hello, "heartbeat");

    if (!hello || mb_json_set(ready, "version", json_integer(MB_PROTOCOL_VERSION)) < 0 ||
        mb_json_set(ready, "runner", mb_json_string("stub")) < 0 ||
        mb_json_set(ready, "inflate", json_true()) < 0 ||
        roots_choose(&runner->roots, json_object_get(hello, "roots"), ready) < 0 ||
        session_watch(&runner->session, hello) < 0)
        return false;
    if (mb_json_is_number(heartbeat) && mb_json_to_double(heartbeat) > 0)
        runner->heartbeat_ms = mb_json_to_double(heartbeat) * 1000;
    runner->greeted = true;
    link_send_json(&runner->link, MB_FRAME_READY, json_incref(ready));
    return true;
}

static void answer_pulse(struct runner *runner)
{
    const char *change = session_change(&runner->session);

    link_send(&runner->link, MB_FRAME_PULSE, change, change ? strlen(change) : 0);
}

/* False if the frame makes no sense at this point. */
static bool accept_frame(struct runner *runner, const struct mb_frame *frame)
{
    if (!runner->greeted)
        return frame->type == MB_FRAME_HELLO && greet(runner, frame);
    switch (frame->type) {
    case MB_FRAME_CHUNK:
        return frame->len >= MB_DIGEST_SIZE &&
               chunks_append(&runner->chunks, frame->body, frame->body + MB_DIGEST_SIZE,
                             frame->len - MB_DIGEST_SIZE);
    case MB_FRAME_FORGET:
        chunks_forget(&runner->chunks);
        return true;
    case MB_FRAME_BYTECODE:
        return true;
    case MB_FRAME_PULSE:
        answer_pulse(runner);
        return true;
    case MB_FRAME_CANCEL:
        request_cancel(runner);
        return true;
    default:
        return request_accept(runner, frame);
    }
}

static void receive_frames(struct runner *runner)
{
    struct mb_frame frame;

    link_receive(&runner->link);
    while (link_next(&runner->link, &frame))
        if (!accept_frame(runner, &frame))
            runner->link.ended = true;
}

static bool has_file_to_send(const struct runner *runner)
{
    enum request_phase phase = runner->request.phase;

    return (phase == REQUEST_SENDING || phase == REQUEST_REPLAYING) &&
           !link_backed_up(&runner->link);
}

static double heartbeat_deadline(const struct runner *runner)
{
    return runner->heartbeat_ms && !runner->link.ended
               ? runner->link.heard_ms + runner->heartbeat_ms
               : 0;
}

/* The shorter of `wait_ms` and the time until `deadline_ms`, which is 0 for never. */
static int shorter_wait(int wait_ms, double deadline_ms)
{
    double left = deadline_ms ? deadline_ms - mb_now_ms() : wait_ms;

    if (left >= wait_ms)
        return wait_ms;
    return left > 0 ? (int)left + 1 : 0;
}

static void wait_for_events(struct runner *runner, struct pollfd watched[WATCH_COUNT])
{
    struct link *link = &runner->link;
    bool is_busy = has_file_to_send(runner) || runner->request.phase == REQUEST_COMPARING;
    int wait_ms = is_busy ? 0 : LONGEST_WAIT_MS;

    for (int i = 0; i < WATCH_COUNT; i++)
        watched[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    watched[WATCH_SIGNALS].fd = runner->signals;
    if (!link->ended) {
        watched[WATCH_IN].fd = link->in;
        /* Even with nothing to write, poll() tells when the reader has gone. */
        watched[WATCH_OUT] = (struct pollfd){link->out, link->unsent.len ? POLLOUT : 0, 0};
    }
    if (runner->request.phase == REQUEST_RUNNING)
        wait_ms = shorter_wait(
            wait_ms, process_watch(&runner->request.process, link, watched + WATCH_PIPES));
    if (poll(watched, WATCH_COUNT, shorter_wait(wait_ms, heartbeat_deadline(runner))) < 0 &&
        errno != EINTR)
        link->ended = true;
}

static void handle_signals(struct runner *runner)
{
    bool stop = signals_take();

    if (stop && runner->supervisor)
        request_cancel(runner); /* so that the job's file tells what happened */
    else if (stop)
        runner->link.ended = true;
    while (runner->request.phase != REQUEST_RUNNING && waitpid(-1, NULL, WNOHANG) > 0)
        continue; /* supervisors that have finished */
}

static void take_turn(struct runner *runner)
{
    struct pollfd watched[WATCH_COUNT];
    struct request *request = &runner->request;
    struct link *link = &runner->link;

    wait_for_events(runner, watched);
    double deadline = watched[WATCH_IN].revents ? 0 : heartbeat_deadline(runner);
    bool silent = deadline && mb_now_ms() >= deadline;
    if (silent)
        link_send(link, MB_FRAME_LEAVE, NULL, 0);
    if (silent || watched[WATCH_OUT].revents & ~POLLOUT)
        link->ended = true;
    if (watched[WATCH_SIGNALS].revents)
        handle_signals(runner);
    if (watched[WATCH_IN].revents)
        receive_frames(runner);
    if (request->phase == REQUEST_COMPARING && !link->ended)
        request_compare(runner);
    if (has_file_to_send(runner))
        (request->phase == REQUEST_SENDING ? request_send_file : job_replay)(runner);
    if (request->phase == REQUEST_RUNNING &&
        process_serve(&request->process, link, watched + WATCH_PIPES))
        request_finish_process(runner);
    link_flush(link);
    if (link->ended)
        request_cancel(runner);
}

/* A daemon that a task starts would keep what we inherit: a caller's lock, or a copy of the link.
 * And a descriptor that we open must not take the place of a closed stderr. */
static void keep_only_standard_descriptors(void)
{
    for (int fd = STDERR_FILENO + 1; fd < STRAY_DESCRIPTORS; fd++)
        close(fd);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            system_open_null();
}

static int start(struct runner *runner, const char *self, bool unlink_self, struct mb_error *err)
{
    keep_only_standard_descriptors();
    signals_stop_ignoring();
    /* From here on a signal waits for the loop, so the file is removed in any case. */
    runner->signals = signals_watch();
    int status = runner->signals < 0
                     ? mb_fail_errno(err, "cannot watch for signals")
                     : mb_read_file(self, MB_MAX_PAYLOAD, &runner->chunks.image, err);
    if (unlink_self && unlink(self) < 0 && status == 0)
        status = mb_fail_errno(err, "cannot remove %s", self);
    runner->umask = umask(0);
    return status;
}

static void free_runner(struct runner *runner)
{
    chunks_forget(&runner->chunks);
    mb_buf_free(&runner->chunks.image);
    mb_strv_free(&runner->roots.paths);
    session_free(&runner->session);
}

int runner_serve(const char *self, const char *mark, bool unlink_self, struct mb_error *err)
{
    struct runner runner = {0};
    int status = start(&runner, self, unlink_self, err);

    if (status == 0) {
        link_open(&runner.link, STDIN_FILENO, STDOUT_FILENO);
        mb_buf_printf(&runner.link.unsent, "\n%s stub\n", mark);
        while (runner.request.phase != REQUEST_NONE || !(runner.link.ended || runner.supervisor))
            take_turn(&runner);
        tempdirs_remove_all(&runner.tempdirs);
        link_close(&runner.link);
    }
    free_runner(&runner);
    return status;
}
