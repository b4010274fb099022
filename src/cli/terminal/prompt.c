#include "cli/terminal/prompt.h"

#include "base/file.h"
#include "base/list.h"
#include "base/loop.h"
#include "base/text.h"
#include "cli/terminal/answer.h"
#include "cli/terminal/output.h"

#include <fcntl.h>
#include <unistd.h>

struct question {
    struct mb_list node;
    struct mb_buf text;
    unsigned how;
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

    cli_hold_status_line(!mb_list_empty(&prompt->questions));
    if (prompt->watch.handle || mb_list_empty(&prompt->questions) || cli_output_pending())
        return true;
    int fd = fcntl(prompt->terminal, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || mb_watch_open(&prompt->watch, prompt->loop, fd, on_typed, prompt, &err) < 0)
        return false;
    struct question *question = first_question(prompt);
    cli_open_question(prompt->terminal, mb_buf_str(&question->text), question->how);
    mb_watch_for(&prompt->watch, UV_READABLE);
    return true;
}

static void on_typed(void *owner, int events)
{
    struct prompt *prompt = owner;
    enum cli_answer state = cli_read_answer(prompt->terminal, &prompt->answer);

    (void)events;
    if (state == CLI_ANSWER_UNFINISHED)
        return;
    struct question asked = *first_question(prompt);
    struct mb_buf answer = prompt->answer;
    prompt->answer = (struct mb_buf){0};
    free_question(first_question(prompt));
    cli_close_question(state == CLI_ANSWER_READ);
    mb_watch_close(&prompt->watch);
    asked.reply(asked.asker, state == CLI_ANSWER_READ ? mb_buf_str(&answer) : NULL);
    mb_buf_wipe(&answer);
    show_next(prompt);
}

static int ask(void *context, const char *text, unsigned how,
               void (*reply)(void *asker, const char *answer), void *asker)
{
    struct prompt *prompt = context;

    /* From the background, it would stop the whole run. */
    if (how & MB_PROMPT_KEY && tcgetpgrp(prompt->terminal) != getpgrp())
        return -1;

    struct question *question = malloc(sizeof *question);
    if (!question)
        return -1;
    *question = (struct question){.how = how, .reply = reply, .asker = asker};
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
            cli_close_question(false);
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
    int terminal = open(CLI_TERMINAL, O_RDWR | O_CLOEXEC);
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

void cli_prompt_close(struct mb_prompter *prompter)
{
    struct prompt *prompt = prompter ? prompter->context : NULL;

    if (!prompt)
        return;
    cli_close_question(true);
    mb_close(&prompt->terminal);
    free(prompt);
}
