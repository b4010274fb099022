/* One question on the terminal: its modes while the question is open, and the reading of the
 * answer. The modes are put back however the program ends.
 */
#ifndef MB_CLI_TERMINAL_ANSWER_H
#define MB_CLI_TERMINAL_ANSWER_H

#include "base/buf.h"

#define CLI_TERMINAL "/dev/tty"

enum cli_answer {
    CLI_ANSWER_UNFINISHED,
    CLI_ANSWER_READ,
    CLI_ANSWER_NONE
};

/* `how` is made of MB_PROMPT_ flags. One question may be open at a time. */
void cli_open_question(int terminal, const char *text, unsigned how);

/* Adds what has been typed to `answer`, which the caller wipes. */
enum cli_answer cli_read_answer(int fd, struct mb_buf *answer);

void cli_close_question(bool answered);

/* Asks for a secret and waits for it; with no terminal, reads one line from stdin. The caller
 * wipes `answer`. */
int cli_prompt_secret(const char *question, struct mb_buf *answer, struct mb_error *err);

#endif
