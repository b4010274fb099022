/* Answering what one ssh asks on its terminal. */
#ifndef MB_TRANSPORT_OPENSSH_DIALOGUE_H
#define MB_TRANSPORT_OPENSSH_DIALOGUE_H

#include "transport/child.h"
#include "transport/ssh.h"

/* `{0}` is valid, and ended. */
struct mb_ssh_dialogue {
    const struct mb_connection *connection;
    struct mb_asker asker;
    struct mb_buf question;
    struct mb_strv answered; /* the password prompts so far */
};

/* `answered` is called when a wait for the user is over. */
void mb_ssh_dialogue_begin(struct mb_ssh_dialogue *dialogue, const struct mb_connection *connection,
                           void (*answered)(void *owner), void *owner);

/* Takes text from the terminal. True if a question is now complete. */
bool mb_ssh_dialogue_hear(struct mb_ssh_dialogue *dialogue, const char *data, size_t len);

/* Types the answer to that question, or waits for the user's. */
enum mb_step mb_ssh_dialogue_answer(struct mb_ssh_dialogue *dialogue, struct mb_child *ssh,
                                    struct mb_error *err);

void mb_ssh_dialogue_end(struct mb_ssh_dialogue *dialogue);

#endif
