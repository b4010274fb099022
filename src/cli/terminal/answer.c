#include "cli/terminal/answer.h"

#include "base/file.h"
#include "base/text.h"
#include "transport/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#define MAX_ANSWER (4 * MB_KIB)

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGABRT, SIGSEGV};

/* Global, since signal handlers and atexit() must reach it. */
static struct {
    volatile sig_atomic_t changed_modes;
    int terminal;
    unsigned how;
    struct termios modes; /* as they were */
    bool was_interrupted;
} asking = {.terminal = -1};

/* Flushing keeps half a secret from reaching the shell. */
static int when_to_switch(void)
{
    return asking.how & MB_PROMPT_SECRET ? TCSAFLUSH : TCSANOW;
}

static void restore_modes(void)
{
    if (asking.changed_modes)
        (void)tcsetattr(asking.terminal, when_to_switch(), &asking.modes);
    asking.changed_modes = false;
}

static void on_fatal_signal(int number)
{
    restore_modes();
    (void)raise(number);
}

/* Covers each way out of the program that nothing else handles. */
static void guard_exits(void)
{
    static bool registered;
    struct sigaction current, guard = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};

    if (!registered)
        registered = atexit(restore_modes) == 0;
    for (size_t i = 0; i < MB_COUNT(fatal_signals); i++) {
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            (void)sigaction(fatal_signals[i], &guard, NULL);
    }
}

static void change_modes(void)
{
    struct termios modes = asking.modes;

    if (asking.how & (MB_PROMPT_SECRET | MB_PROMPT_KEY))
        modes.c_lflag &= ~(tcflag_t)(ECHO | ECHONL);
    if (asking.how & MB_PROMPT_TAKES_CTRL_C) {
        modes.c_cc[VEOL] = modes.c_cc[VINTR];
        modes.c_cc[VINTR] = _POSIX_VDISABLE;
    }
    if (asking.how & MB_PROMPT_KEY) {
        modes.c_lflag &= ~(tcflag_t)ICANON;
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VTIME] = 0;
    }
    asking.changed_modes = true;
    guard_exits();
    (void)tcsetattr(asking.terminal, when_to_switch(), &modes);
}

void cli_open_question(int terminal, const char *text, unsigned how)
{
    asking.terminal = terminal;
    asking.how = how;
    asking.was_interrupted = false;
    if (how && tcgetattr(terminal, &asking.modes) == 0)
        change_modes();
    (void)mb_write_all(terminal, text, strlen(text));
}

void cli_close_question(bool answered)
{
    bool echoed_newline = answered && !asking.was_interrupted && !(asking.how & MB_PROMPT_SECRET);

    if (asking.terminal >= 0 && !echoed_newline && !(asking.how & MB_PROMPT_KEY))
        (void)mb_write_all(asking.terminal, "\n", 1);
    restore_modes();
    asking.terminal = -1;
    asking.how = 0;
}

static bool is_ctrl_c(char byte)
{
    return asking.how & MB_PROMPT_TAKES_CTRL_C && byte && (cc_t)byte == asking.modes.c_cc[VINTR];
}

/* Byte by byte, to leave the next line for the next question. */
enum cli_answer cli_read_answer(int fd, struct mb_buf *answer)
{
    char byte;
    ssize_t len;

    /* A buffer that grew would leave copies behind. */
    if (!answer->data && !mb_buf_reserve(answer, MAX_ANSWER))
        return CLI_ANSWER_NONE;
    while ((len = read(fd, &byte, 1)) == 1) {
        if ((asking.was_interrupted = is_ctrl_c(byte))) {
            mb_buf_wipe(answer);
            byte = '\3';
        }
        if (asking.was_interrupted || asking.how & MB_PROMPT_KEY) {
            mb_buf_add_char(answer, byte);
            return CLI_ANSWER_READ;
        }
        if (byte == '\n')
            break;
        if (answer->len == MAX_ANSWER)
            return CLI_ANSWER_NONE;
        mb_buf_add_char(answer, byte);
    }
    if (len < 0)
        return errno == EAGAIN || errno == EINTR ? CLI_ANSWER_UNFINISHED : CLI_ANSWER_NONE;
    if (mb_ends_with(answer->data, "\r"))
        mb_buf_truncate(answer, answer->len - 1);
    return len || answer->len ? CLI_ANSWER_READ : CLI_ANSWER_NONE;
}

int cli_prompt_secret(const char *question, struct mb_buf *answer, struct mb_error *err)
{
    mb_auto_fd int terminal = open(CLI_TERMINAL, O_RDWR | O_CLOEXEC);
    struct pollfd input = {.fd = terminal < 0 ? STDIN_FILENO : terminal, .events = POLLIN};
    enum cli_answer state;

    if (terminal >= 0)
        cli_open_question(terminal, question, MB_PROMPT_SECRET);
    while ((state = cli_read_answer(input.fd, answer)) == CLI_ANSWER_UNFINISHED)
        (void)poll(&input, 1, -1);
    cli_close_question(state == CLI_ANSWER_READ);
    if (state == CLI_ANSWER_READ)
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "no answer to \"%.*s\"%s", (int)strcspn(question, ":"),
                   question, terminal < 0 ? "; with no terminal, give it as a line on stdin" : "");
}
