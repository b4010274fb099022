#include "cli/terminal/prompt.h"

#include "base/file.h"
#include "base/list.h"
#include "base/loop.h"
#include "base/text.h"
#include "cli/terminal/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#define TERMINAL "/dev/tty"
#define MAX_ANSWER (4 * MB_KIB)

struct question {
    struct mb_list node;
    struct mb_buf text;
    bool secret;
    void (*reply)(void *asker, const char *answer);
    void *asker;
};

struct prompt {
    struct mb_prompter prompter;
    uv_loop_t *loop;
    int terminal;
    struct mb_list questions;
    struct mb_watch watch; /* open while the first question is on the screen */
    struct mb_buf answer;
};

static const int fatal_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGABRT, SIGSEGV};

/* Global, since signal handlers and atexit() must reach it. */
static struct {
    volatile sig_atomic_t active;
    int terminal;
    struct termios modes;
} hiding;

static void restore_echo(void)
{
    /* Flushing keeps half a secret from reaching the shell. */
    if (hiding.active)
        (void)tcsetattr(hiding.terminal, TCSAFLUSH, &hiding.modes);
    hiding.active = false;
}

static void on_fatal_signal(int number)
{
    restore_echo();
    (void)raise(number);
}

/* Covers each way out of the program that nothing else handles. */
static void guard_exits(void)
{
    static bool registered;
    struct sigaction current, guard = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};

    if (!registered)
        registered = atexit(restore_echo) == 0;
    for (size_t i = 0; i < MB_COUNT(fatal_signals); i++) {
        if (sigaction(fatal_signals[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            (void)sigaction(fatal_signals[i], &guard, NULL);
    }
}

static void show_question(int terminal, const char *text, bool secret)
{
    if (secret && tcgetattr(terminal, &hiding.modes) == 0) {
        struct termios hidden = hiding.modes;
        hidden.c_lflag &= ~(tcflag_t)(ECHO | ECHONL);
        hiding.terminal = terminal;
        hiding.active = true;
        guard_exits();
        (void)tcsetattr(terminal, TCSAFLUSH, &hidden);
    }
    (void)mb_write_all(terminal, text, strlen(text));
}

static void end_question(int terminal, bool answered)
{
    if (hiding.active || !answered)
        (void)mb_write_all(terminal, "\n", 1);
    restore_echo();
}

enum line {
    LINE_UNFINISHED,
    LINE_READ,
    LINE_NONE
};

/* Byte by byte, to leave the next line for the next question. */
static enum line read_line(int fd, struct mb_buf *line)
{
    char byte;
    ssize_t len;

    /* A buffer that grew would leave copies behind. */
    if (!line->data && !mb_buf_reserve(line, MAX_ANSWER))
        return LINE_NONE;
    while ((len = read(fd, &byte, 1)) == 1 && byte != '\n') {
        if (line->len == MAX_ANSWER)
            return LINE_NONE;
        mb_buf_add_char(line, byte);
    }
    if (len < 0)
        return errno == EAGAIN || errno == EINTR ? LINE_UNFINISHED : LINE_NONE;
    if (mb_ends_with(line->data, "\r"))
        mb_buf_truncate(line, line->len - 1);
    return len || line->len ? LINE_READ : LINE_NONE;
}

static struct question *first_question(struct prompt *prompt)
{
    return MB_CONTAINER(prompt->questions.next, struct question, node);
}

static void free_question(struct question *question)
{
    mb_list_remove(&question->node);
    mb_buf_free(&question->text);
    free(question);
}

static void on_typed(void *owner, int events);

/* False if the terminal cannot be watched. A question waits for the output that came before it,
 * which may be what it is about. */
static bool show_next(struct prompt *prompt)
{
    struct mb_error err;

    if (prompt->watch.handle || mb_list_empty(&prompt->questions) || cli_output_pending())
        return true;
    int fd = fcntl(prompt->terminal, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || mb_watch_open(&prompt->watch, prompt->loop, fd, on_typed, prompt, &err) < 0)
        return false;
    struct question *question = first_question(prompt);
    show_question(prompt->terminal, mb_buf_str(&question->text), question->secret);
    mb_watch_for(&prompt->watch, UV_READABLE);
    return true;
}

static void on_typed(void *owner, int events)
{
    struct prompt *prompt = owner;
    enum line state = read_line(prompt->terminal, &prompt->answer);

    (void)events;
    if (state == LINE_UNFINISHED)
        return;
    struct question asked = *first_question(prompt);
    struct mb_buf answer = prompt->answer;
    prompt->answer = (struct mb_buf){0};
    free_question(first_question(prompt));
    end_question(prompt->terminal, state == LINE_READ);
    mb_watch_close(&prompt->watch);
    asked.reply(asked.asker, state == LINE_READ ? mb_buf_str(&answer) : NULL);
    mb_buf_wipe(&answer);
    show_next(prompt);
}

static int ask(void *context, const char *text, bool secret,
               void (*reply)(void *asker, const char *answer), void *asker)
{
    struct prompt *prompt = context;
    struct question *question = malloc(sizeof *question);

    if (!question)
        return -1;
    *question = (struct question){.secret = secret, .reply = reply, .asker = asker};
    mb_add_printable(&question->text, text, strlen(text));
    mb_list_append(&prompt->questions, &question->node);
    if (show_next(prompt))
        return 0;
    free_question(question);
    return -1;
}

static void withdraw(void *context, void *asker)
{
    struct prompt *prompt = context;

    mb_list_foreach(node, &prompt->questions) {
        struct question *question = MB_CONTAINER(node, struct question, node);
        if (question->asker != asker)
            continue;
        if (prompt->watch.handle && question == first_question(prompt)) {
            end_question(prompt->terminal, false);
            mb_watch_close(&prompt->watch);
            mb_buf_wipe(&prompt->answer);
        }
        free_question(question);
        break;
    }
    show_next(prompt);
}

struct mb_prompter *cli_prompt_open(uv_loop_t *loop)
{
    int terminal = open(TERMINAL, O_RDWR | O_CLOEXEC);
    struct prompt *prompt = terminal < 0 ? NULL : calloc(1, sizeof *prompt);

    if (!prompt) {
        mb_close(&terminal);
        return NULL;
    }
    prompt->prompter = (struct mb_prompter){.ask = ask, .withdraw = withdraw, .context = prompt};
    prompt->loop = loop;
    prompt->terminal = terminal;
    mb_list_init(&prompt->questions);
    return &prompt->prompter;
}

void cli_prompt_resume(struct mb_prompter *prompter)
{
    if (prompter)
        show_next(prompter->context);
}

bool cli_prompt_busy(const struct mb_prompter *prompter)
{
    const struct prompt *prompt = prompter ? prompter->context : NULL;

    return prompt && prompt->watch.handle;
}

void cli_prompt_close(struct mb_prompter *prompter)
{
    struct prompt *prompt = prompter ? prompter->context : NULL;

    if (!prompt)
        return;
    restore_echo();
    mb_close(&prompt->terminal);
    free(prompt);
}

int cli_prompt_secret(const char *question, struct mb_buf *answer, struct mb_error *err)
{
    mb_auto_fd int terminal = open(TERMINAL, O_RDWR | O_CLOEXEC);
    struct pollfd input = {.fd = terminal < 0 ? STDIN_FILENO : terminal, .events = POLLIN};
    enum line state;

    if (terminal >= 0)
        show_question(terminal, question, true);
    while ((state = read_line(input.fd, answer)) == LINE_UNFINISHED)
        (void)poll(&input, 1, -1);
    if (terminal >= 0)
        end_question(terminal, state == LINE_READ);
    if (state == LINE_READ)
        return 0;
    return mb_fail(err, MB_ERR_INPUT, "no answer to \"%.*s\"%s", (int)strcspn(question, ":"),
                   question, terminal < 0 ? "; with no terminal, give it as a line on stdin" : "");
}
