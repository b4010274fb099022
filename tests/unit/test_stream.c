/* What transport.h promises, on the local transport. */
#include "unit/suites.h"

#include "base/buf.h"
#include "transport/transport.h"

#include <signal.h>

struct exchange {
    const char *command, *input;
    size_t input_len;
    bool terminal, close_on_output;

    struct mb_connection *connection;
    struct mb_stream *stream;
    struct mb_buf output[2];
    int status, events;
};

static void leave(struct exchange *exchange)
{
    mb_stream_close(mb_take(&exchange->stream));
    mb_connection_close(exchange->connection);
}

static void on_output(void *owner, bool is_stderr, const char *data, size_t len)
{
    struct exchange *exchange = owner;

    ck_assert_ptr_nonnull(exchange->stream);
    exchange->events++;
    mb_buf_add(&exchange->output[is_stderr], data, len);
    if (exchange->close_on_output)
        leave(exchange);
}

static void on_ended(void *owner, int status, const struct mb_error *failure)
{
    struct exchange *exchange = owner;

    ck_assert(exchange->stream && !failure);
    exchange->events++;
    exchange->status = status;
    leave(exchange);
}

static void run(struct exchange *exchange)
{
    static const struct mb_stream_events events = {.output = on_output, .ended = on_ended};
    const struct mb_endpoint endpoint = {.kind = MB_TRANSPORT_LOCAL};
    struct mb_error err;
    uv_loop_t loop;

    ck_assert_int_eq(uv_loop_init(&loop), 0);
    struct mb_transports *transports = mb_transports_new(&loop, NULL, NULL, &err);
    exchange->connection = mb_connection_new(transports, &endpoint, &err);
    exchange->stream = mb_stream_open(exchange->connection, exchange->command, exchange->terminal,
                                      &events, exchange, &err);
    mb_stream_write(exchange->stream, exchange->input, exchange->input_len);
    ck_assert_int_eq(exchange->events, 0);
    ck_assert_int_eq(uv_run(&loop, UV_RUN_DEFAULT), 0);
    mb_transports_free(transports);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
}

static void free_exchange(struct exchange *exchange)
{
    mb_buf_free(&exchange->output[0]);
    mb_buf_free(&exchange->output[1]);
}

#define auto_exchange __attribute__((cleanup(free_exchange))) struct exchange

static char large[MB_MIB];

START_TEST(all_output_comes_before_the_status)
{
    auto_exchange exchange = {.command = "head -c 1048576; echo no >&2; exit 3",
                              .input = large,
                              .input_len = sizeof large};

    for (size_t i = 0; i < sizeof large; i++)
        large[i] = (char)(i % 251);
    run(&exchange);
    ck_assert_int_eq(exchange.status, 3);
    ck_assert_uint_eq(exchange.output[0].len, sizeof large);
    ck_assert(memcmp(exchange.output[0].data, large, sizeof large) == 0);
    ck_assert_str_eq(exchange.output[1].data, "no\n");
}

START_TEST(a_reader_that_leaves_raises_no_sigpipe)
{
    auto_exchange exchange = {
        .command = "exec <&-; sleep 0.05", .input = large, .input_len = sizeof large};

    ck_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    run(&exchange);
    ck_assert_int_eq(exchange.events, 1);
}

START_TEST(a_terminal_is_the_controlling_one_and_closing_hangs_it_up)
{
    auto_exchange exchange = {
        .command = "printf $$ >/dev/tty; exec sleep 60", .terminal = true, .close_on_output = true};

    run(&exchange);
    ck_assert_int_eq(kill((pid_t)strtol(exchange.output[0].data, NULL, 10), 0), -1);
}

START_TEST(no_event_follows_a_close)
{
    auto_exchange exchange = {.command = "echo one; cat; echo two", .close_on_output = true};

    run(&exchange);
    ck_assert_int_eq(exchange.events, 1);
}

Suite *stream_suite(void)
{
    const TTest *tests[] = {
        all_output_comes_before_the_status,
        a_reader_that_leaves_raises_no_sigpipe,
        a_terminal_is_the_controlling_one_and_closing_hangs_it_up,
        no_event_follows_a_close,
        NULL,
    };

    return suite_of("stream", tests);
}
