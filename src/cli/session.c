#include "cli/session.h"

#include "cli/dropin.h"
#include "cli/report/stream.h"
#include "cli/terminal/console.h"
#include "cli/terminal/output.h"
#include "cli/terminal/prompt.h"
#include "cli/terminal/writer.h"

#include <signal.h>

/* New tasks wait while more output than this does. */
#define MAX_BACKLOG (64 * MB_KIB)

/* After a signal, how long a reader may take nothing before the rest of the output is given up. */
#define LAST_WORDS_MS 1000

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct cli_session {
    const struct cli_args *args;
    uv_loop_t loop;
    uv_signal_t signals[MB_COUNT(stopping_signals)];
    uv_prepare_t watch;
    uv_timer_t patience;
    struct cli_writer *writer;
    struct mb_prompter *prompter;
    struct cli_console console;
    struct mb_runtime *runtime;
    struct cli_stream stream;
    struct cli_progress progress;
    int signal;
};

/* The first signal waits for the hosts to clean up. Another one does not wait. */
static void on_signal(uv_signal_t *handle, int number)
{
    struct cli_session *session = handle->data;

    if (session->signal) {
        cli_set_status_line("");
        uv_signal_stop(handle);
        raise(number);
    }
    session->signal = number;
    if (session->runtime)
        mb_runtime_cancel(session->runtime);
}

static void watch_output(void *owner)
{
    struct cli_session *session = owner;

    if (!session->runtime)
        return;
    if (cli_output_failure())
        mb_runtime_cancel(session->runtime);
    mb_runtime_hold(session->runtime,
                    cli_writer_backlog(session->writer, MAX_BACKLOG) > MAX_BACKLOG);
}

static void before_waiting(uv_prepare_t *watch)
{
    struct cli_session *session = watch->data;

    cli_prompt_resume(session->prompter);
    watch_output(session);
}

static void on_output(void *context, const char *host, bool is_stderr, const char *data, size_t len)
{
    cli_stream_add(&((struct cli_session *)context)->stream, host, is_stderr, data, len);
}

static void on_print(void *context, bool is_stderr, const char *data, size_t len)
{
    const struct cli_session *session = context;

    cli_print_aside(is_stderr || cli_has(session->args, CLI_OPT_JSON), data, len);
}

void cli_session_flush(struct cli_session *session, const char *host)
{
    cli_stream_flush(&session->stream, host);
}

/* A signal that we were started ignoring, as under nohup, stays ignored. */
static void watch_signals(struct cli_session *session)
{
    signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < MB_COUNT(stopping_signals); i++) {
        uv_signal_t *handle = &session->signals[i];
        struct sigaction old;
        uv_signal_init(&session->loop, handle);
        handle->data = session;
        if (sigaction(stopping_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            (void)uv_signal_start(handle, on_signal, stopping_signals[i]);
        uv_unref((uv_handle_t *)handle);
    }
    uv_prepare_init(&session->loop, &session->watch);
    session->watch.data = session;
    uv_prepare_start(&session->watch, before_waiting);
    uv_unref((uv_handle_t *)&session->watch);
}

struct cli_session *cli_session_open(const struct cli_fleet *fleet, struct mb_error *err)
{
    struct cli_session *session = calloc(1, sizeof *session);
    int status = session ? uv_loop_init(&session->loop) : UV_ENOMEM;

    if (status < 0) {
        free(session);
        mb_fail(err, MB_ERR_SYSTEM, "cannot start the event loop: %s", uv_strerror(status));
        return NULL;
    }
    session->args = fleet->args;
    session->prompter = cli_prompt_open(&session->loop);
    uv_timer_init(&session->loop, &session->patience);
    cli_progress_open(&session->progress, &session->loop);
    watch_signals(session);

    struct mb_runtime_hooks hooks = {
        .log = &fleet->log,
        .prompter = session->prompter,
        .console = session->prompter ? cli_console_init(&session->console, fleet->args) : NULL,
        .output = cli_has(fleet->args, CLI_OPT_STREAM) ? on_output : NULL,
        .print = on_print,
        .context = session,
        .raise_file_limit = true,
    };
    if (cli_stream_open(&session->stream, cli_has(fleet->args, CLI_OPT_JSON), err) == 0 &&
        (session->writer = cli_writer_open(&session->loop, watch_output, session, err)))
        session->runtime = mb_runtime_new(&session->loop, fleet->config, &hooks, err);
    cli_use_writer(session->writer);
    if (session->runtime)
        return session;
    cli_session_close(session, CLI_EXIT_USAGE);
    return NULL;
}

struct mb_runtime *cli_session_runtime(const struct cli_session *session)
{
    return session->runtime;
}

struct cli_progress *cli_session_progress(struct cli_session *session)
{
    return &session->progress;
}

static void keep_waiting(uv_timer_t *patience)
{
    (void)patience;
}

static void finish_output(struct cli_session *session)
{
    double moved_ms = mb_now_ms();

    uv_timer_start(&session->patience, keep_waiting, LAST_WORDS_MS / 4, LAST_WORDS_MS / 4);
    for (size_t left, before = 0; (left = cli_writer_backlog(session->writer, 0)); before = left) {
        if (left != before)
            moved_ms = mb_now_ms();
        if (session->signal && mb_now_ms() - moved_ms >= LAST_WORDS_MS)
            break;
        uv_run(&session->loop, UV_RUN_ONCE);
    }
    cli_use_writer(NULL);
    cli_writer_close(mb_take(&session->writer));
}

int cli_session_close(struct cli_session *session, int status)
{
    cli_progress_close(&session->progress);
    cli_give_stdout(false);
    mb_runtime_free(mb_take(&session->runtime));
    cli_prompt_close(mb_take(&session->prompter));
    if (session->writer)
        finish_output(session);
    uv_close((uv_handle_t *)&session->patience, NULL);
    for (size_t i = 0; i < MB_COUNT(session->signals); i++)
        uv_close((uv_handle_t *)&session->signals[i], NULL);
    uv_close((uv_handle_t *)&session->watch, NULL);
    uv_run(&session->loop, UV_RUN_DEFAULT);
    uv_loop_close(&session->loop);

    if (session->signal == SIGINT && session->args->as_ansible)
        status = CLI_ANSIBLE_INTERRUPTED;
    else if (session->signal)
        status = CLI_EXIT_SIGNAL + session->signal;
    cli_stream_close(&session->stream);
    free(session);
    return status;
}
