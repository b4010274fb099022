#include "transport/answers.h"

#include "base/buf.h"

struct mb_question {
    struct mb_list node, askers;
    const struct mb_prompter *prompter;
    char *text;
    struct mb_buf answer;
    bool shared, settled;
};

void mb_answers_init(struct mb_answers *answers, const struct mb_prompter *prompter)
{
    answers->prompter = prompter;
    mb_list_init(&answers->questions);
}

static void free_question(struct mb_question *question)
{
    mb_list_remove(&question->node);
    mb_buf_wipe(&question->answer);
    free(question->text);
    free(question);
}

void mb_answers_free(struct mb_answers *answers)
{
    mb_list_foreach(node, &answers->questions)
        free_question(MB_CONTAINER(node, struct mb_question, node));
}

static void on_reply(void *owner, const char *answer)
{
    struct mb_question *question = owner;

    question->settled = true;
    if (answer)
        mb_buf_add_str(&question->answer, answer);
    while (!mb_list_empty(&question->askers)) {
        struct mb_asker *asker = MB_CONTAINER(question->askers.next, struct mb_asker, node);
        mb_list_remove(&asker->node);
        asker->answered(asker->owner);
    }
}

static struct mb_question *find_or_ask(struct mb_answers *answers, const char *text, unsigned flags)
{
    const struct mb_prompter *prompter = answers->prompter;
    bool shared = !(flags & MB_ASK_AFRESH);
    struct mb_question *question;

    mb_list_foreach(node, &answers->questions) {
        question = MB_CONTAINER(node, struct mb_question, node);
        if (shared && question->shared && mb_streq(question->text, text))
            return question;
    }
    if (!prompter || !(question = malloc(sizeof *question)))
        return NULL;
    *question = (struct mb_question){.prompter = prompter, .text = strdup(text), .shared = shared};
    mb_list_init(&question->askers);
    mb_list_append(&answers->questions, &question->node);
    if (question->text &&
        prompter->ask(prompter->context, text, flags & MB_ASK_SECRET ? MB_PROMPT_SECRET : 0,
                      on_reply, question) == 0)
        return question;
    free_question(question);
    return NULL;
}

bool mb_ask(struct mb_answers *answers, struct mb_asker *asker, const char *text, unsigned flags,
            const char **answer)
{
    if (!asker->question && text && (asker->question = find_or_ask(answers, text, flags)))
        mb_list_append(&asker->question->askers, &asker->node);
    if (asker->question && !asker->question->settled)
        return false;
    *answer = asker->question ? asker->question->answer.data : NULL;
    mb_ask_cancel(asker);
    return true;
}

bool mb_ask_password(struct mb_answers *answers, struct mb_asker *asker, const char *user,
                     const char **answer)
{
    mb_auto_free char *text = mb_format("SSH password for %s (on every host that asks): ", user);

    return mb_ask(answers, asker, text, MB_ASK_SECRET, answer);
}

bool mb_ask_passphrase(struct mb_answers *answers, struct mb_asker *asker, const char *path,
                       const char **answer)
{
    mb_auto_free char *text = mb_format("Enter passphrase for key '%s': ", path);

    return mb_ask(answers, asker, text, MB_ASK_SECRET, answer);
}

void mb_ask_cancel(struct mb_asker *asker)
{
    struct mb_question *question = mb_take(&asker->question);

    if (!question)
        return;
    mb_list_remove(&asker->node);
    if (question->settled || !mb_list_empty(&question->askers))
        return;
    question->prompter->withdraw(question->prompter->context, question);
    free_question(question);
}
