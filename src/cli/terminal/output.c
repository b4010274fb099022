#include "cli/terminal/output.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/terminal/logfile.h"
#include "cli/terminal/writer.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *const colour_codes[] = {
    [CLI_GREEN] = "0;32", [CLI_YELLOW] = "0;33", [CLI_RED] = "0;31",    [CLI_BRIGHT_RED] = "1;31",
    [CLI_CYAN] = "0;36",  [CLI_BLUE] = "0;34",   [CLI_PURPLE] = "1;35",
};

/* A process has one terminal, so this much is rightly global. */
static struct {
    bool colour_forced, colour_wanted;
    char status_line[CLI_STATUS_SIZE];
    bool mid_line; /* the last write left the cursor after text, which the status must not cover */
    bool held, abandoned, verbatim;
    bool gave_stdout, holds_warnings;
    struct mb_strv warnings;
    int failure;
    struct cli_writer *writer;
} screen;

void cli_force_colour(bool wanted)
{
    screen.colour_forced = true;
    screen.colour_wanted = wanted;
}

static bool is_capable_terminal(int fd)
{
    return isatty(fd) && !mb_streq(getenv("TERM"), "dumb");
}

static bool wants_colour(int fd)
{
    const char *refusal = getenv("NO_COLOR");

    if (screen.colour_forced)
        return screen.colour_wanted;
    return !(refusal && *refusal) && is_capable_terminal(fd);
}

static void put(int fd, const char *data, size_t len)
{
    if (screen.abandoned || len == 0)
        return;
    if (screen.writer)
        cli_writer_add(screen.writer, fd, data, len);
    else if (mb_write_all(fd, data, len) < 0 && fd == STDOUT_FILENO && !screen.failure)
        screen.failure = errno;
}

void cli_use_writer(struct cli_writer *writer)
{
    screen.failure = cli_output_failure();
    screen.abandoned |= screen.writer && cli_writer_backlog(screen.writer, SIZE_MAX) > 0;
    screen.writer = writer;
}

static void draw_status(const char *line)
{
    char text[sizeof screen.status_line + 8];
    int len = snprintf(text, sizeof text, "\r%s\033[K", line);

    if (!screen.mid_line && !screen.held && len > 0)
        put(STDERR_FILENO, text, (size_t)len);
}

size_t cli_status_width(void)
{
    struct winsize size;

    if (screen.gave_stdout || !is_capable_terminal(STDERR_FILENO))
        return 0;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || size.ws_col == 0)
        size.ws_col = 80;
    /* A line that reached the last column would wrap, and could not be wiped. */
    return (size.ws_col < CLI_STATUS_SIZE ? size.ws_col : CLI_STATUS_SIZE) - 1U;
}

void cli_set_status_line(const char *line)
{
    if (mb_streq(line, screen.status_line))
        return;
    snprintf(screen.status_line, sizeof screen.status_line, "%s", line);
    draw_status(screen.status_line);
}

void cli_hold_status_line(bool held)
{
    if (held && screen.status_line[0])
        draw_status("");
    screen.held = held;
}

static void emit(int fd, const struct mb_buf *text)
{
    if (screen.status_line[0])
        draw_status("");
    if (!text->failed)
        put(fd, text->data, text->len);
    else if (fd == STDOUT_FILENO && !screen.failure)
        screen.failure = ENOMEM;
    if (text->len)
        screen.mid_line = text->data[text->len - 1] != '\n';
    if (screen.status_line[0])
        draw_status(screen.status_line);
}

static void emit_unlogged(int fd, enum cli_colour colour, const char *text, size_t len)
{
    mb_auto_buf struct mb_buf out = {0};
    bool coloured = colour != CLI_PLAIN && wants_colour(fd);
    size_t newline = len && text[len - 1] == '\n';

    if (coloured)
        mb_buf_printf(&out, "\033[%sm", colour_codes[colour]);
    if (screen.verbatim && fd == STDOUT_FILENO)
        mb_buf_add(&out, text, len - newline);
    else
        mb_add_printable(&out, text, len - newline);
    mb_buf_printf(&out, "%s%s", coloured ? "\033[0m" : "", newline ? "\n" : "");
    emit(fd, &out);
}

static void emit_safely(int fd, enum cli_colour colour, const char *text, size_t len)
{
    cli_logfile_add(text, len);
    emit_unlogged(fd, colour, text, len);
}

MB_PRINTF(3, 0)
static void emit_formatted(int fd, enum cli_colour colour, const char *format, va_list args)
{
    mb_auto_buf struct mb_buf text = {0};

    mb_buf_vprintf(&text, format, args);
    if (text.failed)
        emit(fd, &text);
    else
        emit_safely(fd, colour, text.data, text.len);
}

