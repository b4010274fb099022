#include "action/ask.h"

#include "action/runtime.h"

struct question {
    struct mb_wait_queue asker;
    struct mb_buf *answer;
    bool replied, answered;
};

static void on_reply(void *asker, const char *answer)
{
    struct question *question = asker;

    question->replied = true;
    question->answered = answer != NULL;
    if (answer)
        mb_buf_add_str(question->answer, answer);
    mb_wake_all(&question->asker);
}

bool mb_can_ask(const struct mb_runtime *runtime)
{
    return runtime->hooks.prompter != NULL;
}

mb_waits int mb_ask_user(struct mb_runtime *runtime, const char *text, unsigned how,
                         double deadline_ms, struct mb_buf *answer, struct mb_error *err)
{
    const struct mb_prompter *prompter = runtime->hooks.prompter;
    struct question question = {.answer = answer};
    bool in_time = true;

    if (!prompter || prompter->ask(prompter->context, text, how, on_reply, &question) < 0)
        return mb_fail(err, MB_ERR_INPUT, "there is no terminal to ask on");
    while (!question.replied && in_time && !mb_runtime_cancelled(runtime))
        in_time = mb_wait_until(runtime->scheduler, &question.asker, deadline_ms);
    if (!question.replied)
        prompter->withdraw(prompter->context, &question);
    if (!question.replied)
        return mb_fail(err, in_time ? MB_ERR_SYSTEM : MB_ERR_TIMEOUT,
                       "the run was stopped before the question was answered");
    if (!question.answered)
        return mb_fail(err, MB_ERR_NOT_FOUND, "the question got no answer");
    return mb_buf_check(answer, err);
}
