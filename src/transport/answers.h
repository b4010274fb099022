/* Questions for the user, each asked once however many logins need the answer. */
#ifndef MB_TRANSPORT_ANSWERS_H
#define MB_TRANSPORT_ANSWERS_H

#include "base/list.h"
#include "transport/transport.h"

struct mb_answers {
    const struct mb_prompter *prompter; /* may be NULL */
    struct mb_list questions;
};

void mb_answers_init(struct mb_answers *answers, const struct mb_prompter *prompter);

/* Wipes every answer. */
void mb_answers_free(struct mb_answers *answers);

/* Someone who may wait for an answer. Set `answered` and `owner`, and zero the rest. */
struct mb_asker {
    void (*answered)(void *owner);
    void *owner;
    struct mb_question *question;
    struct mb_list node;
};

enum mb_question_flags {
    MB_ASK_SECRET = 1,
    MB_ASK_AFRESH = 2, /* the answer is good only once, like a one-time code */
};

/* Questions with the same text share an answer. Returns false if the asker must wait, and ask again
 * once `answered` is called. Otherwise *answer is set, to NULL if there is none, and stays valid.
 */
bool mb_ask(struct mb_answers *answers, struct mb_asker *asker, const char *text, unsigned flags,
            const char **answer);

/* The same for the two secrets of SSH, so that both transports word them alike. */
bool mb_ask_password(struct mb_answers *answers, struct mb_asker *asker, const char *user,
                     const char **answer);
bool mb_ask_passphrase(struct mb_answers *answers, struct mb_asker *asker, const char *path,
                       const char **answer);

/* Stops waiting. A question that nobody waits for is withdrawn. */
void mb_ask_cancel(struct mb_asker *asker);

#endif