MB_PRINTF(2, 3)
static void say(enum cli_colour colour, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    emit_formatted(STDERR_FILENO, colour, format, args);
    va_end(args);
}

void cli_print(enum cli_colour colour, const char *format, ...)
{
    va_list args;

    if (screen.gave_stdout)
        return;
    va_start(args, format);
    emit_formatted(STDOUT_FILENO, colour, format, args);
    va_end(args);
}

void cli_print_bytes(enum cli_colour colour, const char *text, size_t len)
{
    if (!screen.gave_stdout)
        emit_safely(STDOUT_FILENO, colour, text, len);
}

void cli_print_aside(bool is_stderr, const char *text, size_t len)
{
    emit_safely(is_stderr ? STDERR_FILENO : STDOUT_FILENO, CLI_PLAIN, text, len);
}

void cli_print_debugger(const char *text, size_t len)
{
    emit_unlogged(STDERR_FILENO, CLI_PLAIN, text, len);
}

void cli_give_stdout(bool given)
{
    screen.gave_stdout = given;
    if (given)
        return;
    for (size_t i = 0; i < screen.warnings.count; i++)
        cli_log_line(NULL, MB_LOG_WARNING, NULL, screen.warnings.items[i]);
    mb_strv_free(&screen.warnings);
}

struct mb_strv *cli_hold_warnings(void)
{
    screen.holds_warnings = true;
    return &screen.warnings;
}

bool cli_gave_stdout(void)
{
    return screen.gave_stdout;
}

bool cli_stdout_has_colour(void)
{
    return wants_colour(STDOUT_FILENO);
}

/* Ansible logs these for itself. */
void cli_relay(bool is_stderr, const char *data, size_t len)
{
    emit(is_stderr ? STDERR_FILENO : STDOUT_FILENO,
         &(struct mb_buf){.data = (char *)data, .len = len});
}

void cli_print_verbatim(bool wanted)
{
    screen.verbatim = wanted;
}

void cli_print_json(const json_t *value)
{
    mb_auto_buf struct mb_buf line = {.failed = !value};

    mb_json_write(&line, value, 0);
    mb_buf_add_char(&line, '\n');
    cli_logfile_add(line.data, line.len);
    emit(STDOUT_FILENO, &line);
}

void cli_print_event(json_t *event)
{
    cli_print_json(event);
    json_decref(event);
}

int cli_fail(const char *format, ...)
{
    mb_auto_buf struct mb_buf message = {0};
    va_list args;

    va_start(args, format);
    mb_buf_vprintf(&message, format, args);
    va_end(args);
    say(CLI_RED, "modball: %s\n", message.failed ? "out of memory" : mb_buf_str(&message));
    return CLI_EXIT_USAGE;
}

const char *cli_after_place(const char *message)
{
    const char *colon = strchr(message, ':');
    size_t digits = colon ? strspn(colon + 1, MB_DIGITS) : 0;

    return digits ? mb_after(colon + 1 + digits, ": ") : NULL;
}

void cli_fail_as_ansible(const char *message)
{
    const char *why = cli_after_place(message);

    if (why)
        say(CLI_RED, "ERROR! %s\n\nThe error appears to be in %.*s\n", why,
            (int)(why - 2 - message), message);
    else
        say(CLI_RED, "ERROR! %s\n", message);
}

int cli_error(const struct mb_error *err)
{
    return cli_fail("%s", err->message);
}

void cli_log_line(void *context, enum mb_log_level level, const char *host, const char *line)
{
    (void)context;
    if (level == MB_LOG_WARNING && screen.gave_stdout && screen.holds_warnings)
        mb_strv_adopt(&screen.warnings,
                      mb_format("%s%s%s", host ? host : "", host ? ": " : "", line));
    else if (level == MB_LOG_WARNING)
        say(CLI_PURPLE, "[WARNING]: %s%s%s\n", host ? host : "", host ? ": " : "", line);
    else
        say(CLI_BLUE, "%s%s%s%s\n", host ? "<" : "", host ? host : "", host ? "> " : "", line);
}

bool cli_output_pending(void)
{
    return screen.writer && cli_writer_backlog(screen.writer, 0) > 0;
}

int cli_output_failure(void)
{
    return screen.failure || !screen.writer ? screen.failure : cli_writer_failure(screen.writer);
}

int cli_output_finish(int status)
{
    cli_set_status_line("");
    if (screen.failure == EPIPE)
        return CLI_EXIT_SIGNAL + SIGPIPE;
    if (screen.failure)
        return cli_fail("cannot write to standard output: %s", strerror(screen.failure));
    return status;
}
